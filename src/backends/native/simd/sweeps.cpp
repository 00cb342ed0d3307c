// Matrices times vectors, small triangles, and searches. Complex numbers stay interleaved, so every
// loop runs over reals.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#include "backends/native/runtime/thread_pool.hpp"
#include "backends/native/simd/dense.hpp"
#include "backends/native/simd/transpose.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

template <class T>
using Reals = Batch<RealOf<T>>;

/// Calls `body(first, load, store)` for each vector of `count` reals; the last may be short.
template <class R>
void for_each_vector(Size count, const auto& body) {
  constexpr Size lanes = Batch<R>::size;
  Size i = 0;
  for (; i + lanes <= count; i += lanes) {
    body(
        i, [](const R* from) { return Batch<R>::load_unaligned(from); },
        [](R* to, Batch<R> x) { x.store_unaligned(to); });
  }
  if (i == count) return;
  const Partial<R> rest(count - i);
  body(
      i, [&](const R* from) { return rest.load(from); },
      [&](R* to, Batch<R> x) { rest.store(to, x); });
}

/// One number, ready to multiply vectors of entries or their conjugates.
template <class T>
struct Multiplier {
  using V = Reals<T>;

  Multiplier() = default;
  explicit Multiplier(T x, bool conjugates = false) : straight(std::real(x)) {
    if constexpr (StdComplex<T>) {
      const V im(x.imag());
      crossed = conjugates ? im : zip_low(negated(im), im);
      if (conjugates) straight = zip_low(straight, negated(straight));
    }
  }

  V add_product(V entries, V sum) const {
    if constexpr (StdComplex<T>) sum = multiply_add(crossed, swap_pairs(entries), sum);
    return multiply_add(straight, entries, sum);
  }

  V straight;
  V crossed;
};

/// Divides by one number. A complex one is first turned onto the real axis.
template <class T>
class Quotients {
 public:
  using V = Reals<T>;

  explicit Quotients(T divisor) : divisor_(std::real(divisor)) {
    if constexpr (StdComplex<T>) {
      turns_ = divisor.imag() != 0;
      const RealOf<T> size = std::max(std::abs(divisor.real()), std::abs(divisor.imag()));
      const T turn = std::conj(divisor) / size / RealOf<T>{2};
      turn_ = Multiplier<T>(turn);
      if (turns_) divisor_ = V((divisor.real() * turn.real()) - (divisor.imag() * turn.imag()));
    }
  }

  V operator()(V x) const {
    if constexpr (StdComplex<T>) {
      if (turns_) x = turn_.add_product(x, V(0));
    }
    return quotient(x, divisor_);
  }

 private:
  V divisor_;
  Multiplier<T> turn_;
  bool turns_ = false;
};

/// A running sum of a(i) x(i).
template <class T>
struct Overlap {
  using V = Reals<T>;

  void add(V a, V x) {
    straight = multiply_add(a, x, straight);
    if constexpr (StdComplex<T>) crossed = multiply_add(a, swap_pairs(x), crossed);
  }

  T total(bool conjugate_a) const {
    if constexpr (StdComplex<T>) {
      const V alternating = zip_low(V(1), V(-1));
      return conjugate_a ? T(sum_of_lanes(straight), sum_of_lanes(crossed * alternating))
                         : T(sum_of_lanes(straight * alternating), sum_of_lanes(crossed));
    } else {
      return sum_of_lanes(straight);
    }
  }

  V straight = V(0);
  V crossed = V(0);
};

