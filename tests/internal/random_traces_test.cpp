// Seeded programs give what they give untraced, before and after each pass, however they are run.

#include <gtest/gtest.h>

#include <array>
#include <corewise/corewise.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "function/passes/in_place.hpp"
#include "function/passes/index_ranges.hpp"
#include "function/passes/loop_bodies.hpp"
#include "function/passes/tidy.hpp"
#include "function/running/chain.hpp"
#include "function/running/lower.hpp"
#include "function/running/replay.hpp"
#include "function/running/runnable.hpp"
#include "function/schedule.hpp"
#include "support.hpp"
#include "tracing.hpp"

namespace corewise::detail::function {
namespace {

using Pair = std::array<Array, 2>;

/// Computes with 3×3 matrices of small whole numbers, so that every order of operations is exact.
class RandomBody {
 public:
  /// It may read `outside`, and change `own`. With `splits`, some steps have no form in lanes.
  RandomBody(std::uint64_t seed, int depth, bool splits, Arrays outside, const Arrays& own)
      : engine_(seed),
        depth_(depth),
        splits_(splits),
        arrays_(std::move(outside)),
        first_own_(arrays_.size()) {
    arrays_.insert(arrays_.end(), own.begin(), own.end());
  }

  Pair run(int steps) {
    for (int i = 0; i < steps; ++i) step();
    return {any(), recent()};
  }

 private:
  std::int64_t below(std::size_t count) { return static_cast<std::int64_t>(engine_() % count); }
  Array recent() { return arrays_[arrays_.size() - 1 - below(2)]; }
  Array any() { return below(2) == 0 ? recent() : arrays_[below(arrays_.size())]; }

  Array own() {
    if (arrays_.size() == first_own_) arrays_.push_back(any().copy());
    return arrays_[first_own_ + below(arrays_.size() - first_own_)];
  }

  Array turned(const Array& x) {
    const std::int64_t way = below(4);
    return way == 0 ? x.mT() : (way == 1 ? flip(x) : x);
  }

  static Array small(const Array& x) { return remainder(x[{1, 0}], 3).astype(int64); }

  void step() {
    const Array a = turned(any());
    const Array b = turned(any());
    const std::int64_t row = below(3);
    if (splits_ && below(8) == 0) return arrays_.push_back(sort(broadcast_to(a, {33, 3, 3}), 0)[0]);
    switch (below(depth_ > 0 ? 18 : 12)) {
      case 0: return arrays_.push_back(remainder(a * b + row, 11));
      case 1: return arrays_.push_back(remainder(matmul(a, b) + sum(a), 11));
      case 2: return arrays_.insert(arrays_.end(), {maximum(a, b), maximum(a, b)}), void();
      case 3:
      case 4: return arrays_.push_back(a.copy(Order::K));
      case 5: return copyto(turned(own())[row], a[below(3)]);
      case 6: return copyto(turned(own()), a);
      case 7: return minimum(a, row, {.out = own(), .where = b > 4}), void();
      case 8: return maximum.at(own(), {remainder(a[{row, 0}], 3).astype(int64)}, b[row]);
      case 9: return arrays_.push_back(zeros({3, 3}) + row);
      case 10: return arrays_.push_back(dynamic_update_slice(a, b[Slice{2}], {small(b), 0}));
      case 11: return choose_update(a, b);
      case 12: return count_rounds({a, b}, row + 1);
      case 13: return count_rounds({a, b}, small(b));
      case 14: return repeat_while({a, b});
      case 15:
      case 16: return branch({a, b});
      default: return call_closure(a);
    }
  }

  void choose_update(const Array& a, const Array& b) {
    const Array changed = dynamic_update_slice(a, b[Slice{2}], {small(a), 0});
    if (below(3) == 0) arrays_.push_back(changed);
    const Array flag = small(below(3) == 0 ? changed : b) == 1;
    arrays_.push_back(below(2) == 0 ? where(flag, changed, a) : where(flag, a, changed));
  }

  /// An inner body, which makes the same choices each time that it runs. Some return the arrays
  /// that they were given, whether or not they changed those.
  auto inner() {
    return [seed = engine_(), steps = static_cast<int>(below(5)), depth = depth_ - 1,
            splits = splits_, outside = arrays_, keeps = below(2) == 0](const Pair& state) {
      const Pair results = RandomBody(seed, depth, splits, outside, unbundled(state)).run(steps);
      return keeps ? state : results;
    };
  }

  void count_rounds(const Pair& initial, const Input& rounds) {
    const auto round = [body = inner(), uses_index = below(2) == 0](const Array& i, Pair state) {
      if (uses_index) state[0][0] = i;
      return body(state);
    };
    for (const Array& x : corewise::fori_loop(2, add(rounds, 2), round, initial))
      arrays_.push_back(x);
  }

