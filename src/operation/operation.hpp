#pragma once

#include <corewise/define.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtypes.hpp"
#include "dispatch/backend.hpp"
#include "operation/signature.hpp"

namespace corewise::detail {

/// How input dtypes are adjusted before the first loop that they cast to safely is taken.
enum class Promotion : std::uint8_t {
  plain,
  no_bool,     ///< All-bool inputs are refused.
  division,    ///< Integers alone are divided as float64.
  comparison,  ///< A number outside the other operand's range compares by its value.
  logical,     ///< Any input is taken for its truth.
  selection,   ///< The first input is taken for its truth; the others promote together.
  linalg,      ///< Integers count as float64; float16 is refused.
  exact,       ///< There is one loop, made for these inputs.
};

/// What it means when a kernel reports an item as failed.
struct Failure {
  enum class Kind : std::uint8_t { impossible, linalg, index };
  Kind kind = Kind::impossible;
  std::string_view cause = {};
};

/// How a binary ufunc reduces.
struct Fold {
  /// It is associative and commutative, rounding aside, so elements may combine in any order.
  bool reorderable = false;
  std::optional<Scalar> identity = {};
};

std::int64_t next_operation_id();

struct Arguments;

/// Everything about a gufunc that does not depend on a back end.
struct Operation {
  std::string name;
  std::string_view summary = {};  ///< Empty for a built-in that serves only other functions.
  Signature signature;
  std::vector<DTypes> loops;  ///< The dtypes it computes in, narrowest first.
  Promotion promotion = Promotion::plain;
  Primitive primitive;
  /// The cores as the primitive takes them, if it differs: a vector as a matrix "(n,1)".
  std::optional<Signature> lowered = {};
  Failure failure = {};
  /// The order of the elements in the first core does not matter, as in a reduction.
  bool unordered = false;
  /// The output is changed in place, and may broadcast over the loop, as in a scatter.
  bool updates = false;
  Fold fold = {};

  std::vector<UserLoop> user_loops = {};  ///< Parallel to `loops`, for a user's gufunc.
  std::function<void(CoreSizes&)> output_sizes = {};
  bool threaded = true;

  /// A traced gufunc has no loops. This gives the operation that serves a call.
  std::function<std::shared_ptr<const Operation>(const Arguments&)> specialize = {};
  std::shared_ptr<const ir::Program> program = {};
  /// If it has no program, or a back end declines that: a kernel that only calls other operations.
  std::function<Accepted(const Backend&)> compose = {};

  std::int64_t id = next_operation_id();  ///< Never reused, unlike an address.

  std::size_t inputs() const { return signature.inputs; }
  std::size_t operands() const { return signature.cores.size(); }
  /// For messages: "input 0", "output 1".
  std::string operand_name(std::size_t operand) const;
};

/// The row of that name in the table of built-ins. Throws ValueError if there is none.
const Operation& builtin(std::string_view name);

/// The built-ins that users call by name, with each name that they have.
std::map<std::string, const Operation*> public_builtins();

}  // namespace corewise::detail
