#pragma once

// Between the operands of a run and the matrices that a Solver takes.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include "backends/native/matrix/dense_kernels.hpp"
#include "backends/native/runtime/run.hpp"
#include "core/dtypes.hpp"

namespace corewise::detail::native {

using blocked::Workspace;

/// One item of a run.
struct Item {
  const Run& run;
  Size index;

  /// A vector is a column, and a number a matrix of one entry.
  template <class T>
  Matrix<T> operand(std::size_t i) const {
    const Items& items = run.operands[i];
    const auto step = [&](std::size_t axis) { return items.strides[axis] / Size{sizeof(T)}; };
    Matrix<T> a{reinterpret_cast<T*>(items.data + (index * items.step)), 1, 1, 1, 1};
    if (items.rank > 0) a.rows = items.shape[0];
    if (items.rank > 1) a.columns = items.shape[1];
    if (a.rows > 1) a.row_step = step(0);
    if (a.columns > 1) a.column_step = step(1);
    return a;
  }

  std::size_t last() const { return run.operand_count - 1; }

  /// Whether an input is the one that the item before had.
  bool repeats(std::size_t i) const { return index != 0 && run.operands[i].step == 0; }
};

/// Where a result is computed: in the output itself if that is row-major, else in a copy that is.
/// So its bits do not depend on the layout.
template <class T>
class RowMajor : public Matrix<T> {
 public:
  explicit RowMajor(const Matrix<T>& output) : Matrix<T>(output), output_(output) {
    if (output.is_row_major() && (output.columns > 1 || output.is_column_major())) return;
    static_cast<Matrix<T>&>(*this) = output.columns == 1
                                         ? Matrix<T>(copy_.emplace(output.rows))
                                         : copy_.emplace(output.columns, output.rows).transposed();
  }

  void deliver() const {
    if (copy_) blocked::copy<T>(output_, *this);
  }

 private:
  Matrix<T> output_;
  std::optional<Workspace<T>> copy_;
};

/// Divides a column-major matrix, or its lower triangle, by a power of two if its squares might
/// leave the range. Returns that divisor, or nothing if the matrix is not finite.
template <class T>
std::optional<RealOf<T>> scale_into_range(const Matrix<T>& a, Part part = Part::whole) {
  using Real = RealOf<T>;
  const auto column = [&](Size j) { return a.column(j).from(part == Part::lower ? j : 0); };
  Real largest = 0;
  for (Size j = 0; j < a.columns; ++j) {
    const Real own = blocked::largest_part(column(j).data, column(j).rows);
    if (!std::isfinite(own)) return std::nullopt;
    largest = std::max(largest, own);
  }
  constexpr int moderate = std::numeric_limits<Real>::max_exponent / 8;
  if (largest == 0 || std::abs(std::ilogb(largest)) <= moderate) return 1;
  const Real scale = blocked::power_of_two_near(largest);
  for (Size j = 0; j < a.columns; ++j) blocked::divide(column(j).data, column(j).rows, T{scale});
  return scale;
}

}  // namespace corewise::detail::native