  void repeat_while(const Pair& initial) {
    const auto goes_on = [](const Pair& state) { return state[0][{0, 0}] != state[1][{1, 1}]; };
    for (const Array& x : corewise::while_loop(goes_on, inner(), initial, 3)) arrays_.push_back(x);
  }

  void branch(const Pair& operands) {
    const auto [true_fun, false_fun] = std::array{inner(), inner()};
    for (const Array& x : corewise::cond(small(any()) != 0, true_fun, false_fun, operands))
      arrays_.push_back(x);
  }

  void call_closure(const Array& a) {
    const auto body = [body = inner()](const Array& x) { return body({x.copy(), x.mT().copy()}); };
    for (const Array& x : gufunc("(n,n)->(n,n),(n,n)", body)(a)) arrays_.push_back(x);
  }

  std::mt19937_64 engine_;
  int depth_;
  bool splits_;
  Arrays arrays_;
  std::size_t first_own_;
};

enum class Way : std::uint8_t { in_lanes, step_by_step, in_chains, in_regions };

Pair replayed(const Schedule& schedule, const Array& stack, const Array& shared) {
  Replay replay(schedule, Device("native").backend(), stack.shape(0));
  replay.bind(0, stack[{Slice{}, 0, 0}]);
  replay.bind(1, shared[{newaxis, 0, 0}]);
  for (const Place& result : schedule.results) replay.allocate(result.variable, stack.shape(0));
  replay.run(Errors::raise);
  return {replay.view(schedule.results[0]), replay.view(schedule.results[1])};
}

Pair results_of(const Trace& trace, Way way, const Array& stack, const Array& shared) {
  const Schedule plain = assign_storage(trace);
  if (way == Way::step_by_step) return replayed(plain, stack, shared);
  if (way == Way::in_chains) return replayed(chained(plain), stack, shared);
  Operation model = *define_traced("->()", {}, {});
  if (way == Way::in_lanes) {
    model.program = lower(plain);
  } else {
    make_runnable(model, trace);
  }
  Pair results;
  execute(operation_on({2, 2, 2, 2}, 2, DTypes::filled(4, float64), model),
          std::array<Input, 2>{stack, shared}, {.out = {empty_like(stack), empty_like(stack)}},
          results);
  return results;
}

TEST(RandomTraces, AgreeBeforeAndAfterEachPass) {
  constexpr std::int64_t items = 16;  // Fewer might not be run in lanes.
  const auto scope = use(Device("native"));
  const Array stack = floor(abs(test::random({items, 3, 3})) * 11);
  const Array shared = floor(abs(test::random({3, 3}, float64, 2)) * 11);
  const std::vector<std::pair<std::string, void (*)(Trace&)>> passes{
      {"no pass", [](Trace&) {}},
      {"forward_copies", forward_copies},
      {"merge_repeats", merge_repeats},
      {"drop_unused", drop_unused},
      {"drop_index_checks", drop_index_checks},
      {"mask_updates", mask_updates},
      {"postpone_updates", postpone_updates},
      {"inline_cheap_branches", inline_cheap_branches},
      {"hoist_invariants", hoist_invariants},
      {"all", [](Trace& trace) { trace = tidied(trace); }}};

  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    const bool splits = seed >= 60;
    const auto body = [&](std::span<const Array> x) -> Arrays {
      const Pair results = RandomBody(seed, 2, splits, {x[0], x[1]}, {}).run(12);
      return {results[0].copy(Order::C), results[1].copy(Order::C)};
    };
    const Trace original = trace_of({{3, 3}, {3, 3}}, body);
    std::vector<Arrays> wanted;
    for (const int i : {0, 1, 2, 3}) wanted.push_back(body(std::array{stack[i], shared}));
    for (const auto& [name, pass] : passes) {
      Trace trace = original;
      pass(trace);
      verify(trace);
      for (const Way way : {Way::in_lanes, Way::step_by_step, Way::in_chains, Way::in_regions}) {
        if (splits ? way != Way::in_regions : way == Way::in_regions) continue;
        const Pair got = results_of(trace, way, stack, shared);
        for (int i = 0; i < 8; ++i) {
          ASSERT_TRUE(test::identical(got[i % 2][i / 2], wanted[i / 2][i % 2]))
              << "seed " << seed << ", " << name << ", way " << static_cast<int>(way) << '\n'
              << print(trace);
        }
      }
    }
  }
}

}  // namespace
}  // namespace corewise::detail::function
