#pragma once

// The arithmetic of Fourier transforms in one instruction set.
//
// It works on panels: blocks of working memory that hold one transform in each lane. A panel has a
// row for each element, and a row is some vectors of real parts, each followed by the vector of
// its imaginary parts. Exchanging the parts before and after a transform makes it the inverse.

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "algorithm/fourier/passes.hpp"

namespace corewise::detail::native {

/// Where the reals of one sequence lie: real r is `r / 2 * pair + r % 2 * second` from the first.
struct Spacing {
  std::int64_t pair;
  std::int64_t second;

  std::int64_t operator[](std::int64_t real) const {
    return ((real >> 1) * pair) + ((real & 1) * second);
  }
};

/// Equally spaced sequences in memory, to be put into lanes. Distances count reals.
template <class T>
struct Sequences {
  T* data;
  std::int64_t count;
  std::int64_t step;  ///< From one to the next.
  std::int64_t reals;
  Spacing spacing;
};

/// Rows of memory that will be needed next. Butterflies fetch them a few lines at a time, so that
/// memory does not rest while they compute.
struct Lookahead {
  std::intptr_t next = 0;
  std::intptr_t end_of_row = 0;
  std::int64_t rows = 0;  ///< That are not finished.
  std::int64_t row = 0;   ///< In bytes, as are the rest.
  std::int64_t pitch = 0;
  std::int64_t for_butterfly = 0;
};
using Lookaheads = std::array<Lookahead, 2>;

/// Complex sequences in memory, at the start or the end of a transform.
template <class T>
struct End {
  Sequences<T> sequences;
  bool is_exchanged;  ///< Its parts, in the panel.
  T scale = 1;        ///< Of what is written.
};

/// The middle of a transform in four steps, for one panel of its first half.
template <class T>
struct Turn {
  const T* from;
  std::int64_t rows;
  std::int64_t vectors;  ///< In a row of `from`.
  /// Column j of `from` becomes row j of the panels here, which lie `panel_step` reals apart.
  T* to;
  std::int64_t panels;
  std::int64_t panel_step;
  std::int64_t panel_vectors;
  /// For each vector of rows, the twiddle factors of each column.
  const T* twiddles;
  /// For each vector of rows, a further factor. Null for none.
  const T* factors;
};

template <class T>
struct FourierKernels {
  using Complex = std::complex<T>;

  /// Into the lanes of a panel with so many vectors in a row, spaced there as `slots` says. Lanes
  /// that are left over get zeros.
  void (*load)(const Sequences<T>& from, T* panel, Spacing slots, std::int64_t vectors);
  void (*store)(const Sequences<T>& to, const T* panel, Spacing slots, T scale);
  void (*butterflies)(const algorithm::FourierPass<T>& pass, const T* from, T* to,
                      std::int64_t vectors, Lookaheads& ahead);
  /// A first pass that reads memory, and a last that writes it. They spare a `load` or a `store`,
  /// for the common radices and layouts. For others they return false.
  bool (*first_butterflies)(const algorithm::FourierPass<T>& pass, const End<T>& from, T* to,
                            std::int64_t vectors, Lookaheads& ahead);
  bool (*last_butterflies)(const algorithm::FourierPass<T>& pass, const T* from, const End<T>& to,
                           std::int64_t vectors, Lookaheads& ahead);
  /// Transposes a panel, and multiplies it by twiddle factors.
  void (*turn)(const Turn<T>& turn);
  /// `untangled`, in place, on rows 0 to `half` of a panel, with a twiddle for each k to half / 2.
  /// The inverse leaves the parts exchanged.
  void (*untangle_panel)(T* panel, std::int64_t half, std::int64_t vectors, const Complex* twiddles,
                         bool inverse);
  /// The same, times `scale`, along one sequence, for k from 1. No parts are exchanged.
  void (*untangle)(const Complex* from, Complex* to, std::int64_t half, const Complex* twiddles,
                   bool inverse, T scale);
  /// to = a b scale, with b conjugated if asked. `to` may be `a`.
  void (*multiply)(Complex* to, const Complex* a, const Complex* b, std::int64_t count,
                   bool conjugates, T scale);
};

}  // namespace corewise::detail::native
