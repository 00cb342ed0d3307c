#include "ir/unrolling.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace corewise::detail::ir {
namespace {

/// Estimates the length of a program with some of its nests unrolled.
class Lengths {
 public:
  explicit Lengths(const Program& program) : program_(program), unrolled_(program.ids) {
    measure(program.body, 1);
  }

  /// Chooses the nests that are at most `longest` when unrolled. Returns the program's length.
  double choose(double longest, std::vector<Unroll>& chosen) const {
    chosen.assign(program_.ids, Unroll::never);
    return choose_in(program_.body, longest, chosen);
  }

 private:
  /// Most reads and writes go once their indices are constants.
  static double length_of(const Instruction& step) {
    if (step.op == Op::constant || step.op == Op::offset) return 0;
    return step.local != none ? 0.25 : 1;
  }

  /// The block's length with all its loops unrolled. A loop whose bounds follow that around it, as
  /// over a triangle, has about half its rounds.
  double measure(const Block& block, double outer_rounds) {
    double length = 0;
    for (const Instruction& step : block) {
      if (!step.is_loop()) {
        length += length_of(step);
        continue;
      }
      const double rounds = step.op != Op::loop ? 1 : step.rounds().value_or(outer_rounds / 2);
      unrolled_[step.result.id] = rounds * measure(step.body, std::max(rounds, outer_rounds));
      length += unrolled_[step.result.id];
    }
    return length;
  }

  double choose_in(const Block& block, double longest, std::vector<Unroll>& chosen) const {
    double length = 0;
    for (const Instruction& step : block) {
      if (!step.is_loop()) {
        length += length_of(step);
      } else if (step.op == Op::loop && step.rounds() && is_small(step, longest)) {
        length += unrolled_[step.result.id];
        chosen[step.result.id] = Unroll::fully;
        for_each_instruction(step.body, [&](const Instruction& inner) {
          if (inner.op == Op::loop) chosen[inner.result.id] = Unroll::fully;
        });
      } else if (suits_strips(step, longest)) {
        length += (strip_rounds + 1) * choose_in(step.body, longest, chosen);
        chosen[step.result.id] = Unroll::in_strips;
      } else {
        length += 1 + choose_in(step.body, longest, chosen);
      }
    }
    return length;
  }

  bool is_small(const Instruction& loop, double longest) const {
    const double rounds = loop.rounds().value_or(0);
    const bool is_innermost = std::ranges::none_of(loop.body, &Instruction::is_loop);
    const bool is_short = is_innermost && rounds <= most_unrolled_rounds;
    return rounds <= most_rounds && unrolled_[loop.result.id] <= (is_short ? 8 : 1) * longest;
  }

  bool suits_strips(const Instruction& loop, double longest) const {
    const double rounds = loop.rounds().value_or(0);
    const bool calls = std::ranges::any_of(loop.body, [](const Instruction& step) {
      return row_of(step.function).cost == Cost::heavy;
    });
    const bool divides =
        std::ranges::count(loop.body, UfuncId::divide, &Instruction::function) != 0;
    // A call for each round costs several times as much, so such a loop comes before all others.
    const double room = calls && longest > 0 ? std::max(2 * longest, 256.0) : 2 * longest;
    return loop.op == Op::loop && rounds >= 2 * strip_rounds && (calls || divides) &&
           std::ranges::none_of(loop.body, &Instruction::is_loop) &&
           unrolled_[loop.result.id] / rounds * strip_rounds <= room;
  }

  /// A longer loop runs over an array that would not stay in registers anyway.
  static constexpr double most_rounds = 64;

  const Program& program_;
  std::vector<double> unrolled_;  ///< By a loop's id, the length of its nest.
};

}  // namespace

std::vector<Unroll> loops_to_unroll(const Program& program, std::int64_t budget) {
  const Lengths lengths(program);
  std::vector<Unroll> chosen;
  // A program that is long as it stands may still double.
  const double allowed = std::max(static_cast<double>(budget), 2 * lengths.choose(0, chosen));
  for (std::int64_t longest = 512; budget > 0 && longest >= 2; longest /= 2) {
    if (lengths.choose(static_cast<double>(longest), chosen) <= allowed) return chosen;
  }
  return std::vector<Unroll>(program.ids);
}

}  // namespace corewise::detail::ir
