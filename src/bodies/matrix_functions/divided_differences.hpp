#pragma once

// The divided differences of a function at the eigenvalues of a matrix, which give the derivatives
// of that function of the matrix (Daleckii and Krein, 1965).
//
// The quotient of differences loses its digits as two eigenvalues meet, and an estimate from the
// function's derivatives gains them. No fixed gap suits every function. So the estimate is taken
// wherever it explains the difference to within that one's rounding.

#include <corewise/array.hpp>
#include <functional>

namespace corewise::detail::bodies {

class DividedDifferences {
 public:
  /// `f` is elementwise, and `w` a vector.
  DividedDifferences(const std::function<Array(const Array&)>& f, const Array& w);

  /// Entry (i, j) is f[wᵢ, wⱼ].
  const Array& first() const { return first_; }
  /// Entry (i, j) is f[wᵢ, wₖ, wⱼ], for a traced k. `w` must ascend.
  Array second(const Array& k) const;

 private:
  Array w_;
  Array curvatures_;
  Array first_;
  Array noise_;  ///< A bound on the rounding in `first_`.
};

}  // namespace corewise::detail::bodies
