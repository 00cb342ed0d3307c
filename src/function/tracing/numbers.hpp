#pragma once

// Plain numbers in a traced function: arguments, loop indices, and what operators make of them.
// They must mean what Python's do. Integers have no limit, bool counts as 0 or 1, and a number that
// an array's dtype cannot hold is an OverflowError, except in a comparison.

#include <corewise/array.hpp>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "function/tracing/ranges.hpp"
#include "operation/plan.hpp"

namespace corewise::detail::function {

/// Rewrites calls on traced numbers as calls on arrays, which the current Tracer then records.
///
/// A traced number whose range it was not told, as a C++ loop's index, is an int64 array that only
/// gives way to floats and to uint64. That is what such an index is outside a trace.
class Numbers {
 public:
  /// `enclosing` are those of the function in whose body this one is traced, if any.
  Numbers(std::string function, Numbers* enclosing)
      : function_(std::move(function)), enclosing_(enclosing) {}

  // Each gives the number for which a traced array of no dimensions stands.
  Array argument(const Array& traced, std::size_t position, std::optional<Range> range);
  Array fixed(const Array& traced, std::optional<Range> range);

  /// The result, if the call is an operator on numbers alone. Otherwise undefined.
  Array operate(const Arguments& call);
  /// For any other call: its inputs, with each number checked against the dtype that it is to take,
  /// or replaced where that would change its meaning.
  std::vector<Input> adapted(const Arguments& call);
  /// To be told of an array that is written to.
  void forget(const Array& changed) { known_.erase(changed.state().buffer.get()); }

  /// As an array, with the dtype that it has on its own.
  Array as_array(const Array& number);
  /// Whether `as_array` can do that.
  bool fits_a_dtype(const Array& number);
  /// The integer, but no further out than `dtype` reaches, upward or downward.
  Array limited(const Array& number, DType dtype, bool upward);

  /// Nothing for an array, or a number whose range is not known.
  std::optional<Range> range_of(const Input& input);
  /// Keeps the trace from serving arguments that would put the number outside its present range.
  void rely_on_range(const Input& input);

  /// Traces `side` knowing that the `condition`, if that is a number, is as `holds` says.
  void assuming(const Array& condition, bool holds, const std::function<void()>& side);

  /// Whether it has looked at a number of the enclosing function.
  bool has_captures() const { return !captured_.empty(); }
  Ranges finish() &&;

 private:
  struct Number {
    Input value;  ///< A literal or a traced array. Of an integer, the low 64 bits.
    Ranges::Id range;
    /// For an integer that may not fit in int64: its value as float64.
    std::optional<Input> rounded = {};

    bool is_whole() const;
  };

  const Number* known(const void* buffer);
  std::optional<Number> find(const Input& input);
  Array enter(const Number& number);
  Number literal(const Scalar& value);
  Ranges::Id formula(Arithmetic arithmetic, Ranges::Id a, Ranges::Id b);
  bool fits(const Number& number, DType dtype);
  Input as_float(const Number& number);

  Number on_floats(const Operation& ufunc, Arithmetic arithmetic, const Number& a, const Number& b);
  Number on_integers(const Operation& ufunc, Arithmetic arithmetic, const Number& a,
                     const Number& b);
  Array low_bits(const Operation& ufunc, Arithmetic arithmetic, const Number& a, const Number& b);
  Array rounded(const Operation& ufunc, Arithmetic arithmetic, const Number& a, const Number& b,
                const Number& result);
  void make_comparable(const Operation& ufunc, const Number& number, Input& own, Input& other);
  [[noreturn]] void refuse_large(const Operation& ufunc) const;

  std::string function_;  ///< For messages.
  Numbers* enclosing_;
  std::vector<Ranges::Id> captured_;  ///< Among the ranges of `enclosing_`.
  Ranges ranges_;
  std::map<const void*, Number> known_;  ///< By the buffer of the traced array.
};

}  // namespace corewise::detail::function
