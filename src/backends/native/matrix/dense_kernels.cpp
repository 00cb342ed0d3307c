// The vocabulary of the blocked algorithms, on the best instruction set and our threads.

#include "backends/native/matrix/dense_kernels.hpp"

#include <algorithm>
#include <complex>
#include <functional>
#include <memory>

#include "backends/native/instruction_set.hpp"
#include "backends/native/runtime/host_memory.hpp"
#include "backends/native/runtime/thread_pool.hpp"
#include "core/shape.hpp"

namespace corewise::detail::blocked {
namespace {

template <class T>
const native::DenseKernels<T>& kernels() {
  return *std::get<const native::DenseKernels<T>*>(native::instruction_set().dense);
}

}  // namespace

template <class T>
void multiply(const Matrix<T>& c, Update update, const Matrix<T>& a, const Matrix<T>& b,
              Part needed) {
  kernels<T>().multiply(c, update, a, b, needed);
}

template <class T>
void multiply_hermitian(T* y, const Matrix<T>& a, const T* x) {
  kernels<T>().multiply_hermitian(y, a, x);
}

template <class T>
void substitute(const Matrix<T>& a, Part triangle, bool unit_diagonal, const Matrix<T>& b) {
  kernels<T>().substitute(a, triangle, unit_diagonal, b);
}

template <class T>
void divide(T* x, Size count, T divisor) {
  kernels<T>().divide(x, count, divisor);
}

template <class T>
RealOf<T> largest_part(const T* x, Size count) {
  return kernels<T>().largest_part(x, count);
}

template <class T>
Size find_pivot(const T* x, Size count) {
  return kernels<T>().find_pivot(x, count);
}

template <class T>
void copy(const Matrix<T>& to, const Matrix<T>& from) {
  constexpr Size worth_sharing = 1 << 17;
  if (to.rows * to.columns <= worth_sharing) {
    kernels<T>().copy(to, from);
  } else if (to.row_step == 1 && to.column_step != 1 && to.columns >= 256) {
    copy(to.transposed(), from.transposed());
  } else {
    in_pieces(to.rows, round_up(ceil_div(worth_sharing, to.columns), 64),
              [&](Size first, Size count) {
                kernels<T>().copy(to.from(first).top(count), from.from(first).top(count));
              });
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COREWISE_INSTANTIATE(T)                                                               \
  template void multiply(const Matrix<T>&, Update, const Matrix<T>&, const Matrix<T>&, Part); \
  template void multiply_hermitian(T*, const Matrix<T>&, const T*);                           \
  template void substitute(const Matrix<T>&, Part, bool, const Matrix<T>&);                   \
  template void divide(T*, Size, T);                                                          \
  template RealOf<T> largest_part(const T*, Size);                                            \
  template Size find_pivot(const T*, Size);                                                   \
  template void copy(const Matrix<T>&, const Matrix<T>&)
// NOLINTEND(bugprone-macro-parentheses)
COREWISE_INSTANTIATE(float);
COREWISE_INSTANTIATE(double);
COREWISE_INSTANTIATE(std::complex<float>);
COREWISE_INSTANTIATE(std::complex<double>);
#undef COREWISE_INSTANTIATE

void in_pieces(Size size, Size piece, const std::function<void(Size, Size)>& task) {
  if (size <= piece) {
    task(0, size);
    return;
  }
  const Size count = ceil_div(size, piece);
  const Size even = std::min(piece, round_up(ceil_div(size, count), 16));
  native::parallel_for(ceil_div(size, even), [&](Size i) {
    native::checkpoint();
    task(i * even, std::min(even, size - (i * even)));
  });
}

void checkpoint() { native::checkpoint(); }

std::shared_ptr<void> allocate(Size bytes) { return native::host_memory().allocate(bytes); }

}  // namespace corewise::detail::blocked
