#include "function/tracing/ranges.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <corewise/detail/small_vector.hpp>
#include <corewise/dtype_info.hpp>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "function/tracing/intervals.hpp"

namespace corewise::detail::function {
namespace {

/// The steps of interval arithmetic after which a proof is given up.
constexpr std::int64_t longest_proof = 1'000'000;

}  // namespace

std::optional<Arithmetic> arithmetic_of(UfuncId ufunc) {
  // In the order of the enumerators.
  using enum UfuncId;
  // clang-format off
  static constexpr std::array ufuncs{
      add, subtract, multiply, divide, floor_divide, remainder, pow, negative, positive, abs,
      bitwise_and, bitwise_or, bitwise_xor, bitwise_invert, bitwise_left_shift,
      bitwise_right_shift, equal, not_equal, less, less_equal, greater, greater_equal};
  // clang-format on
  const auto* const found = std::ranges::find(ufuncs, ufunc);
  if (found == ufuncs.end()) return std::nullopt;
  return static_cast<Arithmetic>(found - ufuncs.begin());
}

Range Range::of(const Scalar& number) {
  const auto point = [](auto x) { return Range{static_cast<Bound>(x), static_cast<Bound>(x)}; };
  switch (number.dtype()) {
    case complex128: return {};
    case float64: return point(number.as<double>());
    case uint64: return point(number.as<std::uint64_t>()).widened();
    default: return point(number.as<std::int64_t>()).widened();
  }
}

Range Range::of(DType dtype) {
  const IntegerInfo limits = iinfo(dtype);
  const auto high = static_cast<Bound>(limits.max);
  return {static_cast<Bound>(limits.min),
          high > largest_exact ? std::nextafter(high, Bound{0}) : high};
}

Range Range::widened() const {
  const auto slack = [](Bound x) {
    constexpr Bound share = 128 * std::numeric_limits<Bound>::epsilon();
    return std::abs(x) > largest_exact && std::isfinite(x) ? std::abs(x) * share : 0;
  };
  return {low - slack(low), high + slack(high)};
}

Ranges::Id Ranges::add(const Node& node, Range range) {
  nodes_.push_back(node);
  ranges_.push_back(range);
  return static_cast<Id>(nodes_.size() - 1);
}

Ranges::Id Ranges::add_fixed(Range range, bool is_whole) {
  return add({.is_whole = is_whole}, range);
}

Ranges::Id Ranges::add_argument(std::size_t position, Range range, bool is_whole) {
  return add({.argument = position, .is_whole = is_whole, .varies_by_call = true}, range);
}

Ranges::Id Ranges::add_formula(Arithmetic arithmetic, Id a, Id b, bool is_whole) {
  return add({.arithmetic = arithmetic,
              .a = a,
              .b = b,
              .is_whole = is_whole,
              .varies_by_call = nodes_[a].varies_by_call || nodes_[b].varies_by_call},
             interval_of(arithmetic, ranges_[a], ranges_[b], is_whole));
}

bool Ranges::lies_within(Id number, Range bounds) {
  const bool answer = proves(number, bounds, assumptions_, ranges_);
  const auto varies = [&](Id id) { return nodes_[id].varies_by_call; };
  if (varies(number) || std::ranges::any_of(assumptions_, varies, &Assumption::condition))
    guards_.push_back({number, bounds, assumptions_, answer});
  return answer;
}

bool Ranges::answers_alike(std::span<const std::optional<Range>> arguments) const {
  if (guards_.empty()) return true;
  SmallVector<Range, 64> ranges = ranges_;  // A compiled gufunc must not allocate.
  for (std::size_t i = 0; const Node& node : nodes_) {
    if (node.argument) ranges[i] = arguments[*node.argument].value_or(Range{});
    if (node.arithmetic && node.varies_by_call)
      ranges[i] = interval_of(*node.arithmetic, ranges[node.a], ranges[node.b], node.is_whole);
    ++i;
  }
  return std::ranges::all_of(guards_, [&](const Guard& guard) {
    return proves(guard.number, guard.bounds, guard.assumptions, ranges) == guard.answer;
  });
}

/// An interval is too wide where an index occurs twice, as in i * i - i. Halving the ranges of the
/// indices narrows it, down to single values if need be.
bool Ranges::proves(Id number, Range bounds, std::span<const Assumption> assumptions,
                    std::span<const Range> ranges) const {
  if (bounds.contains(ranges[number])) return true;
  if (assumptions.empty() && ranges[number].is_point()) return false;
  // An assumption may bring in other indices, and so make a proof too long that does not need it.
  if (!assumptions.empty() && proves(number, bounds, {}, ranges)) return true;
  std::set<Id> involved{number};
  for (const Assumption& assumption : assumptions) involved.insert(assumption.condition);
  for (auto id = involved.rbegin(); id != involved.rend(); ++id) {
    if (nodes_[*id].arithmetic) involved.insert({nodes_[*id].a, nodes_[*id].b});
  }
  std::vector<Range> box(ranges.begin(), ranges.end());
  std::int64_t steps = 0;
  const auto is_refuted = [&](const Assumption& assumption) {
    const Range truth = box[assumption.condition];
    return assumption.holds ? Range{0, 0}.contains(truth) : truth.low > 0 || truth.high < 0;
  };
  const auto holds_in_box = [&](const auto& in_part) -> bool {
    std::optional<Id> widest;
    const auto width = [&](Id id) { return box[id].high - box[id].low; };
    for (const Id id : involved) {
      const Node& node = nodes_[id];
      if (node.arithmetic) {
        box[id] = interval_of(*node.arithmetic, box[node.a], box[node.b], node.is_whole);
      } else if (node.is_whole && width(id) > (widest ? width(*widest) : 0)) {
        widest = id;
      }
    }
    if (bounds.contains(box[number]) || std::ranges::any_of(assumptions, is_refuted)) return true;
    steps += std::ssize(involved);
    if (!widest || steps > longest_proof) return false;
    const Range whole = box[*widest];
    if (std::max(-whole.low, whole.high) > Range::largest_exact) return false;
    const Range::Bound middle = whole.low + std::floor(width(*widest) / 2);
    for (const Range half : {Range{middle + 1, whole.high}, Range{whole.low, middle}}) {
      box[*widest] = half;
      if (!in_part(in_part)) return false;
    }
    box[*widest] = whole;
    return true;
  };
  return holds_in_box(holds_in_box);
}

}  // namespace corewise::detail::function
