#pragma once

// The blocks of order 2 that QR iteration leaves on the diagonal. The rows of `z` are the columns
// of the basis.

#include "algorithm/scaling.hpp"

namespace corewise::detail::algorithm {

/// With a positive imaginary part on the negative axis. It is exact where the real root is.
template <class Real>
Complex<Real> principal_root(const Complex<Real>& z) {
  const auto is_zero = largest_part(z) == Real(0);
  const Real size = select(is_zero, Real(1), largest_part(z));
  const Complex<Real> unit = z / size;
  const Real larger =
      sqrt(size) * sqrt((sqrt(add_square(unit, Real(0))) + abs(unit.re)) * Real(0.5));
  const Real smaller = abs(z.im) / select(is_zero, Real(1), larger + larger);
  const auto is_left = z.re < Real(0);
  const Real im = select(is_left, larger, smaller);
  return {select(is_left, smaller, larger), select(z.im < Real(0), -im, im)};
}

/// The eigenvalues of the block at (i, i), whose last entry is d.
template <class E, class Lanes>
struct EigenvaluePair {
  using Real = typename Lanes::Real;

  EigenvaluePair(const auto& h, auto i)
      : half_gap((h(i, i) - h(i + 1, i + 1)) * Real(0.5)),
        product(h(i, i + 1) * h(i + 1, i)),
        discriminant(fma(half_gap, half_gap, product)) {}

  /// Whether they are conjugates that `E` cannot hold.
  auto are_apart() const {
    return is_complex<E> ? typename Lanes::Mask(false) : real_part(discriminant) < Real(0);
  }

  /// The one that is farther from d, less d. Over the entry below the diagonal it is the slope of
  /// that one's eigenvector.
  E far_offset() const {
    E root = discriminant;
    if constexpr (is_complex<E>) {
      root = principal_root(discriminant);
    } else {
      root = sqrt(abs(discriminant));
    }
    return half_gap + select(real_part(conjugate(root) * half_gap) < Real(0), -root, root);
  }

  /// The other, less d. Conjugates come out exact when the diagonal entries are equal.
  E near_offset(const E& far) const {
    const auto is_centred = magnitude(half_gap) == Real(0);
    return -select(is_centred, far,
                   Divisor<Lanes, E>(select(is_centred, E{Real(1)}, far))(product));
  }

  E half_gap;
  E product;
  E discriminant;
};

/// In the chosen lanes, turns basis vector i to the direction (x, y) within the block, whose
/// diagonal entries then are d plus `first` and `second`.
template <class E, class Lanes>
void rotate_block(Lanes& lanes, auto n, const auto& h, bool vectors, const auto& z, auto i,
                  const typename Lanes::Mask& chosen, const E& x, const E& y, const E& first,
                  const E& second) {
  using Real = typename Lanes::Real;
  const Real length = sqrt(select(chosen, add_square(x, add_square(y, Real(0))), Real(1)));
  const E c = select(chosen, x / length, E{Real(1)});
  const E s = select(chosen, y / length, E{Real(0)});
  const auto turn = [](E& u, E& v, const E& cosine, const E& sine) {
    const E kept = u;
    u = fma(v, sine, kept * cosine);
    v = fnma(kept, conjugate(sine), v * conjugate(cosine));
  };
  // Without d, the other entries are accurate even if they are far smaller than it.
  const E a = h(i, i);
  const E d = h(i + 1, i + 1);
  h(i, i) = a - d;
  h(i + 1, i + 1) = E{Real(0)};
  lanes.for_each(i, n, [&](auto j) { turn(h(i, j), h(i + 1, j), conjugate(c), conjugate(s)); });
  lanes.for_each(0, i + 2, [&](auto j) { turn(h(j, i), h(j, i + 1), c, s); });
  if (vectors) lanes.for_each(0, n, [&](auto j) { turn(z(i, j), z(i + 1, j), c, s); });
  h(i, i) = select(chosen, d + first, a);
  h(i + 1, i + 1) = select(chosen, d + second, d);
}

/// Gives each real block with conjugate eigenvalues equal entries on its diagonal, as LAPACK does.
template <class Lanes>
void equalize_blocks(Lanes& lanes, auto n, const auto& h, bool vectors, const auto& z) {
  using Real = typename Lanes::Real;
  lanes.loop(0, n - 1, [&](auto i) {
    const EigenvaluePair<Real, Lanes> pair(h, i);
    const auto chosen = pair.are_apart() & !(pair.half_gap == Real(0));
    lanes.if_any(chosen, [&] {
      // The rotation's double angle has the tangent (d - a) / (b + c).
      const Real sum = h(i, i + 1) + h(i + 1, i);
      const Real size = select(chosen, max(abs(sum), abs(pair.half_gap)), Real(1));
      const Real along = abs(sum) / size;
      const Real across = pair.half_gap / size * select(sum < Real(0), Real(2), Real(-2));
      rotate_block<Real>(lanes, n, h, vectors, z, i, chosen,
                         along + sqrt(fma(along, along, across * across)), across, pair.half_gap,
                         pair.half_gap);
    });
  });
}

/// Makes each block triangular whose eigenvalues `E` can hold.
template <class E, class Lanes>
void split_blocks(Lanes& lanes, auto n, const auto& h, bool vectors, const auto& z) {
  using Real = typename Lanes::Real;
  lanes.loop(0, n - 1, [&](auto i) {
    const E below = h(i + 1, i);
    const auto is_block = magnitude(below) > Real(negligible<Lanes>);
    const EigenvaluePair<E, Lanes> pair(h, i);
    const auto chosen = is_block & !pair.are_apart();
    lanes.if_any(chosen, [&] {
      const E far = pair.far_offset();
      rotate_block<E>(lanes, n, h, vectors, z, i, chosen, far, below, far, pair.near_offset(far));
    });
    h(i + 1, i) = select(is_block & pair.are_apart(), below, E{Real(0)});
  });
}

}  // namespace corewise::detail::algorithm
