#pragma once

#include <corewise/axes.hpp>
#include <corewise/detail/results.hpp>
#include <corewise/gufunc.hpp>

/// Special functions, with SciPy's names and its values at poles and infinities. They compute in
/// float32 or float64, and integers count as float64. docs/special.md has their errors.
namespace corewise::special {

inline const UnaryUfunc erf{"erf"};
inline const UnaryUfunc erfc{"erfc"};
inline const UnaryUfunc erfinv{"erfinv"};
/// The distribution function of the standard normal, its logarithm, and its inverse.
inline const UnaryUfunc ndtr{"ndtr"};
inline const UnaryUfunc log_ndtr{"log_ndtr"};
inline const UnaryUfunc ndtri{"ndtri"};

inline const UnaryUfunc gamma{"gamma"};
inline const UnaryUfunc gammaln{"gammaln"};
inline const UnaryUfunc digamma{"digamma"};
inline const BinaryUfunc betaln{"betaln"};

inline const UnaryUfunc expit{"expit"};
inline const UnaryUfunc logit{"logit"};
inline const UnaryUfunc i0e{"i0e"};
inline const UnaryUfunc i1e{"i1e"};

// The rest take complex numbers too.

inline const BinaryUfunc xlogy{"xlogy"};

struct LogsumexpOptions {
  Axes axis = {};
  /// Weights, which broadcast with the exponents. A term of weight 0 does not count.
  Array b = {};
  bool keepdims = false;
};

/// Makes `logsumexp` give the logarithm of the sum's magnitude, and its sign.
struct ReturnSign {};

struct SignedLogarithm {
  Array logarithm;
  Array sign;
  COREWISE_RESULTS(logarithm, sign)
};

// `Options` are those of a gufunc whose core is the axes, without `axis`, `axes` and `keepdims`.

/// log(sum(b exp(a))), without needless overflow.
COREWISE_API Array logsumexp(const Array& a, const LogsumexpOptions& form = {},
                             const Options& options = {});
COREWISE_API SignedLogarithm logsumexp(const Array& a, const LogsumexpOptions& form, ReturnSign,
                                       const Options& options = {});
/// exp(x) over its sum along the axes, by default all.
COREWISE_API Array softmax(const Array& x, const Axes& axis = {}, const Options& options = {});
COREWISE_API Array log_softmax(const Array& x, const Axes& axis = {}, const Options& options = {});

}  // namespace corewise::special
