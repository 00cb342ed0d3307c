#pragma once

// The distributions that choose among candidates. Each is a ufunc of a key of Philox and of
// parameters in float64, so that its rejections are a loop in one kernel.

#include <corewise/array.hpp>

namespace corewise::detail::bodies {

/// The logarithm of a standard gamma variate, since for a small shape that itself underflows.
/// This one takes float32 too.
Array log_gamma_variates(const Array& keys, const Array& shape);
/// About 0, from -pi to pi.
Array von_mises_variates(const Array& keys, const Array& kappa);
Array wald_variates(const Array& keys, const Array& mean, const Array& scale);

// These give int64.

Array poisson_variates(const Array& keys, const Array& mean);
Array binomial_variates(const Array& keys, const Array& trials, const Array& p);
Array hypergeometric_variates(const Array& keys, const Array& good, const Array& bad,
                              const Array& sample);
Array zipf_variates(const Array& keys, const Array& exponent);

}  // namespace corewise::detail::bodies
