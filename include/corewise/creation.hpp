#pragma once

#include <corewise/array.hpp>
#include <corewise/detail/nested.hpp>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace corewise {

struct WrapOptions {
  /// In bytes, each a multiple of the element's size. Row-major if empty.
  Dims strides = {};
  /// Kept alive as long as any view of the memory. Without one, that is the caller's duty.
  std::shared_ptr<const void> owner = {};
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
  Array eye(std::int64_t n, DType dtype = float64) const;
  /// int64 if the arguments are integers, else float64.
  Array arange(Scalar stop) const { return arange(0, stop); }
  Array arange(Scalar start, Scalar stop, Scalar step = 1, std::optional<DType> dtype = {}) const;
  /// `count` float64 values, both ends included.
  Array linspace(double start, double stop, std::int64_t count) const;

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
    return wrapped(data, dtype_of<std::remove_const_t<T>>, !std::is_const_v<T>, shape, options);
  }

  /// Reads a `.npy` file of any numeric dtype, byte order and memory order. Throws ValueError,
  /// naming the file and the cause, for any other content, and OSError if it cannot be read.
  Array load(const std::string& path) const;

 private:
  Array copied(const void* data, DType dtype, const Dims& shape) const;
  Array wrapped(const void* data, DType dtype, bool writeable, const Dims& shape,
                const WrapOptions& options) const;

  Device device_;
};

/// With the shape, memory order, back end and by default the dtype of `x`.
COREWISE_API Array empty_like(const Array& x, std::optional<DType> dtype = {});
COREWISE_API Array zeros_like(const Array& x, std::optional<DType> dtype = {});
COREWISE_API Array ones_like(const Array& x, std::optional<DType> dtype = {});
COREWISE_API Array full_like(const Array& x, Scalar value, std::optional<DType> dtype = {});

/// Writes a `.npy` file, adding that suffix if the path lacks it. Whatever happens meanwhile, the
/// path holds either the old file or the whole new one.
COREWISE_API void save(const std::string& path, const Array& x);

}  // namespace corewise
