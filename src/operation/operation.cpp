#include "operation/operation.hpp"

#include <atomic>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.hpp"

namespace corewise::detail {

std::int64_t next_operation_id() {
  static std::atomic<std::int64_t> last = 0;
  return ++last;
}

std::optional<Scalar> Operation::identity() const {
  switch (computation.id == PrimitiveId::map ? row_of(computation.ufunc).reduces : reduces) {
    case Reduces::from_zero: return 0;
    case Reduces::from_one: return 1;
    case Reduces::from_all_bits: return -1;
    case Reduces::from_false: return false;
    case Reduces::from_true: return true;
    case Reduces::from_minus_infinity: return -std::numeric_limits<double>::infinity();
    default: return std::nullopt;
  }
}

std::string Operation::operand_name(std::size_t operand) const {
  return operand < inputs() ? text("input ", operand) : text("output ", operand - inputs());
}

std::shared_ptr<const Operation> define(std::string_view signature,
                                        const std::vector<Parameter>& parameters,
                                        std::vector<UserLoop> loops, GufuncOptions options) {
  Operation operation{.name = std::move(options.name),
                      .signature = Signature(signature),
                      .loops = {},
                      .computation = {PrimitiveId::user},
                      .user_loops = std::move(loops),
                      .output_sizes = std::move(options.sizes),
                      .threaded = options.threaded};
  for (const UserLoop& loop : operation.user_loops) operation.loops.emplace_back(loop.dtypes);

  if (parameters.size() != operation.operands()) {
    fail<TypeError>(operation.name, "signature ", signature, " has ", operation.operands(),
                    " operands, but the body takes ", parameters.size());
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].input != (i < operation.inputs())) {
      fail<TypeError>(
          operation.name, "the body must take ", operation.operand_name(i), " of ", signature,
          parameters[i].input ? " as View<T, Rank> or T&, got a read-only parameter"
                              : " as View<const T, Rank> or T, got a writable parameter");
    }
    if (parameters[i].rank != operation.signature.cores[i].size()) {
      fail<TypeError>(operation.name, operation.operand_name(i), " has the core ",
                      operation.signature.describe(i), ", but the body's parameter has rank ",
                      parameters[i].rank);
    }
  }
  return std::make_shared<const Operation>(std::move(operation));
}

}  // namespace corewise::detail
