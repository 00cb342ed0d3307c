#pragma once

// The Schur form A = Z T Zᴴ: a permutation, reflections to Hessenberg form, and QR iteration.
// The columns of Z are held in the rows of `z`, so that every inner loop runs along one.

#include "algorithm/schur/balance.hpp"
#include "algorithm/schur/francis.hpp"

namespace corewise::detail::algorithm {

template <class E, class Lanes>
void reduce_to_hessenberg(Lanes& lanes, auto n, const auto& a, bool vectors, const auto& z) {
  lanes.loop(0, n - 2, [&](auto j) {
    const Column v{a, j, j + 1, n};
    const E tau = reduce_column<E>(lanes, v);
    reflect<E>(lanes, v, conjugate(tau), a, j + 1, n);
    // From the right, it is the reflection of the transpose by the conjugate vector.
    if (is_complex<E>) lanes.for_each(j + 2, n, [&](auto i) { v(i) = conjugate(v(i)); });
    reflect<E>(lanes, v, tau, transposed(a), lanes.index(0), n);
    if (vectors) reflect<E>(lanes, v, tau, z, lanes.index(0), n);
    lanes.for_each(j + 2, n, [&](auto i) { v(i) = E{typename Lanes::Real(0)}; });
  });
}

/// What became of a matrix on its way to blocks on the diagonal.
template <class Lanes>
struct Reduction {
  using Real = typename Lanes::Real;

  /// At the matrix's own scale. Adding 0 undoes what idle lanes did to the sign of a zero.
  template <class E>
  E restored(const E& x) const {
    return (x * balanced_scale * scale) + E{Real(0)};
  }

  typename Lanes::Mask failed{false};
  Real scale{1};
  Real balanced_scale{1};
};

/// Reads the first operand into `h`, and leaves blocks of order 1 and 2 on its diagonal. With
/// `balances` Z is not unitary. Out of line, since two routines call it.
template <class E, class Lanes>
[[gnu::noinline, gnu::flatten]] Reduction<Lanes> reduce_to_blocks(Lanes& lanes, auto n, auto h,
                                                                  bool vectors, auto z,
                                                                  bool balances) {
  Reduction<Lanes> reduction;
  const auto whole = [&](auto /*row*/) { return n; };
  const auto keys = lanes.template vector<typename Lanes::Real>(n);
  lanes.load(0, h);
  if (vectors) set_identity<E>(lanes, n, n, z);
  reduction.scale = power_of_two(scale_to_one<E>(lanes, n, whole, h, reduction.failed));
  isolate_eigenvalues(lanes, n, h, keys, vectors, z);
  if (balances) {
    typename Lanes::Mask unused(false);
    equilibrate(lanes, n, h, keys, vectors, z);
    reduction.balanced_scale = power_of_two(scale_to_one<E>(lanes, n, whole, h, unused));
  }
  reduce_to_hessenberg<E>(lanes, n, h, vectors, z);
  const FrancisIteration<E, Lanes, decltype(n), decltype(h)> iteration(lanes, n, h, vectors, z);
  reduction.failed = reduction.failed | iteration.run();
  if constexpr (!is_complex<E>) equalize_blocks(lanes, n, h, vectors, z);
  return reduction;
}

/// The matrix itself if it is complex, or else a complex copy, if that is `needed`.
template <class E, class Lanes>
auto as_complex(Lanes& lanes, auto n, const auto& a, bool needed = true) {
  if constexpr (is_complex<E>) {
    return a;
  } else {
    const auto copy = lanes.template matrix<Complex<E>>(n, n);
    if (needed)
      lanes.for_each(0, n,
                     [&](auto i) { lanes.loop(0, n, [&](auto j) { copy(i, j) = {a(i, j)}; }); });
    return copy;
  }
}

/// "schur": a -> (T, Z). A real T keeps a block for each pair of conjugate eigenvalues.
struct Schur {
  template <class E, class Lanes>
  static void run(Lanes& lanes) {
    const auto n = lanes.index(lanes.extent(0, 0));
    const auto h = lanes.template matrix<E>(n, n);
    const auto z = lanes.template matrix<E>(n, n);
    const Reduction<Lanes> reduction = reduce_to_blocks<E>(lanes, n, h, true, z, false);
    if (!is_complex<E> && lanes.is_complex(1)) {
      finish<Complex<typename Lanes::Real>>(lanes, n, as_complex<E>(lanes, n, h),
                                            as_complex<E>(lanes, n, z), reduction);
    } else {
      finish<E>(lanes, n, h, z, reduction);
    }
  }

 private:
  template <class E, class Lanes>
  static void finish(Lanes& lanes, auto n, const auto& t, const auto& z,
                     const Reduction<Lanes>& reduction) {
    split_blocks<E>(lanes, n, t, true, z);
    lanes.for_each(0, n, [&](auto i) {
      lanes.loop(0, n, [&](auto j) {
        t(i, j) = reduction.restored(t(i, j));
        z(i, j) = z(i, j) + E{typename Lanes::Real(0)};
      });
    });
    lanes.store(1, t);
    lanes.store(2, z, {.transposed = true});
    lanes.fail(reduction.failed);
  }
};

}  // namespace corewise::detail::algorithm
