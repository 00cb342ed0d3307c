#pragma once

// What the solvers share.

#include <corewise/optimize.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "transform/custom_rule.hpp"
#include "transform/forward.hpp"

namespace corewise::detail::solvers {

using optimize::Argument;
using Span = std::span<const Array>;
using transform::Purpose;

/// Runs a function of one item on stacks, as one kernel. It gets the cores of `operands`.
Arrays on_stacks(const std::string& name, const std::vector<Argument>& operands,
                 const TracedBody& body);

/// As a vector of the dtype that it and the floats among the arguments promote to.
Array as_start(const std::string& name, const Array& x0, const std::vector<Argument>& args);

/// A vector function of the unknowns and of data. Whatever it closed over is among the data, so
/// that a rule can differentiate for that too, and use the function after its caller has returned.
class Problem {
 public:
  /// Traces the function, and sets `data` to what it takes after x.
  Problem(const std::string& name, const optimize::Residuals& function, const Array& x,
          Arrays& data);

  std::int64_t equations() const { return trace_->results[0].layout.core_shape[0]; }
  Array value(const Array& x, Span data, Purpose purpose = Purpose::again) const;
  /// The value, and the transpose of the Jacobian.
  std::pair<Array, Array> linearized(const Array& x, Span data,
                                     Purpose purpose = Purpose::again) const;
  /// `weights` times the Jacobian.
  Array pulled(const Array& x, Span data, const Array& weights) const;

  /// The tangent of an x that keeps the function at zero, for those of the data, which may be
  /// undefined. Where `is_held`, x has the tangent `held` instead.
  Array tangent_of_root(const Array& x, Span data, Span tangents, const Array& is_held = {},
                        const Array& held = {}) const;

 private:
  std::shared_ptr<const transform::Trace> trace_;
};

/// A tolerance that the dtype can meet.
double reachable(const std::string& name, double tolerance, DType dtype);

inline Array norm_of(const Array& x) { return sqrt(vecdot(x, x)); }

/// An item that has not converged has no derivative.
inline Array unless_failed(const Array& tangent, const Array& success) {
  return tangent * where(success, 1, nan, {.dtype = tangent.dtype()});
}

}  // namespace corewise::detail::solvers
