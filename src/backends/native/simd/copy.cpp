// Copying matrices, which for a change of layout is transposing them in registers.

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>

#include "backends/native/simd/dense.hpp"
#include "backends/native/simd/transpose.hpp"

namespace corewise::detail::native::COREWISE_ISA {

template <class T>
[[gnu::noinline]] COREWISE_KERNEL void copy_into_lanes(T* to, Size pitch, const T* from,
                                                       Size lane_step, Size depth_step, Size lanes,
                                                       Size depth) {
  constexpr Size width = Batch<T>::size;
  if (lane_step == 1 && lanes > 1) {
    const Size whole = (lanes - 1) / width * width;
    const Partial<T> last(lanes - whole);
    for (Size p = 0; p < depth; ++p, to += pitch, from += depth_step) {
      for (Size i = 0; i < whole; i += width)
        Batch<T>::load_unaligned(from + i).store_unaligned(to + i);
      last.store(to + whole, last.load(from + whole));
    }
    return;
  }
  const Size in_quads = depth_step == 1 && lanes > 2 ? depth / quad_size<T> * quad_size<T> : 0;
  for (Size first = 0; first < lanes && in_quads != 0; first += width) {
    const Size count = std::min(width, lanes - first);
    const Partial<T> part(count);
    std::array<std::byte*, width> starts;
    unroll<width>([&](int lane) {
      const T* start = from + ((first + (lane < count ? lane : count - 1)) * lane_step);
      starts[lane] = reinterpret_cast<std::byte*>(const_cast<T*>(start));
    });
    for (Size p = 0; p < in_quads; p += quad_size<T>) {
      const Quad<T> values = read_quad<T>([&](int lane) { return starts[lane] + (p * sizeof(T)); });
      unroll<quad_size<T>>([&](int i) { part.store(to + ((p + i) * pitch) + first, values[i]); });
    }
  }
  for (Size p = in_quads; p < depth; ++p) {
    for (Size i = 0; i < lanes; ++i) to[(p * pitch) + i] = from[(i * lane_step) + (p * depth_step)];
  }
}

template void copy_into_lanes(float*, Size, const float*, Size, Size, Size, Size);
template void copy_into_lanes(double*, Size, const double*, Size, Size, Size, Size);

template <class T>
void Products<T>::copy(const Matrix<T>& to, const Matrix<T>& from) {
  if (to.empty()) return;
  if (to.rows > 1 && (to.columns == 1 || (to.row_step == 1 && to.column_step != 1))) {
    copy(to.transposed(), from.transposed());
    return;
  }
  const bool contiguous = to.columns == 1 || to.column_step == 1;
  if (contiguous && from.column_step == 1 && !from.conjugated) {
    copy_into_lanes(reals_of(to.data), to.row_step * parts_in<T>, reals_of(from.data), 1,
                    from.row_step * parts_in<T>, to.columns * parts_in<T>, to.rows);
    return;
  }
  // In tiles, so that the lines of both stay in cache while they are crossed.
  constexpr Size side = 256 / sizeof(T);
  const Size width = to.rows < side ? side * side : side;
  for (Size i = 0; i < to.rows; i += side) {
    for (Size j = 0; j < to.columns; j += width) {
      const Matrix<T> part =
          to.block(i, j, std::min(side, to.rows - i), std::min(width, to.columns - j));
      const Matrix<T> source = from.from(i, j);
      if (!StdComplex<T> && contiguous) {
        copy_into_lanes(reals_of(part.data), to.row_step, reals_of(source.data), from.column_step,
                        from.row_step, part.columns, part.rows);
        continue;
      }
      for (Size row = 0; row < part.rows; ++row) {
        for (Size column = 0; column < part.columns; ++column) {
          const T entry = source(row, column);
          part(row, column) = from.conjugated ? blocked::conjugate(entry) : entry;
        }
      }
    }
  }
}

template void Products<float>::copy(const Matrix<float>&, const Matrix<float>&);
template void Products<double>::copy(const Matrix<double>&, const Matrix<double>&);
template void Products<std::complex<float>>::copy(const Matrix<std::complex<float>>&,
                                                  const Matrix<std::complex<float>>&);
template void Products<std::complex<double>>::copy(const Matrix<std::complex<double>>&,
                                                   const Matrix<std::complex<double>>&);

}  // namespace corewise::detail::native::COREWISE_ISA
