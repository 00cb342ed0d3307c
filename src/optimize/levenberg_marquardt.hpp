#pragma once

#include <string>
#include <vector>

#include "optimize/problem.hpp"

namespace corewise::detail::solvers {

/// The operands that `Fit` takes first: the start, its bounds, and its scale if there is one.
std::vector<Argument> operands_for(const std::string& name, const Array& start,
                                   const optimize::LeastSquaresOptions& options);

/// The least-squares solution of one item, and the function there.
struct Fit : optimize::Solution {
  /// `cores` are those of `operands_for`, and then the function's arguments.
  Fit(const std::string& name, const optimize::Residuals& function, Span cores,
      const optimize::LeastSquaresOptions& options);

  Array residuals;
  Array columns;  ///< Of the Jacobian, as rows.
  Array gradient;
  Array normal;  ///< JᵀJ, with the weights of the loss.
  Array active_mask;
};

}  // namespace corewise::detail::solvers
