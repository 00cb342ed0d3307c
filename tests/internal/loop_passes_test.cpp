// What a round of a loop costs once its trace is tidied. random_traces_test.cpp checks the values.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/shape.hpp"
#include "function/passes/tidy.hpp"
#include "function/schedule.hpp"
#include "tracing.hpp"

namespace corewise::detail::function {
namespace {

using Pair = std::array<Array, 2>;
using Body = std::function<Array(const Array&)>;
using Round = std::function<Array(const Array&, const Array&)>;
constexpr std::int64_t length = 100;

Trace of_series(const Body& body) {
  return tidied(trace_of({{length}}, [&](std::span<const Array> x) { return Arrays{body(x[0])}; }));
}

int count_if(const std::vector<Step>& steps, const std::function<bool(const Step&)>& holds) {
  int found = 0;
  for_each_step(steps, [&](const Step& step) { found += holds(step) ? 1 : 0; });
  return found;
}

bool is_long(const Step& step) { return element_count(step.loop_shape) >= length; }

const Step& first_loop(const std::vector<Step>& steps) {
  return *std::ranges::find_if(steps, &Step::is_loop);
}

Array each(const Round& round, const Array& y) { return corewise::fori_loop(0, length, round, y); }

Array put(const Array& i, const Array& y) {
  y[i] = y[i - 1] + 1;
  return y;
}

Array updated(const Array& i, const Array& y) {
  return dynamic_update_slice(y, dynamic_slice(y, {i - 2}, {2}) + 1, {i});
}

Array kept(const Array& /*i*/, const Array& y) { return y; }

Array until_large(const Round& round, const Array& y) {
  return corewise::while_loop([](const Pair& s) { return s[1][s[0]] < 9; },
                              [&](const Pair& s) { return Pair{s[0] + 1, round(s[0], s[1])}; },
                              Pair{zeros({}, int64), y}, length)[1];
}

Round either(const Round& a, const Round& b) {
  return [=](const Array& i, const Array& y) { return corewise::cond(y[i] > 0, a, b, i, y); };
}

TEST(InPlace, NoRoundPassesOverTheWholeState) {
  const std::map<std::string, std::function<Array(const Round&, const Array&)>> loops{
      {"fori_loop", each},
      {"while_loop", until_large},
      {"own bounds", [](const Round& round, const Array& y) {
         return corewise::fori_loop(y[0].astype(int64), y[1].astype(int64), round, y);
       }}};
  for (const Round& update : {Round(put), Round(updated)}) {
    const std::map<std::string, Round> rounds{
        {"alone", update},
        {"nested", [&](const Array& i, const Array& y) { return each(update, update(i, y)); }},
        {"nested while",
         [&](const Array& i, const Array& y) { return update(i, until_large(update, y)); }},
        {"true side", either(update, kept)},
        {"false side", either(kept, update)},
        {"both sides", either(update, put)},
        {"nested sides", either(either(kept, update), either(update, updated))},
        {"loop on a side",
         either(kept, [&](const Array&, const Array& y) { return each(update, y); })},
        {"captured",
         [&](const Array& i, const Array& y) {
           return corewise::cond(y[i] > 0, [&] { return update(i, y.copy()); }, [&] { return y; });
         }},
        {"old value read later",
         [&](const Array& i, const Array& y) {
           const Array next = update(i, y.copy());
           next[0] = y[i];
           return next;
         }},
        {"where", [](const Array& i, const Array& y) {
           const Array next = updated(i, y);
           return where(y[i] > 0, next, y);
         }}};
    for (const auto& [outer, loop] : loops) {
      for (const auto& [inner, round] : rounds) {
        const Trace trace = of_series(std::bind_front(loop, round));
        EXPECT_EQ(count_if(first_loop(assign_storage(trace).steps).body, is_long), 0)
            << outer << ", " << inner << '\n'
            << print(trace);
      }
    }
  }
}

TEST(InPlace, StateThatNoRoundChangesIsNotCopied) {
  const Trace trace = of_series([](const Array& x) {
    return corewise::while_loop([](const Pair& s) { return s[1][s[0]] < 9; },
                                [](const Pair& s) { return Pair{s[0] + 1, s[1]}; },
                                Pair{zeros({}, int64), x}, length)[0];
  });
  EXPECT_EQ(count_if(assign_storage(trace).steps, is_long), 0) << print(trace);
}

TEST(InPlace, AViewAsAnOperandOfCondIsCopiedOnlyOnce) {
  const Trace trace = of_series([](const Array& x) {
    const auto round = [&](const Array& i, const Array& s) {
      return corewise::cond(
          s > 0, [&](const Array& v) { return v[i]; }, [&](const Array&) { return s; }, flip(x));
    };
    return each(round, x[0]);
  });
  EXPECT_EQ(count_if(first_loop(assign_storage(trace).steps).body, is_long), 0) << print(trace);
}

TEST(InPlace, AssigningAViewToItselfTakesNoStep) {
  const Trace trace = of_series([](const Array& x) {
    const auto round = [](const Array& /*i*/, const Array& y) {
      y[Slice{1}] = add(y[Slice{1}], 1, {.out = y[Slice{1}]});
      return y;
    };
    return each(round, x);
  });
  EXPECT_EQ(first_loop(trace.steps).body.size(), 1) << print(trace);
}

TEST(Scan, CopiesNeitherItsInputNorItsOutput) {
  for (const bool reverse : {false, true}) {
    const Trace trace = of_series([&](const Array& x) {
      const auto step = [](const Array& c, const Array& v) { return Pair{c + v, c}; };
      return corewise::scan(step, 0, x, {.reverse = reverse}).second;
    });
    EXPECT_EQ(count_if(assign_storage(trace).steps, is_long), 0) << print(trace);
    EXPECT_EQ(count_if(trace.steps, &Step::raises), 0);
  }
}

TEST(DropIndexChecks, KeepsThoseThatCanFail) {
  const auto checks = [](std::int64_t offset) {
    const Trace trace = of_series([&](const Array& x) {
      return each([&](const Array& i, const Array& s) { return s + x[i + offset]; }, x[0]);
    });
    return count_if(trace.steps, &Step::raises);
  };
  EXPECT_EQ((std::array{checks(-length - 1), checks(-length), checks(0), checks(1)}),
            (std::array{1, 0, 0, 1}));
}

TEST(DropIndexChecks, ABlockThatAlwaysFitsIsNotClamped) {
  const Trace trace = of_series([](const Array& x) {
    const auto round = [&](const Array& i, const Array& s) {
      return s + dynamic_slice(x, {i}, {2});
    };
    return corewise::fori_loop(0, length - 1, round, zeros({2}));
  });
  EXPECT_EQ(first_loop(trace.steps).body.size(), 2) << print(trace);
}

TEST(InlineCheapBranches, LeavesACostlySideToBeSkipped) {
  const Trace trace = of_series([](const Array& x) {
    return corewise::cond(x[0] > 0, [&] { return sum(exp(x)); }, [&] { return x[1] * 2; });
  });
  EXPECT_EQ(count_if(trace.steps, &Step::is_loop), 1);
  EXPECT_EQ(count_if(first_loop(trace.steps).body, is_long), 1);
}

TEST(HoistInvariants, LeavesWhatVariesOrCanFail) {
  const Trace trace = of_series([](const Array& x) {
    const auto round = [&](const Array& /*i*/, const Array& s) {
      const Array matrix = stack({x[Slice{0, 2}], sin(x[Slice{2, 4}])});
      return matmul(linalg::inv(matrix), s);
    };
    return each(round, eye(2));
  });
  EXPECT_EQ(first_loop(trace.steps).body.size(), 2) << print(trace);
}

}  // namespace
}  // namespace corewise::detail::function
