#pragma once

#include <corewise/array.hpp>
#include <corewise/detail/nested.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace corewise {

struct WrapOptions {
  /// In bytes, each a multiple of the element's size. Row-major if empty.
  Dims strides = {};
  /// Kept alive as long as any view of the memory. Without one, that is the caller's duty.
  std::shared_ptr<const void> owner = {};
};

namespace detail {

/// A span, or a container that is no temporary, with its elements side by side.
template <class Range>
concept Contiguous = requires(Range&& range) { std::span(std::forward<Range>(range)); };

/// `std::mdspan`, or another library's with that interface.
template <class T>
concept Mdspan = requires(const T& x) {
  requires std::is_pointer_v<std::remove_cvref_t<decltype(x.data_handle())>>;
  requires T::is_always_strided();
};

COREWISE_API void check_wrapped_size(std::size_t size, const Dims& shape);

}  // namespace detail

struct LinspaceOptions {
  /// By default float64, or complex128 for complex ends. Integers are rounded down.
  std::optional<DType> dtype = {};
  /// Whether the last value is `stop`, or one step short of it.
  bool endpoint = true;
  /// Where the new axis goes, if the ends are arrays.
  std::int64_t axis = 0;
};

struct LogspaceOptions {
  /// What the powers are cast to.
  std::optional<DType> dtype = {};
  bool endpoint = true;
  Input base = 10.0;
  std::int64_t axis = 0;
};

/// The functions that make arrays from nothing, bound to one back end. All others follow their
/// operands and need no such object. `corewise::native` and its like hold these as free functions.
class COREWISE_API Namespace {
 public:
  explicit Namespace(Device device) : device_(device) {}

  Device device() const { return device_; }

  Array empty(const Dims& shape, DType dtype = float64, Order order = Order::C) const;
  Array zeros(const Dims& shape, DType dtype = float64, Order order = Order::C) const;
  Array ones(const Dims& shape, DType dtype = float64, Order order = Order::C) const;
  Array full(const Dims& shape, Scalar value, std::optional<DType> dtype = {}) const;
  /// Ones on the diagonal that is `k` above the main one.
  Array eye(std::int64_t rows, std::int64_t columns, std::int64_t k = 0,
            DType dtype = float64) const;
  Array eye(std::int64_t n, DType dtype = float64) const { return eye(n, n, 0, dtype); }
  Array identity(std::int64_t n, DType dtype = float64) const { return eye(n, dtype); }
  /// int64 if the arguments are integers, else float64.
  Array arange(Scalar stop) const { return arange(0, stop); }
  Array arange(Scalar start, Scalar stop, Scalar step = 1, std::optional<DType> dtype = {}) const;
  /// The ends may be arrays, whose dtypes then count.
  Array linspace(const Input& start, const Input& stop, std::int64_t count = 50,
                 const LinspaceOptions& options = {}) const;
  /// `base` to the power of each value of `linspace`.
  Array logspace(const Input& start, const Input& stop, std::int64_t count = 50,
                 const LogspaceOptions& options = {}) const;
  /// A geometric progression between ends that are not zero.
  Array geomspace(const Input& start, const Input& stop, std::int64_t count = 50,
                  const LinspaceOptions& options = {}) const;
  /// Ones on and below diagonal `k`.
  Array tri(std::int64_t rows, std::optional<std::int64_t> columns = {}, std::int64_t k = 0,
            DType dtype = float64) const;

  /// Entry `[axis, i, j, ...]` is the position along that axis of element `[i, j, ...]`.
  Array indices(const Dims& shape, DType dtype = int64) const;
  /// The rows and the columns of the elements that `tril` or `triu` keep.
  std::vector<Array> tril_indices(std::int64_t rows, std::int64_t k = 0,
                                  std::optional<std::int64_t> columns = {}) const;
  std::vector<Array> triu_indices(std::int64_t rows, std::int64_t k = 0,
                                  std::optional<std::int64_t> columns = {}) const;
  /// The positions of the main diagonal, once for each axis.
  std::vector<Array> diag_indices(std::int64_t n, std::int64_t ndim = 2) const;

  /// Symmetric windows of `length` points, whose peak is 1.
  Array bartlett(std::int64_t length) const;
  Array blackman(std::int64_t length) const;
  Array hamming(std::int64_t length) const;
  Array hanning(std::int64_t length) const;
  Array kaiser(std::int64_t length, double beta) const;

  /// The frequency of each term of `fft`, or of `rfft`, for n samples that are `d` apart.
  Array fftfreq(std::int64_t n, double d = 1, DType dtype = float64) const;
  Array rfftfreq(std::int64_t n, double d = 1, DType dtype = float64) const;

