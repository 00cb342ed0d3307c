#include "ir/simplify.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ir/builder.hpp"
#include "ir/formulas.hpp"
#include "ir/prune.hpp"
#include "ir/verify.hpp"

namespace corewise::detail::ir {
namespace {

enum class Unrolling : std::uint8_t { all, innermost, nothing };

/// Builds a program anew, remembering what each element of a local holds.
class Replayer {
 public:
  Replayer(const Program& program, std::span<const Id> externals, Unrolling unrolling,
           std::int64_t budget, InstructionTest expands = nullptr)
      : program_(program),
        unrolling_(unrolling),
        budget_(budget),
        expands_(expands),
        locals_(externals.begin(), externals.end()),
        values_(program.ids),
        indices_(program.ids),
        contents_(program.locals.size()) {
    for (const Local& local : std::span(program.locals).subspan(externals.size())) {
      locals_.push_back(new_local(local.dtype, local.size));
    }
  }

  /// False if it gave up, for the budget.
  bool run() {
    replay(program_.body);
    return !is_over_budget();
  }

 private:
  /// Passing values on computes nothing, but it takes time all the same.
  bool is_over_budget() const {
    return Builder::current().computations() > budget_ || replayed_ / 32 > budget_;
  }

  Index translated(Index index) const {
    return index.is_constant() ? index : indices_[index.id] + index.constant;
  }

  /// Null unless the index is a constant.
  Value* content(Id local, Index at) {
    if (!at.is_constant()) return nullptr;
    contents_[local].resize(program_.locals[local].size);
    return &contents_[local].at(at.constant);
  }

  void replay(const Block& block) {
    for (const Instruction& step : block) replay(step);
    replayed_ += std::ssize(block);
  }

  void replay(const Instruction& step) {
    std::array<Value, 3> x;
    for (std::size_t i = 0; i < step.arguments.size(); ++i) x[i] = values_[step.arguments[i].id];
    const Index first = translated(step.first);
    const DType dtype = step.result.dtype;
    const auto give = [&](Value value) { values_[step.result.id] = value; };
    switch (step.op) {
      case Op::constant: give(from_bits(dtype, step.immediate)); break;
      case Op::count: give(count(first, dtype)); break;
      case Op::apply: give(replay_apply(step, std::span(x).first(step.arguments.size()))); break;
      case Op::cast: give(cast(x[0], dtype)); break;
      case Op::bitcast: give(bitcast(x[0], dtype)); break;
      case Op::offset:
        indices_[step.result.id] = offset(first, step.immediate, translated(step.second));
        break;
      case Op::index: indices_[step.result.id] = as_index(x[0]); break;
      case Op::read: give(replay_read(step.local, first)); break;
      case Op::write: replay_write(step.local, first, x[0]); break;
      case Op::leave: leave_unless_any(x[0]); break;
      case Op::loop:
      case Op::spread:
      case Op::repeat: replay_loop(step, first, translated(step.second)); break;
    }
  }

  Value replay_apply(const Instruction& step, std::span<const Value> arguments) const {
    return expands_ != nullptr && expands_(step) ? expansion(step.function, arguments)
                                                 : applied(step.function, arguments);
  }

  Value replay_read(Id local, Index at) {
    Value* const known = content(local, at);
    if (known == nullptr) return read(locals_[local], at);
    if (!known->defined()) {
      *known = read(locals_[local], at);
      learned_.emplace_back(local, at.constant);
    }
    return *known;
  }

  void replay_write(Id local, Index at, Value value) {
    if (Value* const known = content(local, at)) {
      if (known->id == value.id) return;
      *known = value;
    } else {
      contents_[local].clear();
    }
    write(locals_[local], at, value);
  }

  bool unrolls(const Instruction& step, Index begin, Index end) const {
    if (step.op != Op::loop || begin.id != end.id) return false;
    return unrolling_ == Unrolling::all || (unrolling_ == Unrolling::innermost &&
                                            end.constant - begin.constant <= most_unrolled_rounds &&
                                            std::ranges::none_of(step.body, &Instruction::is_loop));
  }

  void replay_loop(const Instruction& step, Index begin, Index end) {
    const auto body = [&](Index i) {
      indices_[step.result.id] = i;
      replay(step.body);
    };
    if (unrolls(step, begin, end)) {
      for (Index i = begin; i.constant < end.constant && !is_over_budget(); ++i.constant) body(i);
      return;
    }
    // What the body writes is unknown when a round begins, and its values end with the loop.
    const auto forget_written = [&] {
      for_each_instruction(step.body, [&](const Instruction& inner) {
        if (inner.op == Op::write) contents_[inner.local].clear();
      });
    };
    forget_written();
    const std::size_t known = learned_.size();
    if (step.op == Op::repeat) repeat(end, body);
    if (step.op == Op::spread) spread(begin, end, body);
    if (step.op == Op::loop) loop(begin, end, body);
    for (; learned_.size() > known; learned_.pop_back()) {
      *content(learned_.back().first, learned_.back().second) = {};
    }
    forget_written();
  }

  const Program& program_;
  Unrolling unrolling_;
  std::int64_t budget_;
  InstructionTest expands_;
  std::int64_t replayed_ = 0;
  // By the old program's ids, what stands for each in the new.
  std::vector<Id> locals_;
  std::vector<Value> values_;
  std::vector<Index> indices_;
  std::vector<std::vector<Value>> contents_;
  std::vector<std::pair<Id, std::int64_t>> learned_;  ///< The elements known from reading them.
};

constexpr std::int64_t no_budget = std::numeric_limits<std::int64_t>::max();

/// Nothing if that takes more than `budget` computations.
std::optional<Program> rebuilt(const Program& program, Unrolling unrolling, std::int64_t budget,
                               InstructionTest expands = nullptr) {
  Program start{.locals = {},
                .inputs = program.inputs,
                .operands = program.operands,
                .can_fail = program.can_fail,
                .is_cooperative = program.is_cooperative,
                .body = {}};
  std::vector<Id> externals;
  for (Id local = 0; program.is_external(local); ++local) {
    start.locals.push_back(program.locals[local]);
    externals.push_back(local);
  }
  Builder builder(std::move(start));
  if (!Replayer(program, externals, unrolling, budget, expands).run()) return std::nullopt;
  Program result = pruned(std::move(builder.program()));
#ifdef COREWISE_SANITIZE
  verify(result);  // It would add 3% to making a program, so only this build of the tests does it.
#endif
  return result;
}

}  // namespace

Program simplify(const Program& program, std::int64_t budget) {
  verify(program);
  for (const Unrolling unrolling : {Unrolling::all, Unrolling::innermost, Unrolling::nothing}) {
    const std::int64_t allowed = unrolling == Unrolling::nothing ? no_budget : budget;
    if (std::optional<Program> result = rebuilt(program, unrolling, allowed))
      return std::move(*result);
  }
  __builtin_unreachable();
}

Program expanded(Program program, InstructionTest expands) {
  bool has_any = false;
  for_each_instruction(program.body, [&](const Instruction& step) {
    has_any = has_any || (step.op == Op::apply && expands(step));
  });
  if (!has_any) return program;
  verify(program);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): there is no budget to exceed
  return *rebuilt(program, Unrolling::nothing, no_budget, expands);
}

void call(const Program& program, std::span<const Id> externals) {
  Replayer(program, externals, Unrolling::nothing, no_budget).run();
}

}  // namespace corewise::detail::ir
