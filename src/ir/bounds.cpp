#include "ir/bounds.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

namespace corewise::detail::ir {
namespace {

/// For a function that is monotonic in each argument.
Bounds from_corners(Bounds a, Bounds b, const auto& function) {
  __extension__ using Wide = __int128;
  const auto at = [&](Wide x, Wide y) -> Wide { return function(x, y); };
  const auto [low, high] =
      std::minmax({at(a.low, b.low), at(a.low, b.high), at(a.high, b.low), at(a.high, b.high)});
  if (low < INT64_MIN || high > INT64_MAX) return {};
  return {static_cast<std::int64_t>(low), static_cast<std::int64_t>(high)};
}

std::optional<bool> negated(std::optional<bool> outcome) {
  return outcome ? std::optional(!*outcome) : std::nullopt;
}

}  // namespace

Bounds bounds_of(UfuncId function, std::span<const Bounds> arguments) {
  const Bounds a = arguments.front();
  const Bounds b = arguments.back();
  switch (function) {
    case UfuncId::add: return from_corners(a, b, [](auto x, auto y) { return x + y; });
    case UfuncId::subtract: return from_corners(a, b, [](auto x, auto y) { return x - y; });
    case UfuncId::multiply: return from_corners(a, b, [](auto x, auto y) { return x * y; });
    case UfuncId::negative: return from_corners(a, a, [](auto x, auto) { return -x; });
    case UfuncId::minimum: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case UfuncId::maximum: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case UfuncId::remainder: return b.low > 0 ? Bounds{0, b.high - 1} : Bounds{};
    case UfuncId::where:
      return {std::min(arguments[1].low, b.low), std::max(arguments[1].high, b.high)};
    default: return {};
  }
}

std::optional<bool> compared(UfuncId function, Bounds a, Bounds b) {
  switch (function) {
    case UfuncId::less:
      return a.high < b.low || a.low >= b.high ? std::optional(a.high < b.low) : std::nullopt;
    case UfuncId::greater: return compared(UfuncId::less, b, a);
    case UfuncId::greater_equal: return negated(compared(UfuncId::less, a, b));
    case UfuncId::less_equal: return negated(compared(UfuncId::less, b, a));
    case UfuncId::equal:
      if (a.high < b.low || b.high < a.low) return false;
      return a.low == a.high && b.low == b.high ? std::optional(true) : std::nullopt;
    case UfuncId::not_equal: return negated(compared(UfuncId::equal, a, b));
    default: return std::nullopt;
  }
}

}  // namespace corewise::detail::ir
