#pragma once

// Eigen's matrices as arrays, and arrays as Eigen's matrices. Nothing is copied, so whichever side
// owns the elements must outlive the other. corewise.hpp does not include this, or need Eigen.

#include <Eigen/Core>
#include <corewise/backends.hpp>
#include <corewise/detail/axis_iterator.hpp>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace corewise {
namespace detail {

/// A matrix, or a block, map or transpose of one, but no expression that must be computed.
template <class T>
concept EigenMemory = requires(T& matrix) { matrix.data(), matrix.rowStride(); };

/// `leading` are the axes of a stack, each with its stride in `options`.
template <class Matrix>
Array wrap_eigen(auto* data, Dims leading, WrapOptions options, const Matrix& like) {
  const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
    leading.push_back(extent);
    options.strides.push_back(stride * static_cast<std::int64_t>(sizeof(*data)));
  };
  if constexpr (Matrix::IsVectorAtCompileTime) {
    add_axis(like.size(), like.innerStride());
  } else {
    add_axis(like.rows(), like.rowStride());
    add_axis(like.cols(), like.colStride());
  }
  return backend("native").wrap(data, leading, options);
}

/// The matrices in the last axes of an array, after `leading` others.
template <class Matrix>
class EigenCores {
 public:
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  using Map = Eigen::Map<Matrix, Eigen::Unaligned, Strides>;

  EigenCores(const char* function, Array array, std::size_t leading) : array_(std::move(array)) {
    const Dims& shape = array_.shape();
    const std::size_t rank = shape.size() - leading;
    const bool has_rank = rank == 2 || (rank == 1 && Matrix::IsVectorAtCompileTime);
    const std::size_t first = rank == 1 && Matrix::RowsAtCompileTime == 1 ? 1 : 0;
    for (std::size_t axis = 0; has_rank && axis < rank; ++axis) {
      extents_[first + axis] = shape[leading + axis];
      steps_[first + axis] = array_.strides()[leading + axis] / element_size;
    }
    if (!has_rank || !fits(Matrix::RowsAtCompileTime, extents_[0]) ||
        !fits(Matrix::ColsAtCompileTime, extents_[1])) {
      throw ValueError(std::string(function) + ": wants " + (leading == 0 ? "" : "a stack of ") +
                       spelled(Matrix::RowsAtCompileTime) + " rows by " +
                       spelled(Matrix::ColsAtCompileTime) + " columns, got shape " +
                       to_string(shape));
    }
    data_ = array_.data<Element>();
    step_ = leading == 0 ? 0 : array_.strides()[0] / element_size;
  }

  Map operator[](std::int64_t i) const {
    constexpr std::size_t inner = Matrix::IsRowMajor ? 1 : 0;
    return Map(data_ + (i * step_), extents_[0], extents_[1],
               Strides(steps_[1 - inner], steps_[inner]));
  }
  std::size_t size() const { return static_cast<std::size_t>(array_.shape(0)); }
  AxisIterator<EigenCores, Map> begin() const { return {*this, 0}; }
  AxisIterator<EigenCores, Map> end() const { return {*this, array_.shape(0)}; }

 private:
  using Element = std::conditional_t<std::is_const_v<Matrix>, const typename Matrix::Scalar,
                                     typename Matrix::Scalar>;
  static constexpr auto element_size = static_cast<std::int64_t>(sizeof(Element));

  static bool fits(int wanted, std::int64_t got) {
    return wanted == Eigen::Dynamic || wanted == got;
  }
  static std::string spelled(int extent) {
    return extent == Eigen::Dynamic ? "any" : std::to_string(extent);
  }

  Array array_;
  Element* data_;
  std::int64_t step_;
  Dims extents_{1, 1};
  Dims steps_{1, 1};
};

}  // namespace detail

/// An array on native over a matrix, a block or a map. A vector has one dimension. It is read-only
/// if the matrix is const.
template <detail::EigenMemory T>
Array from_eigen(T&& matrix) {
  using Matrix = std::remove_cvref_t<T>;
  static_assert(
      std::is_reference_v<T> ||
          !std::is_base_of_v<Eigen::PlainObjectBase<typename Matrix::PlainObject>, Matrix>,
      "corewise::from_eigen: the array would outlive this temporary matrix; name it");
  return detail::wrap_eigen(matrix.data(), {}, {}, matrix);
}

/// A stack over a std::vector, std::array or span of matrices of a fixed size.
template <detail::Contiguous Range>
  requires(!detail::EigenMemory<Range>)
Array from_eigen(Range&& matrices) {
  const std::span all(std::forward<Range>(matrices));
  using Matrix = typename decltype(all)::value_type;
  static_assert(Matrix::SizeAtCompileTime != Eigen::Dynamic,
                "corewise::from_eigen: matrices of a dynamic size lie apart, and make no stack");
  return detail::wrap_eigen(all.empty() ? nullptr : all[0].data(), {all.size()},
                            {.strides = {sizeof(Matrix)}}, Eigen::Map<const Matrix>(nullptr));
}

/// An Eigen::Map over a host array, whatever its strides. `Matrix` must have its dtype and shape,
/// and be const if it is read-only.
///
///     to_eigen<Eigen::Matrix3d>(a).determinant()
template <class Matrix = Eigen::MatrixXd>
auto to_eigen(const Array& x) {
  return detail::EigenCores<Matrix>("to_eigen", x, 0)[0];
}

/// Such a map for each matrix of a stack, in a range with `[]` and `size()`. The range keeps the
/// array alive.
template <class Matrix = Eigen::MatrixXd>
auto to_eigen_stack(const Array& x) {
  return detail::EigenCores<Matrix>("to_eigen_stack", x, 1);
}

}  // namespace corewise
