#include "operation/families.hpp"

#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "core/per_thread.hpp"
#include "core/text.hpp"

namespace corewise::detail {
namespace {

/// The name, the primitive, its ufunc, the rank, and what is known of indices.
using MemberKey = std::tuple<std::string_view, PrimitiveId, UfuncId, std::size_t, Bounds>;

/// `describe` adds the signature's text and the loops, the first time that this thread asks.
const Operation& member(std::string_view name, Computation computation, std::size_t rank,
                        const std::function<std::string(Operation&)>& describe,
                        Bounds bounds = Bounds::unknown) {
  auto& known = per_thread<std::map<MemberKey, Operation>>();
  const MemberKey key(name, computation.id, computation.ufunc, rank, bounds);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  Operation operation{.name = std::string(name),
                      .signature = Signature("->()"),
                      .loops = {},
                      .computation = computation};
  if (bounds == Bounds::kept) operation.failure = never_fails;
  operation.signature = Signature(describe(operation));
  return known.emplace(key, std::move(operation)).first->second;
}

std::string core_of_rank(std::size_t rank) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < rank; ++i) names.push_back(text('d', i));
  return text('(', join(names), ')');
}

std::string empty_cores(std::size_t count) { return join(std::vector<std::string>(count, "()")); }

/// The dtypes in which the ufunc gives what it takes.
std::vector<DType> closed_dtypes(const Operation& ufunc) {
  std::vector<DType> dtypes;
  for (const DTypes& loop : ufunc.loops) {
    if (loop == DTypes::filled(loop.size(), loop[0])) dtypes.push_back(loop[0]);
  }
  return dtypes;
}

void check_indexed_rank(std::string_view name, std::size_t rank) {
  if (rank + 2 <= max_operands) return;
  fail<IndexError>(name, "at most ", max_operands - 2, " axes take index arrays at once, got ",
                   rank);
}

}  // namespace

const Operation& reduction_of(std::string_view name, const Operation& ufunc, std::size_t rank) {
  return member(name, {PrimitiveId::reduce, ufunc.computation.ufunc}, rank,
                [&](Operation& operation) {
                  for (const DType dtype : closed_dtypes(ufunc))
                    operation.loops.push_back({dtype, dtype});
                  return core_of_rank(rank) + "->()";
                });
}

const Operation& scan_of(std::string_view name, const Operation& ufunc) {
  return member(name, {PrimitiveId::scan, ufunc.computation.ufunc}, 1, [&](Operation& operation) {
    for (const DType dtype : closed_dtypes(ufunc)) operation.loops.push_back({dtype, dtype});
    return "(n)->(n)";
  });
}

const Operation& gather_of(std::string_view name, std::size_t rank, Bounds bounds) {
  check_indexed_rank(name, rank);
  const auto describe = [&](Operation& operation) {
    for (const DType dtype : all_dtypes) {
      DTypes& loop = operation.loops.emplace_back(DTypes::filled(rank + 2, int64));
      loop[0] = loop.back() = dtype;
    }
    return text(core_of_rank(rank), ',', empty_cores(rank), "->()");
  };
  return member(name, {PrimitiveId::gather}, rank, describe, bounds);
}

const Operation& scatter_of(std::string_view name, std::size_t rank, const Operation* ufunc,
                            Bounds bounds) {
  check_indexed_rank(name, rank);
  const UfuncId applied = ufunc != nullptr ? ufunc->computation.ufunc : UfuncId::none;
  const auto describe = [&](Operation& operation) {
    const bool has_value = ufunc == nullptr || ufunc->inputs() == 2;
    for (const DType computed : closed_dtypes(builtin(applied))) {
      for (const DType stored : all_dtypes) {
        if (stored != computed && !(ufunc != nullptr && has_value)) continue;
        DTypes& loop = operation.loops.emplace_back(DTypes::filled(rank, int64));
        if (has_value) loop.push_back(computed);
        loop.push_back(stored);
      }
    }
    operation.threaded = false;
    return text(empty_cores(rank + (has_value ? 1 : 0)), "->", core_of_rank(rank));
  };
  return member(name, {PrimitiveId::scatter, applied}, rank, describe, bounds);
}

const Operation& fourier_of(std::string_view name, Variant variant, Signal signal) {
  auto& known =
      per_thread<std::map<std::tuple<std::string_view, bool, Scaling, Signal>, Operation>>();
  const std::tuple key(name, variant.inverse, variant.scaling, signal);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  const bool is_real = signal != Signal::complex;
  const std::string_view pattern = !is_real ? "T->T" : variant.inverse ? "T->R" : "R->T";
  const auto sizes = [is_real, signal, inverse = variant.inverse](CoreSizes& size) {
    const std::int64_t odd = signal == Signal::odd_reals ? 1 : 0;
    size["m"] = !is_real ? size["n"] : inverse ? (2 * (size["n"] - 1)) + odd : (size["n"] / 2) + 1;
  };
  Operation operation{.name = std::string(name),
                      .signature = Signature("(n)->(m)"),
                      .loops = loops_for("c", pattern),
                      .promotion = Promotion::division,
                      .computation = {.id = PrimitiveId::fft, .variant = variant},
                      .output_sizes = sizes};
  return known.emplace(key, std::move(operation)).first->second;
}

}  // namespace corewise::detail