/// One pass over `Columns` contiguous columns of a. With `Adds`, y += a factors; with `Dots`, it
/// returns aᵀ x, or with both aᴴ x.
template <class T, int Columns, bool Adds, bool Dots>
COREWISE_KERNEL std::array<T, Columns> sweep(const Matrix<T>& a, const T* factors, T* y,
                                             const T* x) {
  std::array<Multiplier<T>, Columns> multipliers;
  std::array<Overlap<T>, Columns> overlaps;
  std::array<const RealOf<T>*, Columns> columns;
  unroll<Columns>([&](int j) {
    columns[j] = reals_of(a.data + (j * a.column_step));
    if constexpr (Adds) multipliers[j] = Multiplier<T>(factors[j], a.conjugated);
  });
  for_each_vector<RealOf<T>>(a.rows * parts_in<T>,
                             [&](Size i, const auto& load, [[maybe_unused]] const auto& store) {
                               Reals<T> sum;
                               Reals<T> other;
                               if constexpr (Adds) sum = load(reals_of(y) + i);
                               if constexpr (Dots) other = load(reals_of(x) + i);
                               unroll<Columns>([&](int j) {
                                 const Reals<T> entries = load(columns[j] + i);
                                 if constexpr (Adds) sum = multipliers[j].add_product(entries, sum);
                                 if constexpr (Dots) overlaps[j].add(entries, other);
                               });
                               if constexpr (Adds) store(reals_of(y) + i, sum);
                             });
  std::array<T, Columns> totals{};
  if constexpr (Dots)
    unroll<Columns>([&](int j) { totals[j] = overlaps[j].total(Adds || a.conjugated); });
  return totals;
}

/// Calls `body(first, count)` with a constant count, mostly 4.
void in_groups(Size size, const auto& body) {
  Size j = 0;
  for (; j + 4 <= size; j += 4) body(j, std::integral_constant<int, 4>{});
  for (; j < size; ++j) body(j, std::integral_constant<int, 1>{});
}

template <class T>
T entry_of(const Matrix<T>& a, Size i, Size j = 0) {
  return a.conjugated ? blocked::conjugate(a(i, j)) : a(i, j);
}

/// A vector's entries side by side and as they are meant, which may take a copy.
template <class T>
class Contiguous {
 public:
  explicit Contiguous(const Matrix<T>& x) : data_(x.data) {
    if ((x.row_step == 1 || x.rows == 1) && !x.conjugated) return;
    copy_.acquire(x.rows * Size{sizeof(T)});
    data_ = copy_.as<T>();
    Products<T>::copy(blocked::vector_at(data_, x.rows), x);
  }

  T* data() const { return data_; }

 private:
  T* data_;
  Scratch copy_;
};

/// `task(first, count)` on the rows of a matrix of so many entries, with threads if that pays.
void share_rows(Size rows, Size entries, const auto& task) {
  const Size threads = entries < 1 << 16 ? 1 : available_threads();
  if (entries >= 1 << 20) checkpoint();
  if (threads == 1) return task(0, rows);
  const Size piece = (rows + (16 * threads) - 1) / (16 * threads) * 16;
  parallel_for((rows + piece - 1) / piece,
               [&](Size i) { task(i * piece, std::min(piece, rows - (i * piece))); });
}

/// Columns `begin` to `end` of the lower triangle, and their mirror images, times x.
template <class T>
void add_hermitian_columns(T* y, const Matrix<T>& a, const T* x, Size begin, Size end) {
  in_groups(end - begin, [&](Size offset, auto count) {
    const Size first = begin + offset;
    const Size below = first + count;
    std::array<T, count> sums = sweep<T, count, true, true>(
        a.block(below, first, a.rows - below, count), x + first, y + below, x + below);
    unroll<count>([&](int j) {
      sums[j] += std::real(a(first + j, first + j)) * x[first + j];
      unroll<count>([&](int i) {
        if (i <= j) return;
        sums[i] += a(first + i, first + j) * x[first + j];
        sums[j] += blocked::conjugate(a(first + i, first + j)) * x[first + i];
      });
    });
    unroll<count>([&](int j) { y[first + j] += sums[j]; });
  });
}

