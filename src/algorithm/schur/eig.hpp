#pragma once

// The eigenvalues and eigenvectors of a general matrix, from its complex Schur form.

#include "algorithm/schur/schur.hpp"

namespace corewise::detail::algorithm {

/// "eig": a -> (eigenvalues, eigenvectors), and with one output "eigvals".
struct Eig {
  template <class E, class Lanes>
  static void run(Lanes& lanes) {
    using Real = typename Lanes::Real;
    using C = Complex<Real>;
    const bool vectors = lanes.operands() == 3;
    const auto n = lanes.index(lanes.extent(0, 0));
    const auto h = lanes.template matrix<E>(n, n);
    const auto z = lanes.template matrix<E>(n, n);
    const auto values = lanes.template vector<C>(n);
    const Reduction<Lanes> reduction = reduce_to_blocks<E>(lanes, n, h, vectors, z, true);
    const auto t = as_complex<E>(lanes, n, h);
    const auto v = as_complex<E>(lanes, n, z, vectors);
    split_blocks<C>(lanes, n, t, vectors, v);
    lanes.for_each(0, n, [&](auto i) { values(i) = t(i, i); });
    if (vectors) {
      find_vectors(lanes, n, t, values, v);
      lanes.for_each(0, n, [&](auto j) {
        const auto is_real = is_complex<E> ? typename Lanes::Mask(false) : values(j).im == Real(0);
        normalize(lanes, n, v, j, is_real);
      });
      // The second of two conjugates follows the first.
      lanes.for_each(0, is_complex<E> ? lanes.index(0) : n, [&](auto k) {
        lanes.loop(1, n, [&](auto j) {
          v(j, k) = select(values(j).im < Real(0), conjugate(v(j - 1, k)), v(j, k));
        });
      });
    }
    lanes.for_each(0, n, [&](auto i) { values(i) = reduction.restored(values(i)); });
    lanes.store(1, values);
    if (vectors) lanes.store(2, v, {.transposed = true});
    lanes.fail(reduction.failed);
  }

 private:
  /// Changes the rows of `v` from the Schur vectors to eigenvectors of any length. Row j of t takes
  /// the triangle's eigenvector j, up to the diagonal.
  template <class Lanes>
  static void find_vectors(Lanes& lanes, auto n, const auto& t, const auto& values, const auto& v) {
    using Real = typename Lanes::Real;
    using C = Complex<Real>;
    // Entries stay below this, so that dividing their sum by a negligible gap cannot overflow.
    constexpr typename Lanes::Scalar large = 0x1p20;
    lanes.for_each(0, n, [&](auto j) {
      const Real least_gap =
          max(Real(Limits<Lanes>::epsilon()) * magnitude(values(j)), Real(negligible<Lanes>));
      t(j, j) = C{Real(1)};
      lanes.loop_down(0, j, [&](auto i) {
        C sum{Real(0)};
        lanes.loop(i + 1, j + 1, [&](auto k) { sum = fma(t(i, k), t(j, k), sum); });
        const C difference = values(j) - values(i);
        const C gap = select(magnitude(difference) < least_gap, C{least_gap}, difference);
        const C entry = sum * (conjugate(gap) / add_square(gap, Real(0)));
        t(j, i) = entry;
        const auto is_large = magnitude(entry) > Real(large);
        lanes.if_any(is_large, [&] {
          const Real shrink = select(is_large, power_of_two(-exponent(magnitude(entry))), Real(1));
          lanes.loop(i, j + 1, [&](auto k) { t(j, k) = t(j, k) * shrink; });
        });
      });
    });
    lanes.for_each(0, n, [&](auto column) {
      lanes.loop_down(0, n, [&](auto j) {
        C sum{Real(0)};
        lanes.loop(0, j + 1, [&](auto k) { sum = fma(t(j, k), v(k, column), sum); });
        v(j, column) = sum;
      });
      lanes.pause();
    });
  }

  /// Row j gets the length 1, with its largest entry real and positive.
  template <class Lanes>
  static void normalize(Lanes& lanes, auto n, const auto& v, auto j,
                        const typename Lanes::Mask& is_real) {
    using Real = typename Lanes::Real;
    using C = Complex<Real>;
    const Real zero(0);
    Real size = zero;
    lanes.loop(0, n, [&](auto k) { size = max(size, largest_part(v(j, k))); });
    const Real scale = power_of_two(-safe_exponent<Lanes>(size));
    C largest{zero};
    Real place = zero;
    lanes.loop(0, n, [&](auto k) {
      v(j, k) = v(j, k) * scale;
      const auto is_larger = add_square(v(j, k), zero) > add_square(largest, zero);
      largest = select(is_larger, v(j, k), largest);
      place = select(is_larger, lanes.real(k), place);
    });
    Real squares = zero;
    lanes.loop(0, n, [&](auto k) {
      const C entry = v(j, k) * conjugate(largest);
      v(j, k) = {entry.re, select(is_real | (place == lanes.real(k)), zero, entry.im)};
      squares = add_square(v(j, k), squares);
    });
    const Real length = sqrt(squares);
    lanes.loop(0, n, [&](auto k) { v(j, k) = (v(j, k) / length) + C{zero}; });
  }
};

}  // namespace corewise::detail::algorithm
