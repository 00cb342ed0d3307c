#pragma once

#include <cstdint>

#include "transform/values.hpp"

namespace corewise::detail::transform {

/// The sums so far, for each value of a trace.
class Cotangents {
 public:
  Cotangents(const Trace& trace, std::int64_t directions)
      : trace_(trace), directions_(directions), sums_(trace.values.size()) {}

  Array& operator[](VariableId value) { return sums_[value]; }
  /// With zeros in place of an undefined one.
  Array dense(VariableId value) const;
  /// Makes the sum one that may be changed, and gives a place's part of it, in the shape of `like`.
  Array open(VariableId value, const Place& place, const Dims& loop, const Dims& like);

  void add(VariableId value, const Array& term);
  /// The transpose of a view. Along an axis that it broadcasts, the term may be summed already.
  void add(VariableId value, const Place& place, const Dims& loop, Array term);

 private:
  const Trace& trace_;
  std::int64_t directions_;
  Arrays sums_;
};

}  // namespace corewise::detail::transform
