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
#include "table/primitives.hpp"

namespace corewise::detail {

std::int64_t next_operation_id();

struct Arguments;
struct CustomRule;
struct Faults;
namespace function {
class Ranges;
struct Trace;
}  // namespace function

/// Everything about a gufunc that does not depend on a back end.
struct Operation {
  std::string name;
  std::string_view summary = {};  ///< Empty for a built-in that serves only other functions.
  std::string_view module = {};   ///< Where users find a built-in, if not at the top: "linalg".
  Signature signature;
  std::vector<DTypes> loops;  ///< The dtypes it computes in, narrowest first.
  Promotion promotion = Promotion::plain;
  Computation computation;
  /// The cores as the primitive takes them, if it differs: a vector as a matrix "(n,1)".
  std::optional<Signature> lowered = {};
  /// The primitive's own, or for a traced function that of its steps: `index` if any has that.
  Failure failure = computation.row().failure;
  /// For a traced function, or a step of one: where an item of each status has failed.
  std::shared_ptr<const Faults> faults = {};

  std::vector<UserLoop> user_loops = {};  ///< Parallel to `loops`, for a user's gufunc.
  std::function<void(CoreSizes&)> output_sizes = {};
  bool threaded = true;

  /// A traced gufunc has no loops. This gives the operation that serves a call.
  std::function<std::shared_ptr<const Operation>(const Arguments&)> specialize = {};
  std::shared_ptr<const function::Trace> trace = {};
  /// What the trace assumes of the inputs that are numbers. Null if it serves all values.
  std::shared_ptr<const function::Ranges> assumptions = {};
  /// The traced arrays that its body closes over. The trace takes them after the inputs.
  std::vector<Array> captures = {};
  /// Its last inputs are not the caller's: each of these makes one, of no core, for a call's loop.
  std::vector<std::function<Array(const Dims& loop, const Backend&)>> hidden_inputs = {};
  std::shared_ptr<const ir::Program> program = {};
  /// If it has no program, or a back end declines that: a kernel that only calls other operations.
  std::function<Accepted(const Backend&)> compose = {};
  /// Whether `compose` serves a call better than the program would. Empty for never.
  std::function<bool(const Backend&, const Request&)> prefers_to_compose = {};

  /// Set by `compile`: runs a call with no planning, or returns false to leave it to the engine.
  std::function<bool(const Arguments&, std::span<Array> results)> run_ready = {};

  /// Set for a binary built-in with a body, if that is associative and commutative.
  Reduces reduces = Reduces::unset;

  /// Its derivative, if that is not the one of its primitive or its trace.
  std::shared_ptr<const CustomRule> derivative = {};

  std::int64_t id = next_operation_id();  ///< Never reused, unlike an address.

  std::size_t inputs() const { return signature.inputs; }
  std::size_t operands() const { return signature.cores.size(); }
  bool is_unordered() const { return computation.row().visits == Visits::unordered; }
  bool updates() const { return computation.row().visits == Visits::updates; }
  /// What `reduce` gives for no elements, if anything.
  std::optional<Scalar> identity() const;
  /// For messages: "input 0", "output 1".
  std::string operand_name(std::size_t operand) const;
};

/// A loop for each dtype of these kinds. `pattern` has a letter for each operand, as in `UfuncRow`.
std::vector<DTypes> loops_for(std::string_view kinds, std::string_view pattern);

/// A loop for each dtype that linalg computes in. `pattern` has a letter for each operand: 'T' for
/// that dtype, 'R' for its real part, 'C' for its complex form, 'i' for int64 and 'j' for int32.
std::vector<DTypes> linalg_loops(std::string_view pattern);

/// bodies/ supplies these at link time, since they are written with the functions above this layer.
std::vector<Operation> builtins_with_bodies();

/// The built-in of that name. Throws ValueError if there is none.
const Operation& builtin(std::string_view name);
const Operation& builtin(UfuncId ufunc);

/// The built-ins that users call by name, with each name that they have.
std::map<std::string, const Operation*> public_builtins();

}  // namespace corewise::detail
