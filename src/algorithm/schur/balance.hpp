#pragma once

// Exact similarities that make a matrix's eigenvalues easier to find, as in LAPACK's gebal. With
// `vectors`, the rows of `z` are the columns of the basis, and change with it.

#include "algorithm/selection_sort.hpp"

namespace corewise::detail::algorithm {

/// The magnitudes in row i and in column i, over the j for which `counts(j)`.
template <class Lanes>
auto sums_of_line(Lanes& lanes, auto n, const auto& a, auto i, const auto& counts) {
  using Real = typename Lanes::Real;
  struct Sums {
    Real row;
    Real column;
  } sums{Real(0), Real(0)};
  lanes.loop(0, n, [&](auto j) {
    const auto is_counted = counts(j);
    sums.row = sums.row + select(is_counted, magnitude(a(i, j)), Real(0));
    sums.column = sums.column + select(is_counted, magnitude(a(j, i)), Real(0));
  });
  return sums;
}

/// Moves down the rows that show an eigenvalue on their own, and up such columns. So any permuted
/// triangle becomes one. Leaves `keys` zero for the indices that are in between.
template <class Lanes>
void isolate_eigenvalues(Lanes& lanes, auto n, const auto& a, const auto& keys, bool vectors,
                         const auto& z) {
  using Real = typename Lanes::Real;
  using Mask = typename Lanes::Mask;
  const Real zero(0);
  lanes.for_each(0, n, [&](auto i) { keys(i) = zero; });
  Real remaining = lanes.real(n);
  Mask has_changed(true);
  const auto look_at = [&](auto i) {
    const auto sums = sums_of_line(lanes, n, a, i, [&](auto j) {
      return (keys(j) == zero) & !(lanes.real(j) == lanes.real(i));
    });
    const Mask moves = (keys(i) == zero) & ((sums.row == zero) | (sums.column == zero));
    keys(i) = select(moves, select(sums.row == zero, remaining, -remaining), keys(i));
    remaining = select(moves, remaining - Real(1), remaining);
    has_changed = has_changed | moves;
  };
  lanes.while_any(
      static_cast<int>(lanes.extent(0, 0)), [&] { return has_changed; },
      [&](const Mask& /*active*/) {
        has_changed = Mask(false);
        lanes.loop_down(0, n, look_at);
      });
  when_any(lanes, remaining < lanes.real(n), [&] {
    sort_ascending(lanes, n, keys, [&](auto i, auto j, const Mask& chosen) {
      lanes.for_each(0, n, [&](auto k) { swap_where(chosen, a(i, k), a(j, k)); });
      lanes.for_each(0, n, [&](auto k) { swap_where(chosen, a(k, i), a(k, j)); });
      if (vectors) lanes.for_each(0, n, [&](auto k) { swap_where(chosen, z(i, k), z(j, k)); });
    });
  });
}

/// Brings each row's norm near its column's, by powers of two. Counting the diagonal in both spares
/// a nearly triangular matrix a scaling that would spoil its eigenvectors.
template <class Lanes>
void equilibrate(Lanes& lanes, auto n, const auto& a, const auto& keys, bool vectors,
                 const auto& z) {
  using Real = typename Lanes::Real;
  using Mask = typename Lanes::Mask;
  constexpr int most_rounds = 100;
  const Real zero(0);
  const auto powers = lanes.template vector<Real>(n);
  lanes.for_each(0, n, [&](auto i) { powers(i) = zero; });
  Mask has_changed(true);
  const auto scale_line = [&](auto i) {
    const auto sums = sums_of_line(lanes, n, a, i, [&](auto j) { return keys(j) == zero; });
    const Real rounder(1.5 / Limits<Lanes>::epsilon());  // Adding it rounds to a whole number.
    const Real most(Limits<Lanes>::max_exponent / 4.0);
    const Real wanted =
        fma(exponent(sums.row) - exponent(sums.column), Real(0.5), rounder) - rounder;
    const Real power = min(max(wanted, -most - powers(i)), most - powers(i));
    const Real total = fma(sums.column, power_of_two(power), sums.row * power_of_two(-power));
    const Mask helps = (keys(i) == zero) & (min(sums.row, sums.column) > zero) &
                       (total < Real(0.95F) * (sums.row + sums.column));
    has_changed = has_changed | helps;
    lanes.if_any(helps, [&] {
      const Real step = select(helps, power, zero);
      const auto diagonal = a(i, i);
      powers(i) = powers(i) + step;
      lanes.for_each(0, n, [&](auto k) { a(k, i) = a(k, i) * power_of_two(step); });
      lanes.for_each(0, n, [&](auto k) { a(i, k) = a(i, k) * power_of_two(-step); });
      if (vectors) lanes.for_each(0, n, [&](auto k) { z(i, k) = z(i, k) * power_of_two(step); });
      a(i, i) = diagonal;
    });
  };
  lanes.while_any(
      most_rounds, [&] { return has_changed; },
      [&](const Mask& /*active*/) {
        has_changed = Mask(false);
        lanes.loop(0, n, scale_line);
      });
}

}  // namespace corewise::detail::algorithm