  /// From a number or nested braces: `array({{1, 2}, {3, 4}}, float32)`.
  Array array(const detail::Nested& values, std::optional<DType> dtype = {}) const;

  /// A one-dimensional copy.
  template <Element T>
  Array array(const std::vector<T>& values) const {
    const Dims shape = static_cast<std::int64_t>(values.size());
    if constexpr (std::is_same_v<T, bool>) {
      return copied(std::vector<char>(values.begin(), values.end()).data(), bool_, shape);
    } else {
      return copied(values.data(), dtype_of<T>, shape);
    }
  }

  /// The caller's host memory as an array, without a copy. Read-only if `T` is const.
  template <class T>
  Array wrap(T* data, const Dims& shape, const WrapOptions& options = {}) const {
    using Value = std::remove_const_t<T>;
    return wrap(const_cast<Value*>(data), dtype_of<Value>, !std::is_const_v<T>, shape, options);
  }

  /// The same for a span or a contiguous container, as a vector or in a shape of as many elements.
  template <detail::Contiguous Range>
  Array wrap(Range&& range) const {
    const std::span elements(std::forward<Range>(range));
    return wrap(elements.data(), {elements.size()});
  }
  template <detail::Contiguous Range>
    requires(!std::is_array_v<std::remove_reference_t<Range>>)
  Array wrap(Range&& range, const Dims& shape) const {
    const std::span elements(std::forward<Range>(range));
    detail::check_wrapped_size(elements.size(), shape);
    return wrap(elements.data(), shape);
  }

  /// The same for an mdspan, with its extents and strides.
  template <detail::Mdspan Mdspan>
  Array wrap(const Mdspan& x) const {
    Dims shape;
    WrapOptions options;
    if constexpr (Mdspan::rank() > 0) {
      for (std::size_t axis = 0; axis < Mdspan::rank(); ++axis) {
        shape.push_back(static_cast<std::int64_t>(x.extent(axis)));
        options.strides.push_back(static_cast<std::int64_t>(x.stride(axis)) *
                                  static_cast<std::int64_t>(sizeof(*x.data_handle())));
      }
    }
    return wrap(x.data_handle(), shape, options);
  }

  /// The same for a dtype that is known only at run time.
  Array wrap(void* data, DType dtype, bool writeable, const Dims& shape,
             const WrapOptions& options = {}) const;

  /// Reads a `.npy` file of any numeric dtype, byte order and memory order. Throws ValueError,
  /// naming the file and the cause, for any other content, and OSError if it cannot be read.
  Array load(const std::string& path) const;

 private:
  Array copied(const void* data, DType dtype, const Dims& shape) const;

  Device device_;
};

/// `x` itself if it has that dtype, else a converted copy.
COREWISE_API Array asarray(const Array& x, DType dtype);
/// `x` in row-major order and with at least one dimension, copied only if need be.
COREWISE_API Array ascontiguousarray(const Array& x, std::optional<DType> dtype = {});
/// New elements, by default in the memory order of `x`.
inline Array copy(const Array& x, Order order = Order::K) { return x.copy(order); }

/// With the shape, memory order, back end and by default the dtype of `x`.
COREWISE_API Array empty_like(const Array& x, std::optional<DType> dtype = {});
COREWISE_API Array zeros_like(const Array& x, std::optional<DType> dtype = {});
COREWISE_API Array ones_like(const Array& x, std::optional<DType> dtype = {});
COREWISE_API Array full_like(const Array& x, Scalar value, std::optional<DType> dtype = {});

/// Copies of a stack of matrices with zeros above, or below, the diagonal `k` above the main one.
COREWISE_API Array tril(const Array& x, std::int64_t k = 0);
COREWISE_API Array triu(const Array& x, std::int64_t k = 0);
/// The square matrix with a vector on diagonal `k`, or a read-only view of that of a matrix.
COREWISE_API Array diag(const Array& x, std::int64_t k = 0);
/// The square matrix with all elements of `x` on diagonal `k`.
inline Array diagflat(const Array& x, std::int64_t k = 0) { return diag(x.reshape(-1), k); }

/// Whether the first two inputs of `meshgrid` run along columns and rows, or rows and columns.
enum class Indexing : std::uint8_t { xy, ij };

/// For each vector, its values spread over the grid that all of them span.
COREWISE_API std::vector<Array> meshgrid(const std::vector<Array>& vectors,
                                         Indexing indexing = Indexing::xy);

/// Writes a `.npy` file, adding that suffix if the path lacks it. Whatever happens meanwhile, the
/// path holds either the old file or the whole new one.
COREWISE_API void save(const std::string& path, const Array& x);

}  // namespace corewise
