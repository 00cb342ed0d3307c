#include "ir/verify.hpp"

#include <corewise/dtype.hpp>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "ir/print.hpp"

namespace corewise::detail::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Program& program) : program_(program), definitions_(program.ids) {}

  void check(const Block& block, bool is_repeat) {
    for (const Instruction& step : block) {
      step_ = &step;
      check_uses(step);
      check_operation(step, is_repeat);
      if (step.is_loop()) {
        define(step.result, Role::index);
        check(step.body, step.op == Op::repeat);
        end_scope(step);
      } else if (step.op != Op::write && step.op != Op::leave) {
        define(step.result, is_one_of(step.op, Op::offset, Op::index) ? Role::index : Role::value);
      }
    }
  }

 private:
  enum class Role : std::uint8_t { undefined, value, index, out_of_scope };
  struct Definition {
    Role role = Role::undefined;
    DType dtype = bool_;
  };

  [[noreturn, gnu::noinline]] void refuse(const char* fault) const {
    fail<BackendError>("program", fault, " in `", printed(*step_), "`; this is a bug in Corewise");
  }

  void require(bool holds, const char* fault) const {
    if (!holds) refuse(fault);
  }

  bool is_id(Id id) const { return id >= 0 && id < program_.ids; }

  void define(Value result, Role role) {
    require(is_id(result.id), "the result has no valid id");
    require(definitions_[result.id].role == Role::undefined, "an id is defined twice");
    definitions_[result.id] = {role, result.dtype};
  }

  void end_scope(const Instruction& loop) {
    definitions_[loop.result.id].role = Role::out_of_scope;
    for (const Instruction& step : loop.body) {
      if (is_id(step.result.id)) definitions_[step.result.id].role = Role::out_of_scope;
    }
  }

  void check_use(Id id, Role wanted) const {
    const Role role = is_id(id) ? definitions_[id].role : Role::undefined;
    if (role == wanted) return;
    refuse(role == Role::undefined      ? "an id is used before it is defined"
           : role == Role::out_of_scope ? "an id is used after its loop has ended"
                                        : "a value and an index are confused");
  }

  void check_uses(const Instruction& step) const {
    for (const Value& argument : step.arguments) {
      check_use(argument.id, Role::value);
      require(definitions_[argument.id].dtype == argument.dtype, "a value changes its dtype");
    }
    if (!step.first.is_constant()) check_use(step.first.id, Role::index);
    if (!step.second.is_constant()) check_use(step.second.id, Role::index);
  }

  void check_operation(const Instruction& step, bool is_repeat) const {
    const bool is_unary =
        is_one_of(step.op, Op::cast, Op::bitcast, Op::index, Op::write, Op::leave);
    const std::size_t arity = step.op == Op::apply ? row_of(step.function).inputs()
                              : is_unary           ? 1
                                                   : 0;
    const bool is_displaced = step.local != none && step.displacement().defined();
    require(step.arguments.size() == arity + (is_displaced ? 1 : 0),
            "the number of arguments is wrong");
    require(!is_displaced || step.displacement().dtype == int64, "the displacement is no int64");
    require(step.is_loop() || step.body.empty(), "only a loop has a body");
    switch (step.op) {
      case Op::apply: check_dtypes(step); break;
      case Op::bitcast:
        require(itemsize(step.arguments[0].dtype) == itemsize(step.result.dtype),
                "the sizes differ");
        break;
      case Op::read: check_element(step, step.result.dtype); break;
      case Op::write:
        check_element(step, step.arguments[0].dtype);
        require(step.local >= program_.inputs, "an input is written");
        require(!program_.locals[step.local].table, "a table is written");
        break;
      case Op::leave:
        require(is_repeat, "there is no repeat to leave");
        require(step.arguments[0].dtype == bool_, "the condition is no bool");
        break;
      case Op::spread: require(program_.is_cooperative, "the program is not cooperative"); break;
      default: break;
    }
  }

  void check_dtypes(const Instruction& step) const {
    const UfuncRow& row = row_of(step.function);
    const DType dtype = step.arguments.back().dtype;
    bool fits = row.kinds.find(kind(dtype)) != std::string_view::npos &&
                step.result.dtype == dtype_for(row.pattern.back(), dtype);
    for (std::size_t i = 0; i < step.arguments.size(); ++i)
      fits = fits && step.arguments[i].dtype == dtype_for(row.pattern[i], dtype);
    require(fits, "the ufunc has no loop for these dtypes");
  }

  void check_element(const Instruction& step, DType dtype) const {
    require(step.local >= 0 && step.local < std::ssize(program_.locals), "there is no such local");
    const Local& local = program_.locals[step.local];
    require(local.dtype == dtype, "the local has another dtype");
    const std::int64_t at = step.first.constant;
    require(!step.is_fixed() || (at >= 0 && at < local.size), "the index is out of bounds");
  }

  const Program& program_;
  std::vector<Definition> definitions_;
  const Instruction* step_ = nullptr;  ///< The one being checked.
};

}  // namespace

void verify(const Program& program) {
  if (program.inputs > program.operands ||
      program.is_external(static_cast<Id>(program.locals.size())))
    fail<BackendError>("program", "an operand has no local; this is a bug in Corewise");
  Verifier(program).check(program.body, false);
}

}  // namespace corewise::detail::ir