/// Solves in place for `Vectors` vectors of each row of x.
template <class T, int Vectors>
COREWISE_KERNEL void substitute_strip(const Matrix<T>& a, bool upper, bool unit_diagonal,
                                      Reals<T>* x, Size pitch) {
  for (Size step = 0; step < a.rows; ++step) {
    const Size i = upper ? a.rows - 1 - step : step;
    std::array<Reals<T>, Vectors> row;
    unroll<Vectors>([&](int v) { row[v] = x[(i * pitch) + v]; });
    for (Size done = 0; done < step; ++done) {
      const Size k = upper ? a.rows - 1 - done : done;
      const Multiplier<T> factor(-entry_of(a, i, k));
      unroll<Vectors>([&](int v) { row[v] = factor.add_product(x[(k * pitch) + v], row[v]); });
    }
    if (!unit_diagonal) {
      const Quotients<T> over_diagonal(entry_of(a, i, i));
      unroll<Vectors>([&](int v) { row[v] = over_diagonal(row[v]); });
    }
    unroll<Vectors>([&](int v) { x[(i * pitch) + v] = row[v]; });
  }
}

template <class R>
R largest_lane(Batch<R> x) {
  alignas(vector_bytes) std::array<R, Batch<R>::size> each;
  x.store_aligned(each.data());
  return *std::ranges::max_element(each);
}

}  // namespace

template <class T>
void Sweeps<T>::multiply_vector(const Matrix<T>& y, Update update, const Matrix<T>& a,
                                const Matrix<T>& x) {
  const RealOf<T> sign = update == Update::subtract ? -1 : 1;
  const bool has_rows = a.column_step == 1 || a.columns == 1;
  const bool has_columns = a.row_step == 1 || a.rows == 1;
  if (has_rows && (!has_columns || a.rows < a.columns)) {
    const Contiguous<T> other(x);
    share_rows(a.rows, a.rows * a.columns, [&](Size first, Size rows) {
      in_groups(rows, [&](Size offset, auto count) {
        const Size i = first + offset;
        const auto sums =
            sweep<T, count, false, true>(a.from(i).transposed(), nullptr, nullptr, other.data());
        unroll<count>([&](int k) {
          y(i + k) = update == Update::assign ? sums[k] : y(i + k) + (sign * sums[k]);
        });
      });
    });
    return;
  }
  if (update == Update::assign) blocked::fill(y, T{});
  const Contiguous<T> sums(y);
  share_rows(a.rows, a.rows * a.columns, [&](Size first, Size rows) {
    in_groups(a.columns, [&](Size j, auto count) {
      std::array<T, count> factors;
      unroll<count>([&](int k) { factors[k] = sign * entry_of(x, j + k); });
      sweep<T, count, true, false>(a.block(first, j, rows, count), factors.data(),
                                   sums.data() + first, nullptr);
    });
  });
  if (sums.data() != y.data) Products<T>::copy(y, blocked::vector_at(sums.data(), y.rows));
}

template <class T>
COREWISE_KERNEL void Sweeps<T>::multiply_outer(const Matrix<T>& c, Update update,
                                               const Matrix<T>& x, const Matrix<T>& y) {
  const Contiguous<T> column(x);
  for (Size j = 0; j < c.columns; ++j) {
    const T factor = update == Update::subtract ? -entry_of(y, 0, j) : entry_of(y, 0, j);
    sweep<T, 1, true, false>(blocked::vector_at(column.data(), x.rows), &factor, &c(0, j), nullptr);
  }
}

template <class T>
void Sweeps<T>::multiply_hermitian(T* y, const Matrix<T>& a, const T* x) {
  const Size n = a.rows;
  std::fill_n(y, n, T{});
  // Pieces of equal area, each with its own sum. How many must not depend on the threads.
  const Size pieces = n < 360 ? 1 : (n < 2000 ? 4 : 16);
  if (pieces == 1) return add_hermitian_columns(y, a, x, 0, n);
  checkpoint();
  const Scratch sums(pieces * n * Size{sizeof(T)});
  const auto boundary = [&](Size piece) {
    const double rest =
        std::sqrt(static_cast<double>(pieces - piece) / static_cast<double>(pieces));
    return n - static_cast<Size>(rest * static_cast<double>(n));
  };
  parallel_for(pieces, [&](Size piece) {
    std::fill_n(sums.as<T>() + (piece * n), n, T{});
    add_hermitian_columns(sums.as<T>() + (piece * n), a, x, boundary(piece), boundary(piece + 1));
  });
  for (Size piece = 0; piece < pieces; ++piece) {
    for (Size i = 0; i < n; ++i) y[i] += sums.as<T>()[(piece * n) + i];
  }
}

