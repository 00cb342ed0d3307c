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
#include "ir/unrolling.hpp"
#include "ir/verify.hpp"

namespace corewise::detail::ir {
namespace {

/// For each loop's id, how to unroll it. Empty for none.
using Unrolling = std::vector<Unroll>;

/// Elements further into a local are not worth remembering.
constexpr std::int64_t most_remembered = 4096;

/// Builds a program anew, remembering what each element of a local holds.
class Replayer {
 public:
  Replayer(const Program& program, std::span<const Alias> externals, Unrolling unrolling,
           std::int64_t budget, InstructionTest expands = nullptr, Expansion formula = nullptr)
      : program_(program),
        unrolling_(std::move(unrolling)),
        budget_(budget),
        expands_(expands),
        formula_(formula != nullptr ? formula : expansion),
        locals_(externals.begin(), externals.end()),
        values_(program.ids),
        indices_(program.ids),
        contents_(program.locals.size()) {
    for (const Local& local : std::span(program.locals).subspan(externals.size())) {
      locals_.push_back(
          {local.table ? new_table(local.dtype, local.table) : new_local(local.dtype, local.size)});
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

  Index place_in(Id local, Index at) const {
    return offset(locals_[local].start, locals_[local].step, at);
  }

  Value scaled(Id local, Value displacement) const {
    if (!displacement.defined()) return {};
    return displacement * from_bits(int64, locals_[local].step);
  }

  /// Null unless the index is a constant.
  Value* content(Id local, Index at) {
    if (!at.is_constant() || at.constant >= most_remembered) return nullptr;
    contents_[local].resize(std::min(program_.locals[local].size, most_remembered));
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
      case Op::constant:
        give(step.function == UfuncId::none ? from_bits(dtype, step.immediate) : zero_term(dtype));
        break;
      case Op::count: give(count(first, dtype)); break;
      case Op::apply: give(replay_apply(step, std::span(x).first(step.arguments.size()))); break;
      case Op::cast: give(cast(x[0], dtype)); break;
      case Op::bitcast: give(bitcast(x[0], dtype)); break;
      case Op::offset:
        indices_[step.result.id] = offset(first, step.immediate, translated(step.second));
        break;
      case Op::index: indices_[step.result.id] = replay_index(x[0]); break;
      case Op::read: give(replay_read(step.local, first, x[0])); break;
      case Op::write: replay_write(step.local, first, x[0], x[1]); break;
      case Op::leave: leave_unless_any(x[0]); break;
      case Op::loop:
      case Op::spread:
      case Op::repeat: replay_loop(step, first, translated(step.second)); break;
    }
  }

  Value replay_apply(const Instruction& step, std::span<const Value> arguments) const {
    return expands_ != nullptr && expands_(step) ? formula_(step.function, arguments)
                                                 : applied(step.function, arguments);
  }

  static Index replay_index(Value whole) {
    const auto known = whole.dtype == int64 ? Builder::current().index_of(whole) : std::nullopt;
    return known ? *known : as_index(whole);
  }

  Value replay_read(Id local, Index at, Value displacement) {
    settle(at, displacement);
    Value* const known = displacement.defined() ? nullptr : content(local, at);
    if (known == nullptr)
      return read(locals_[local].local, place_in(local, at), scaled(local, displacement));
    if (!known->defined()) {
      *known = read(locals_[local].local, place_in(local, at));
      learned_.emplace_back(local, at.constant);
    }
    return *known;
  }

  void replay_write(Id local, Index at, Value value, Value displacement) {
    settle(at, displacement);
    if (Value* const known = displacement.defined() ? nullptr : content(local, at)) {
      if (known->id == value.id) return;
      *known = value;
    } else {
      contents_[local].clear();
    }
    write(locals_[local].local, place_in(local, at), value, scaled(local, displacement));
  }

  Unroll unroll_of(const Instruction& step, Index begin, Index end) const {
    const bool is_possible = step.op == Op::loop && begin.id == end.id && !unrolling_.empty();
    return is_possible ? unrolling_[step.result.id] : Unroll::never;
  }

  void replay_loop(const Instruction& step, Index begin, Index end) {
    const auto body = [&](Index i) {
      indices_[step.result.id] = i;
      replay(step.body);
    };
    const Unroll unroll = unroll_of(step, begin, end);
    if (unroll == Unroll::fully) {
      for (Index i = begin; i.constant < end.constant && !is_over_budget(); ++i.constant) body(i);
      return;
    }
    if (unroll == Unroll::in_strips) {
      const std::int64_t strips = (end.constant - begin.constant) / strip_rounds;
      keep_loop(step, 0, strips, [&](Index strip) {
        for (std::int64_t i = 0; i < strip_rounds; ++i)
          body(offset(begin + i, strip_rounds, strip));
      });
      begin = begin + (strips * strip_rounds);
    }
    keep_loop(step, begin, end, body);
  }

  void keep_loop(const Instruction& step, Index begin, Index end, LoopBody body) {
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
  Expansion formula_;
  std::int64_t replayed_ = 0;
  // By the old program's ids, what stands for each in the new.
  std::vector<Alias> locals_;
  std::vector<Value> values_;
  std::vector<Index> indices_;
  std::vector<std::vector<Value>> contents_;
  std::vector<std::pair<Id, std::int64_t>> learned_;  ///< The elements known from reading them.
};

constexpr std::int64_t no_budget = std::numeric_limits<std::int64_t>::max();

/// Nothing if that takes more than `budget` computations.
std::optional<Program> rebuilt(const Program& program, Unrolling unrolling, std::int64_t budget,
                               InstructionTest expands = nullptr, Expansion formula = nullptr) {
  Program start{.locals = {},
                .inputs = program.inputs,
                .operands = program.operands,
                .can_fail = program.can_fail,
                .is_cooperative = program.is_cooperative,
                .body = {},
                .unfused_calls = program.unfused_calls};
  std::vector<Alias> externals;
  for (Id local = 0; program.is_external(local); ++local) {
    start.locals.push_back(program.locals[local]);
    externals.push_back({local});
  }
  Builder builder(std::move(start));
  if (!Replayer(program, externals, std::move(unrolling), budget, expands, formula).run())
    return std::nullopt;
  Program result = pruned(std::move(builder.program()));
#ifdef COREWISE_SANITIZE
  verify(result);  // It would add 3% to making a program, so only this build of the tests does it.
#endif
  return result;
}

}  // namespace

Program simplify(const Program& program, std::int64_t budget) {
  verify(program);
  // Only unrolling shows which terms of a derivative are zero, and most of them may be.
  bool has_derivative = false;
  for_each_instruction(program.body, [&](const Instruction& step) {
    has_derivative = has_derivative || step.function == UfuncId::chain_product;
  });
  budget *= has_derivative ? 2 : 1;
  if (std::optional<Program> flat = rebuilt(program, Unrolling(program.ids, Unroll::fully), budget))
    return std::move(*flat);
  // NOLINTBEGIN(bugprone-unchecked-optional-access): there is no budget to exceed
  const Program rolled = *rebuilt(program, {}, no_budget);
  return *rebuilt(rolled, loops_to_unroll(rolled, budget), no_budget);
  // NOLINTEND(bugprone-unchecked-optional-access)
}

Program expanded(Program program, InstructionTest expands, Expansion formula) {
  bool has_any = false;
  for_each_instruction(program.body, [&](const Instruction& step) {
    has_any = has_any || (step.op == Op::apply && expands(step));
  });
  if (!has_any) return program;
  verify(program);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): there is no budget to exceed
  return *rebuilt(program, {}, no_budget, expands, formula);
}

void call(const Program& program, std::span<const Alias> externals) {
  Replayer(program, externals, {}, no_budget).run();
}

}  // namespace corewise::detail::ir
