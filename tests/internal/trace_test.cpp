// The value form of a trace: its printer, its verifier, each pass, and the assignment of storage.

#include "function/trace.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <corewise/corewise.hpp>
#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

#include "function/passes/tidy.hpp"
#include "function/schedule.hpp"
#include "table/primitives.hpp"
#include "tracing.hpp"

namespace corewise::detail::function {
namespace {

using Pair = std::array<Array, 2>;

Trace of_vector(const std::function<Arrays(const Array&)>& body) {
  return trace_of({{3}}, [&](std::span<const Array> x) { return body(x[0]); });
}

int count(const std::vector<Step>& steps, PrimitiveId id) {
  int found = 0;
  for_each_step(steps, [&](const Step& step) {
    if (!step.is_loop() && step.operation->computation.id == id) ++found;
  });
  return found;
}

const Step& first_loop(const std::vector<Step>& steps) {
  return *std::ranges::find_if(steps, &Step::is_loop);
}

Trace with_a_loop_and_an_update() {
  return tidied(of_vector([](const Array& x) -> Arrays {
    const Array y =
        corewise::fori_loop(1, 4, [&](const Array& i, const Array& s) { return s * i; }, x);
    y[1] = sum(flip(x));
    return {y};
  }));
}

TEST(Trace, PrintsLoopsViewsAndUpdates) {
  EXPECT_EQ(print(with_a_loop_and_an_update()), R"(function(%0: float64[3])
  %1: float64(3,) = copy(%0(3,))
  loop 3 times, counting %2 from 1, %3 = %1
    %4: float64(3,) = multiply(%3(3,), %2(3,) by (0,))
    next %4
  %5: float64[3] = end of loop
  %6: float64() = reduce[add](%0(3,) by (-1,) at 2)
  %7: float64[3] = copy(%6()) into %5() at 1
  return %7(3,)
)");
}

TEST(Trace, ShowsACallAndWhatItClosesOver) {
  const Trace trace = tidied(of_vector([](const Array& x) -> Arrays {
    const Array total = sum(x);
    return {gufunc("()->()", [&](const Array& z) { return z / total; }, {.name = "share"})(x)};
  }));
  EXPECT_EQ(print(trace), R"(function(%0: float64[3])
  %1: float64() = reduce[add](%0(3,))
  %2: float64(3,) = call share(%0(3,), %1(3, 1) by (0, 1))
    function(%0: float64[1], %1: float64[1])
      %2: float64() = divide(%0(), %1())
      return %2()
  return %2(3,)
)");
}

TEST(Verify, RefusesEachKindOfFault) {
  const Trace sound = with_a_loop_and_an_update();
  verify(sound);
  const std::vector<std::function<void(Trace&)>> faults{
      [](Trace& t) { t.steps.erase(t.steps.begin()); },
      [](Trace& t) { t.steps.push_back(t.steps.back()); },
      [](Trace& t) { t.results[0].variable = first_loop(t.steps).carries[0].next; },
      [](Trace& t) { t.results[0].variable = t.inputs[0]; },
      [](Trace& t) { t.results[0].offset = 8; },
      [](Trace& t) { t.steps.back().places.back().base = no_variable; },
      [](Trace& t) { t.steps.back().places.back().base = t.steps.back().places[0].variable; },
      [](Trace& t) { t.steps.back().places.pop_back(); },
  };
  for (int i = 0; const auto& spoil : faults) {
    Trace trace = sound;
    spoil(trace);
    EXPECT_THROW(verify(trace), std::logic_error) << "fault " << i;
    ++i;
  }
}

TEST(ForwardCopies, KeepsOnlyThoseThatChangeSomethingOrAreResults) {
  Trace trace = of_vector([](const Array& x) -> Arrays {
    const Array changed = x.copy();
    changed[0] = 1;
    return {x.copy().copy() + flip(x).copy(Order::C) + x.astype(float32) + changed, x.copy()};
  });
  ASSERT_EQ(count(trace.steps, PrimitiveId::copy), 7);
  forward_copies(trace);
  EXPECT_EQ(count(trace.steps, PrimitiveId::copy), 5);
}

TEST(MergeRepeats, SeesIntoLoopsButNotOutOfThem) {
  Trace trace = of_vector([](const Array& x) -> Arrays {
    const auto round = [&](const Array& /*i*/, const Array& s) { return s * sum(x) * max(x); };
    const Array looped = corewise::fori_loop(0, 2, round, x * sum(x));
    return {looped * max(x)};
  });
  merge_repeats(trace);
  verify(trace);
  EXPECT_EQ(count(trace.steps, PrimitiveId::reduce), 3);
}

TEST(MergeRepeats, TellsValuesAndAttributesApart) {
  Trace trace = trace_of({{2, 2}}, [](std::span<const Array> x) -> Arrays {
    const Array a = x[0] + 1;
    const Array before = linalg::cholesky(a) + linalg::cholesky(a);
    a[{0, 0}] = 5;
    return {before + linalg::cholesky(a) + linalg::cholesky(a, {.upper = true})};
  });
  merge_repeats(trace);
  EXPECT_EQ(count(trace.steps, PrimitiveId::cholesky), 3);
}

TEST(DropUnused, KeepsWhatCanRaiseEvenInALoop) {
  Trace trace = trace_of({{2, 2}}, [](std::span<const Array> x) -> Arrays {
    linalg::det(x[0]);
    corewise::fori_loop(
        0, 2, [](const Array& /*i*/, const Array& s) { return linalg::inv(s); }, x[0]);
    return {x[0] + 1};
  });
  drop_unused(trace);
  EXPECT_EQ(count(trace.steps, PrimitiveId::det), 0);
  EXPECT_EQ(count(trace.steps, PrimitiveId::inv), 1);
}

TEST(DropUnused, KeepsStateThatOnlyALaterRoundNeeds) {
  using Three = std::array<Array, 3>;
  const auto round = [](const Array& /*i*/, const Three& s) {
    return Three{s[1], s[1] + 1, s[2] * s[0]};
  };
  Trace trace = of_vector([&](const Array& x) -> Arrays {
    return {corewise::fori_loop(0, 5, round, Three{x, x, x})[0]};
  });
  drop_unused(trace);
  verify(trace);
  EXPECT_EQ(first_loop(trace.steps).carries.size(), 2);
  EXPECT_EQ(first_loop(trace.steps).index, no_variable);
}

TEST(AssignStorage, UpdatesInPlaceOnlyWhatIsDead) {
  const auto storages = [](bool reads_old) {
    const Trace trace = tidied(of_vector([&](const Array& x) -> Arrays {
      const Array y = x + 1;
      const Array old = y.copy();
      y[0] = 5;
      return {y * (reads_old ? old : y)};
    }));
    return assign_storage(trace).storages.size();
  };
  EXPECT_EQ(storages(false), 3);
  EXPECT_EQ(storages(true), 4);
}

TEST(AssignStorage, ALoopChangesItsStateWithoutCopies) {
  const auto round = [](const Array& i, const Pair& s) {
    add.at(s[0], {i}, s[1][0]);
    return Pair{s[0], s[1] * 2};
  };
  const Schedule schedule = assign_storage(tidied(of_vector(
      [&](const Array& x) { return unbundled(corewise::fori_loop(0, 3, round, Pair{x, x})); })));
  EXPECT_EQ(count(first_loop(schedule.steps).body, PrimitiveId::copy), 0);
  EXPECT_EQ(schedule.storages.size(), 4);  // The input, the state and the index.
}

}  // namespace
}  // namespace corewise::detail::function
