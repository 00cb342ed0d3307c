#include <gtest/gtest.h>

#include <cstddef>

#include "operation/operation.hpp"
#include "table/primitives.hpp"
#include "table/ufuncs.hpp"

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
  EXPECT_EQ(parsed({"fft"}).id, PrimitiveId::foreign);
  EXPECT_EQ(parsed({"scatter", "gcd"}).id, PrimitiveId::foreign);
}

}  // namespace
}  // namespace corewise::detail
