#pragma once

// What values the numbers of a traced function can take. A number depends only on literals, loop
// indices and the call's arguments, never on an array's elements. So whether one overflows is known
// before any kernel runs, and kernels need no checks.

#include <corewise/scalar.hpp>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "table/ufuncs.hpp"

namespace corewise::detail::function {

/// Python's operators on numbers.
enum class Arithmetic : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  remainder,
  power,
  negative,
  positive,
  absolute,
  bit_and,
  bit_or,
  bit_xor,
  invert,
  shift_left,
  shift_right,
  equal,  ///< From here on they are comparisons.
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
};

/// The operator that the ufunc implements, if any.
std::optional<Arithmetic> arithmetic_of(UfuncId ufunc);

/// A closed interval. By default it holds everything.
struct Range {
  using Bound = long double;
  /// Up to here, arithmetic on whole bounds is exact. Where a long double is only a double, as on
  /// Apple's processors, larger integers become intervals, and so less is proven about them.
  static constexpr Bound largest_exact = std::numeric_limits<Bound>::digits >= 64 ? 0x1p64 : 0x1p50;
  static constexpr Bound infinity = std::numeric_limits<Bound>::infinity();

  static Range of(const Scalar& number);
  /// What an integer dtype holds, rounded inward.
  static Range of(DType dtype);

  /// With room for the rounding of large bounds, which may have been inward.
  Range widened() const;
  bool is_point() const { return low == high; }
  bool contains(const Range& other) const { return low <= other.low && other.high <= high; }

  Bound low = -infinity;
  Bound high = infinity;
};

/// The formulas of a trace's numbers, and the questions that tracing asked about them.
class Ranges {
 public:
  using Id = std::int32_t;

  /// A literal, or a loop's index.
  Id add_fixed(Range range, bool is_whole);
  /// The argument at this position, whose range differs from call to call.
  Id add_argument(std::size_t position, Range range, bool is_whole);
  /// A unary operator takes its operand twice.
  Id add_formula(Arithmetic arithmetic, Id a, Id b, bool is_whole);

  /// It holds every value of the number, and perhaps more.
  Range operator[](Id number) const { return ranges_[number]; }

  /// Whether every value of the number is proven to lie within the bounds.
  bool lies_within(Id number, Range bounds);

  /// Until `drop_assumption`, values count only where the `condition` is nonzero, or with `holds`
  /// false where it is zero. So `1 / i` is allowed on the side of `cond` where `i > 0`.
  void assume(Id condition, bool holds) { assumptions_.push_back({condition, holds}); }
  void drop_assumption() { assumptions_.pop_back(); }

  /// Whether an answer depended on an argument.
  bool has_guards() const { return !guards_.empty(); }
  /// Whether every answer is the same for these arguments, so that the trace serves them too.
  bool answers_alike(std::span<const std::optional<Range>> arguments) const;

 private:
  struct Node {
    std::optional<Arithmetic> arithmetic = {};  ///< Nothing for a literal, an index or an argument.
    Id a = 0;
    Id b = 0;
    std::optional<std::size_t> argument = {};
    bool is_whole;
    bool varies_by_call = false;
  };
  struct Assumption {
    Id condition;
    bool holds;
  };
  struct Guard {
    Id number;
    Range bounds;
    std::vector<Assumption> assumptions;
    bool answer;
  };

  Id add(const Node& node, Range range);
  bool proves(Id number, Range bounds, std::span<const Assumption> assumptions,
              std::span<const Range> ranges) const;

  std::vector<Node> nodes_;  ///< Each comes after its operands.
  std::vector<Range> ranges_;
  std::vector<Guard> guards_;
  std::vector<Assumption> assumptions_;
};

}  // namespace corewise::detail::function
