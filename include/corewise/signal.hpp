#pragma once

// Filters. The windows make arrays from nothing, and so are in creation.hpp.

#include <corewise/array.hpp>
#include <cstdint>

namespace corewise {

/// Which shifts count: those where two vectors meet at all, as many as the longer has elements, or
/// those where the shorter lies within the longer.
enum class Overlap : std::uint8_t { full, same, valid };

/// Element k is the sum of `a[i] * v[k - i]`.
COREWISE_API Array convolve(const Array& a, const Array& v, Overlap mode = Overlap::full);
/// Element k is the sum of `a[i + k] * conj(v[i])`.
COREWISE_API Array correlate(const Array& a, const Array& v, Overlap mode = Overlap::valid);

/// sin(pi x) / (pi x), and 1 at 0.
COREWISE_API Array sinc(const Array& x);
/// The modified Bessel function of the first kind and order 0.
COREWISE_API Array i0(const Array& x);

}  // namespace corewise
