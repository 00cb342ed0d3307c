#pragma once

// A polynomial is the vector of its coefficients, from the highest power down.

#include <corewise/array.hpp>
#include <corewise/detail/results.hpp>
#include <cstdint>
#include <optional>

namespace corewise {

/// Its value at each `x`, by Horner's rule.
COREWISE_API Array polyval(const Array& p, const Input& x);

/// A column for each power of a vector below `count`, by default its length.
COREWISE_API Array vander(const Array& x, std::optional<std::int64_t> count = {},
                          bool increasing = false);

struct PolyfitOptions {
  /// As for `lstsq`. By default the number of points times the epsilon.
  std::optional<double> rcond = {};
  /// Each point's residual is multiplied by its weight.
  Array weights = {};
  bool covariance = false;
};

struct PolyfitResult {
  Array coefficients;
  Array residuals;  ///< This and the next two are those of `lstsq`, with columns scaled to norm 1.
  Array rank;
  Array singular_values;
  Array covariance;  ///< If asked for: that of the coefficients, for errors of variance 1.
  COREWISE_RESULTS(coefficients, residuals, rank, singular_values, covariance)
};

/// The least-squares polynomial through the points. `y` may have a column for each of several.
COREWISE_API PolyfitResult polyfit(const Array& x, const Array& y, std::int64_t degree,
                                   const PolyfitOptions& options = {});

/// The monic polynomial with those roots, or the characteristic one of a matrix. It is real if the
/// roots are known to come in conjugate pairs.
COREWISE_API Array poly(const Array& roots);
/// Real if the coefficients and all the roots are.
COREWISE_API Array roots(const Array& p);

COREWISE_API Array polyadd(const Array& a, const Array& b);
COREWISE_API Array polysub(const Array& a, const Array& b);
COREWISE_API Array polymul(const Array& a, const Array& b);

struct PolydivResult {
  Array quotient;
  Array remainder;
  COREWISE_RESULTS(quotient, remainder)
};

COREWISE_API PolydivResult polydiv(const Array& a, const Array& b);

/// The derivative of that order.
COREWISE_API Array polyder(const Array& p, std::int64_t order = 1);
/// An antiderivative, with one constant for each integration or for all. By default they are 0.
COREWISE_API Array polyint(const Array& p, std::int64_t order = 1, const Array& constants = {});

}  // namespace corewise