template <class T>
void Sweeps<T>::substitute(const Matrix<T>& a, Part triangle, bool unit_diagonal,
                           const Matrix<T>& b) {
  constexpr Size vectors = 4;
  constexpr Size in_vector = vector_bytes / sizeof(T);
  std::array<Reals<T>, blocked::largest_substitution * vectors> strip;
  for (Size j = 0; j < b.columns; j += vectors * in_vector) {
    const Size width = std::min(vectors * in_vector, b.columns - j);
    const Matrix<T> rows{reinterpret_cast<T*>(strip.data()), b.rows, width, vectors * in_vector, 1};
    if (width < vectors * in_vector) std::fill_n(strip.begin(), b.rows * vectors, Reals<T>(0));
    Products<T>::copy(rows, b.from(0, j));
    const auto solve =
        width <= in_vector
            ? substitute_strip<T, 1>
            : (width <= 2 * in_vector ? substitute_strip<T, 2> : substitute_strip<T, vectors>);
    solve(a, triangle == Part::upper, unit_diagonal, strip.data(), vectors);
    Products<T>::copy(b.block(0, j, b.rows, width), rows);
  }
}

template <class T>
COREWISE_KERNEL void Sweeps<T>::divide(T* x, Size count, T divisor) {
  const Quotients<T> over(divisor);
  for_each_vector<RealOf<T>>(count * parts_in<T>, [&](Size i, const auto& load, const auto& store) {
    store(reals_of(x) + i, over(load(reals_of(x) + i)));
  });
}

template <class T>
COREWISE_KERNEL RealOf<T> Sweeps<T>::largest_part(const T* x, Size count) {
  Reals<T> largest(0);
  Reals<T> zero(0);  // Becomes NaN on meeting NaN or infinity.
  for_each_vector<RealOf<T>>(count * parts_in<T>, [&](Size i, const auto& load, const auto&) {
    const Reals<T> parts = load(reals_of(x) + i);
    largest = xsimd::max(largest, xsimd::abs(parts));
    zero = multiply_add(parts, Reals<T>(0), zero);
  });
  return largest_lane(largest) + sum_of_lanes(zero);
}

template <class T>
COREWISE_KERNEL Size Sweeps<T>::find_pivot(const T* x, Size count) {
  using R = RealOf<T>;
  const auto magnitudes = [](Reals<T> parts) {
    parts = xsimd::abs(parts);
    return StdComplex<T> ? parts + swap_pairs(parts) : parts;
  };
  Reals<T> largest(0);
  for_each_vector<R>(count * parts_in<T>, [&](Size i, const auto& load, const auto&) {
    const Reals<T> sizes = magnitudes(load(reals_of(x) + i));
    largest = xsimd::select(largest < sizes, sizes, largest);
  });
  const R best = largest_lane(largest);
  constexpr Size in_vector = vector_bytes / sizeof(T);
  Size i = 0;
  while (i + in_vector <= count &&
         !xsimd::any(magnitudes(Reals<T>::load_unaligned(reals_of(x + i))) == Reals<T>(best))) {
    i += in_vector;
  }
  while (i < count && blocked::magnitude(x[i]) != best) ++i;
  return i < count ? i : 0;
}

template struct Sweeps<float>;
template struct Sweeps<double>;
template struct Sweeps<std::complex<float>>;
template struct Sweeps<std::complex<double>>;

}  // namespace corewise::detail::native::COREWISE_ISA
