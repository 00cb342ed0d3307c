#pragma once

// A stack of contiguous transforms, one at a time.

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/native/fourier/panels.hpp"
#include "backends/native/fourier/problem.hpp"

namespace corewise::detail::native {

/// `Method` is FourStep or Bluestein.
template <class T, template <class> class Method>
class TransformsByItem {
 public:
  explicit TransformsByItem(FourierProblem problem)
      : problem_(problem),
        transform_(problem.complex_length()),
        twiddles_(problem.untangling_twiddles<T>()) {}

  void operator()(const Run& run) const {
    const auto scale = static_cast<T>(algorithm::scale_of(run.variant.scaling, problem_.n));
    const bool inverse = run.variant.inverse;
    for (std::int64_t i = 0; i < run.count; ++i) {
      const auto next = [&](std::size_t operand) {
        return lookahead_for(sequences_of<T>(run.operands[operand], i + 1, i + 1 < run.count));
      };
      const Item item{.from = sequences_of<T>(run.operands[0], i, 1).data,
                      .to = sequences_of<T>(run.operands[1], i, 1).data,
                      .scale = scale,
                      .ahead = {next(0), next(1)}};
      if (!problem_.is_real) {
        transform_(pairs(item.from), pairs(item.to), inverse, scale, item.ahead);
      } else if (problem_.is_halved()) {
        inverse ? to_halved_reals(item) : from_halved_reals(item);
      } else {
        inverse ? to_odd_reals(item) : from_odd_reals(item);
      }
    }
  }

 private:
  using Complex = std::complex<T>;

  struct Item {
    T* from;
    T* to;
    T scale;
    Lookaheads ahead;
  };

  static Complex* pairs(T* reals) { return reinterpret_cast<Complex*>(reals); }

  void from_halved_reals(const Item& item) const {
    const std::int64_t half = problem_.n / 2;
    Complex* const to = pairs(item.to);
    transform_(pairs(item.from), to, false, item.scale, item.ahead);
    kernels_.untangle(to, to, half, twiddles_.data(), false, 0.5);
    to[half] = to[0].real() - to[0].imag();
    to[0] = to[0].real() + to[0].imag();
  }

  void to_halved_reals(const Item& item) const {
    const std::int64_t half = problem_.n / 2;
    const Complex* const from = pairs(item.from);
    Complex* const to = pairs(item.to);
    to[0] = {from[0].real() + from[half].real(), from[0].real() - from[half].real()};
    kernels_.untangle(from, to, half, twiddles_.data(), true, 1);
    transform_(to, to, true, item.scale, item.ahead);
  }

  void from_odd_reals(const Item& item) const {
    const Scratch room(problem_.n * std::int64_t{sizeof(Complex)});
    auto* const x = room.as<Complex>();
    std::copy_n(item.from, problem_.n, x);
    transform_(x, x, false, item.scale, item.ahead);
    x[0].imag(0);
    std::copy_n(x, (problem_.n / 2) + 1, pairs(item.to));
  }

  void to_odd_reals(const Item& item) const {
    const std::int64_t n = problem_.n;
    const Scratch room(n * std::int64_t{sizeof(Complex)});
    auto* const x = room.as<Complex>();
    x[0] = item.from[0];
    for (std::int64_t k = 1; 2 * k < n; ++k) x[n - k] = std::conj(x[k] = pairs(item.from)[k]);
    transform_(x, x, true, item.scale, item.ahead);
    for (std::int64_t k = 0; k < n; ++k) item.to[k] = x[k].real();
  }

  const FourierKernels<T>& kernels_ = fourier_kernels<T>();
  FourierProblem problem_;
  Method<T> transform_;
  std::vector<Complex> twiddles_;
};

}  // namespace corewise::detail::native
