#include <gtest/gtest.h>

#include <corewise/corewise.hpp>
#include <cstddef>
#include <span>
#include <string_view>

#include "operation/engine.hpp"
#include "operation/operation.hpp"
#include "table/primitives.hpp"
#include "table/ufuncs.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail {
namespace {

bool is_complete(const PrimitiveRow& row) {
  return !row.name.empty() && row.family != Family::unset && row.visits != Visits::unset &&
         row.workspace >= 0 && row.failure.kind != Failure::Kind::unset &&
         row.failure.cause.empty() == (row.failure.kind == Failure::Kind::impossible);
}

TEST(Table, EveryPrimitiveHasACompleteRow) {
  ASSERT_EQ(primitive_rows.size(), static_cast<std::size_t>(PrimitiveId::foreign) + 1);
  for (std::size_t i = 0; const PrimitiveRow& row : primitive_rows) {
    EXPECT_EQ(static_cast<std::size_t>(row.id), i++) << row.name << " is out of place";
    EXPECT_TRUE(is_complete(row)) << row.name;
  }
  EXPECT_FALSE(is_complete({PrimitiveId::qr, "qr", Family::direct, Visits::plain, 1}));
}

TEST(Table, EveryUfuncHasACompleteRow) {
  for (std::size_t i = 0; const UfuncRow& row : ufunc_rows) {
    EXPECT_EQ(static_cast<std::size_t>(row.id), i++) << row.name << " is out of place";
    EXPECT_NE(row.promotion, Promotion::unset) << row.name;
    EXPECT_NE(row.reduces, Reduces::unset) << row.name;
    EXPECT_NE(row.commutes, Commutes::unset) << row.name;
    EXPECT_NE(row.cost, Cost::unset) << row.name;
    EXPECT_TRUE(row.commutes == Commutes::no || row.pattern.starts_with("TT")) << row.name;
    EXPECT_EQ(builtin(row.id).inputs(), row.inputs()) << row.name;
    EXPECT_FALSE(builtin(row.id).loops.empty()) << row.name;
    EXPECT_EQ(builtin(row.id).computation.ufunc, row.id) << row.name;
  }
}

TEST(Table, EveryPrimitiveHasADerivativeOrAReason) {
  for (const PrimitiveRow& row : primitive_rows) {
    const transform::Rule rule = transform::rule_of(row.id);
    EXPECT_NE(rule.push != nullptr, !rule.reason.empty()) << row.name;
  }
}

TEST(Table, EveryUfuncOfFloatsHasADerivative) {
  using enum UfuncId;
  const Array x = backend("native").full({}, 0.75);
  for (const UfuncRow& row : ufunc_rows) {
    const bool is_only_in_programs = is_one_of(row.id, fma, fnma, from_parts);
    if (row.kinds.find('f') == std::string_view::npos || is_only_in_programs) continue;
    const auto f = [&](const Array& t) {
      const Inputs inputs{row.id == acosh ? t + 1 : t, 0.4 * t, t * t};
      Array result;
      execute(builtin(row.id), std::span(inputs).first(row.inputs()), {}, {&result, 1});
      return result.astype(float64);
    };
    const Array difference = (f(x + 1e-6) - f(x - 1e-6)) / 2e-6;
    EXPECT_NEAR(grad(f)(x).item<double>(), difference.item<double>(), 1e-7) << row.name;
  }
}

TEST(Table, NamesLeadBackToTheirRows) {
  for (const PrimitiveRow& primitive : primitive_rows) {
    for (const UfuncRow& ufunc : ufunc_rows) {
      const Computation found = parsed(spelled({primitive.id, ufunc.id, {.upper = true}}));
      EXPECT_TRUE(found.id == primitive.id && found.ufunc == ufunc.id && found.variant.upper)
          << primitive.name << ' ' << ufunc.name;
    }
  }
}

TEST(Table, AnUnknownNameIsNoneOfOurs) {
  EXPECT_EQ(parsed({"bessel"}).id, PrimitiveId::foreign);
  EXPECT_EQ(parsed({"scatter", "gcd"}).id, PrimitiveId::foreign);
}

}  // namespace
}  // namespace corewise::detail
