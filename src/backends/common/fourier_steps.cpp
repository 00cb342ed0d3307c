#include "backends/common/fourier_steps.hpp"

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "algorithm/fourier/passes.hpp"
#include "api/compose.hpp"

namespace corewise::detail {
namespace {

/// x times root number i j of n, or its conjugate for the inverse. The first three broadcast.
template <class T>
Array times_roots_in(const Array& x, const Array& i, const Array& j, std::int64_t n, bool inverse) {
  static const auto& multiply_by_root = *new auto(gufunc(
      "(),(),(),(),(),(c),(f)->()",
      [](const Array& value, const Array& a, const Array& b, const Array& order, const Array& shift,
         const Array& coarse, const Array& fine) {
        const Array k = (a.astype(uint64) * b.astype(uint64) % order.astype(uint64)).astype(int64);
        const Array root = take(coarse, k >> shift, {}, IndexMode::clip);
        return value * (root + (root * take(fine, k & (fine.size() - 1), {}, IndexMode::clip)));
      },
      {.name = "fft"}));
  algorithm::RootTables<T> roots(n);
  for (auto* const table : {&roots.coarse, &roots.fine}) {
    for (std::complex<T>& root : *table) root = inverse ? std::conj(root) : root;
  }
  const Namespace beside = backend(x.device());
  return multiply_by_root(x, i, j, beside.full({}, n), beside.full({}, roots.shift),
                          beside.array(roots.coarse), beside.array(roots.fine));
}

class Steps {
 public:
  Steps(const Array& like, bool inverse)
      : beside_(backend(like.device())),
        dtype_(promote_types(like.dtype(), complex64)),
        inverse_(inverse) {}

  /// The unscaled transform along the last axis.
  Array operator()(const Array& x) const {
    const std::int64_t n = x.shape(-1);
    if (algorithm::largest_radix_of(n) > algorithm::largest_radix) return by_convolution(x);
    std::int64_t rows = 1;
    for (std::int64_t factor = 2; factor * factor <= n; ++factor)
      rows = n % factor == 0 ? factor : rows;
    if (rows > 1) return in_four_steps(x, rows);
    const Array k = beside_.arange(n);
    return matmul(x, times_roots(one(), expand_dims(k, -1), k, n));
  }

 private:
  Array one() const { return beside_.ones({}, dtype_); }

  Array times_roots(const Array& x, const Array& i, const Array& j, std::int64_t n) const {
    return dtype_ == complex64 ? times_roots_in<float>(x, i, j, n, inverse_)
                               : times_roots_in<double>(x, i, j, n, inverse_);
  }

  Array shorter(const Array& x, std::int64_t axis) const {
    return inverse_ ? fft::ifft(x, {.axis = axis, .norm = fft::Norm::forward})
                    : fft::fft(x, {.axis = axis});
  }

  /// As in native's four_step.hpp.
  Array in_four_steps(const Array& x, std::int64_t rows) const {
    const std::int64_t n = x.shape(-1);
    const std::size_t last = x.shape().size() - 1;
    Array terms = shorter(x.reshape(splice(x.shape(), last, 1, {rows, n / rows})), -2);
    terms = times_roots(terms, expand_dims(beside_.arange(rows), -1), beside_.arange(n / rows), n);
    terms = shorter(terms, -1);
    return terms.mT().reshape(x.shape());
  }

  /// As in native's bluestein.hpp.
  Array by_convolution(const Array& x) const {
    const std::int64_t n = x.shape(-1);
    if (n > UINT32_MAX)  // Its square must fit in 64 bits.
      fail<ValueError>("fft", "a length of 2^32 or more must have no factor above 127, got ", n);
    const std::int64_t padded = algorithm::convolution_length(n);
    const Array k = beside_.arange(n);
    const Array chirp = times_roots(one(), k, k, 2 * n);
    const Array gap = beside_.zeros(padded - (2 * n) + 1, dtype_);
    const Array spectrum = fft::fft(conj(concat({chirp, gap, flip(chirp[Slice{1}])})));
    const Array convolved = fft::ifft(fft::fft(x * chirp, {.n = padded}) *= spectrum);
    return convolved[{ellipsis, Slice{0, n}}] * chirp;
  }

  Namespace beside_;
  DType dtype_;
  bool inverse_;
};

}  // namespace

Array with_real_ends(const Array& half_spectrum, std::int64_t n) {
  const Array k = backend(half_spectrum.device()).arange(half_spectrum.shape(-1));
  return where((k == 0) | (2 * k == n), real(half_spectrum), half_spectrum, {.order = Order::C});
}

void transform_in_steps(const Array& in, const Array& out, Variant variant) {
  const std::int64_t n = std::max(in.shape(-1), out.shape(-1));
  const bool gives_reals = !is_complex(out.dtype());
  const Array whole =
      gives_reals
          ? concat({with_real_ends(in, n), conj(flip(in[{ellipsis, Slice{1, (n + 1) / 2}}], -1))},
                   -1)
          : in;
  const Array terms = Steps(in, variant.inverse)(whole);
  multiply(gives_reals ? real(terms) : terms[{ellipsis, Slice{0, out.shape(-1)}}],
           algorithm::scale_of(variant.scaling, n), {.out = out});
}

}  // namespace corewise::detail
