#pragma once

#include <complex>
#include <concepts>
#include <corewise/axes.hpp>
#include <corewise/detail/axis_iterator.hpp>
#include <corewise/detail/tracing.hpp>
#include <corewise/device.hpp>
#include <corewise/dims.hpp>
#include <corewise/dtype.hpp>
#include <corewise/index.hpp>
#include <corewise/scalar.hpp>
#include <corewise/view.hpp>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#define COREWISE_MAY_DANGLE \
  [[deprecated("a pointer may outlive this temporary Array; name the array, or take a view()")]]

namespace corewise {

namespace detail {
struct ArrayState;
class Indexed;
}  // namespace detail

class Input;
struct Selector;
class Selection;
struct ReduceOptions;
struct ScanOptions;

namespace detail {
/// For the length of one call. It spares a tiny call the atomic counting of a handle.
inline Input borrowed(const Array& array);
}  // namespace detail

/// A strided view of elements in some back end's memory.
///
/// An Array is a handle, like a Python variable: copies of it share the elements, and `const`
/// protects the handle only. `copy()` makes new elements.
class COREWISE_API Array {
 public:
  /// No array, like Python's None. Using it throws ValueError.
  Array() = default;
  explicit Array(std::shared_ptr<const detail::ArrayState> state) : state_(std::move(state)) {}
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  ~Array() = default;

  /// Assigning to a variable rebinds it.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;
  /// Assigning to a temporary view writes its elements: `a[0] = b`, `a[Slice{}] = 1.5`.
  void operator=(const Input& value) &&;  // NOLINT(misc-unconventional-assign-operator)

  bool defined() const { return state_ != nullptr; }
  DType dtype() const;
  const Dims& shape() const&;
  /// The extent of one axis; negative axes count from the end.
  std::int64_t shape(std::int64_t axis) const;
  /// In bytes. They may be negative or zero.
  const Dims& strides() const&;
  /// Those of a temporary are copies, so that they can be kept.
  const Dims shape() const&& { return shape(); }
  const Dims strides() const&& { return strides(); }
  std::int64_t ndim() const;
  std::int64_t size() const;
  std::int64_t itemsize() const;
  std::int64_t nbytes() const;
  bool writeable() const;
  bool c_contiguous() const;
  bool f_contiguous() const;
  Device device() const;

  /// Basic indexing, as in NumPy. The result is always a view.
  Array operator[](std::span<const Index> indices) const;
  Array operator[](std::initializer_list<Index> indices) const {
    return (*this)[std::span(indices.begin(), indices.size())];
  }
  Array operator[](const Index& index) const { return (*this)[std::span(&index, 1)]; }

  /// Indexing with bool or integer arrays, as in NumPy: `a[a > 0]`, `a[{rows, Slice{1}}]`.
  Selection operator[](const Array& index) const;
  template <class = void>  // A template, so that a list without arrays takes the overload above.
  Selection operator[](std::initializer_list<Selector> selectors) const;

  /// `a(i, j)` is `a[{i, j}]`. With integers alone it also converts to a number, as in
  /// `double x = a(1, 2)`. In a hot loop, use a `view()`.
  template <class... Indices>
    requires(std::convertible_to<const Indices&, Selector> && ...)
  auto operator()(const Indices&... indices) const;

  /// Along the first axis, giving `a(0)`, `a(1)` and so on.
  detail::AxisIterator<Array, detail::Indexed> begin() const { return {*this, 0}; }
  detail::AxisIterator<Array, detail::Indexed> end() const;

  /// A view with every axis reversed, and one with the last two swapped.
  Array T() const;
  Array mT() const;
  /// A view if the strides allow one, else a copy. One extent may be -1.
  Array reshape(const Dims& shape) const;
  Array copy(Order order = Order::C) const;
  /// Always new elements.
  Array astype(DType dtype, Casting casting = Casting::unsafe) const;
  /// The same values on another back end; shared, not copied, if both use one memory.
  Array to_device(Device device) const;

  // NumPy's other methods. Each is the function of that name, with this array first.

#define COREWISE_METHOD(name, Keywords) \
  Array name() const;                   \
  Array name(std::int64_t axis) const;  \
  Array name(const Keywords& options) const

  COREWISE_METHOD(sum, ReduceOptions);
  COREWISE_METHOD(prod, ReduceOptions);
  COREWISE_METHOD(max, ReduceOptions);
  COREWISE_METHOD(min, ReduceOptions);
  COREWISE_METHOD(all, ReduceOptions);
  COREWISE_METHOD(any, ReduceOptions);
  COREWISE_METHOD(mean, ReduceOptions);
  COREWISE_METHOD(var, ReduceOptions);
  COREWISE_METHOD(std, ReduceOptions);
  COREWISE_METHOD(cumsum, ScanOptions);
  COREWISE_METHOD(cumprod, ScanOptions);
  COREWISE_METHOD(argmax, SearchOptions);
  COREWISE_METHOD(argmin, SearchOptions);
  COREWISE_METHOD(argsort, SortOptions);
  COREWISE_METHOD(squeeze, AxesOption);
#undef COREWISE_METHOD

  Array var(const ReduceOptions& options, double correction) const;
  Array std(const ReduceOptions& options, double correction) const;
  Array argpartition(const std::vector<std::int64_t>& ranks, AxisOption along = {-1}) const;
  Array searchsorted(const Input& values, Side side = Side::left) const;
  std::vector<Array> nonzero() const;
  Array take(const Array& indices, OptionalAxis along = {}) const;
  Array repeat(const Input& repeats, OptionalAxis along = {}) const;
  Array compress(const Array& condition, OptionalAxis along = {}) const;
  Array choose(const std::vector<Input>& choices) const;
  Array transpose(const Axes& axes = {}) const;
  Array swapaxes(std::int64_t axis1, std::int64_t axis2) const;
  Array diagonal(std::int64_t offset = 0, std::int64_t axis1 = 0, std::int64_t axis2 = 1) const;
  Array trace(std::int64_t offset = 0, std::int64_t axis1 = 0, std::int64_t axis2 = 1) const;
  Array ravel() const;
  /// As `ravel`, but always new elements.
  Array flatten() const;
  Array dot(const Array& other) const;
  Array clip(const std::optional<Input>& low, const std::optional<Input>& high) const;
  Array round(std::int64_t decimals = 0) const;
  Array conj() const;
  Array conjugate() const { return conj(); }
  Array real() const;
  Array imag() const;

  // These change the elements, as they do in NumPy.

  void fill(const Input& value) const;
  void put(const Array& indices, const Input& values) const;
  void sort(std::int64_t axis = -1) const { sort(SortOptions{.axis = axis}); }
  void sort(const SortOptions& options) const;
  void partition(const std::vector<std::int64_t>& ranks, AxisOption along = {-1}) const;

  /// The only element, converted to `T`. Throws ValueError unless `size()` is 1.
  template <Element T>
  T item() const {
    T value{};
    check_one_element();
    read(dtype_of<T>, &value);
    return value;
  }
  explicit operator bool() const { return item<bool>(); }

  /// The elements in row-major order, converted to `T`.
  template <Element T>
  std::vector<T> to_vector() const {
    using Stored = std::conditional_t<std::is_same_v<T, bool>, char, T>;
    std::vector<Stored> values(static_cast<std::size_t>(size()));
    read(dtype_of<T>, values.data());
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  /// The first element of a host array, without a copy; `strides()` leads to the others.
  /// `T` must match the dtype, and be const if the array is read-only.
  template <class T>
  T* data() const& {
    return static_cast<T*>(host_data(dtype_of<std::remove_const_t<T>>, !std::is_const_v<T>));
  }
  template <class T>
  COREWISE_MAY_DANGLE T* data() const&& {
    return data<T>();
  }

  /// As `data`, whatever the dtype.
  const void* untyped_data() const& { return host_data(dtype(), false); }
  COREWISE_MAY_DANGLE const void* untyped_data() const&& { return untyped_data(); }

  /// As `data`, with shape and strides. The view keeps the elements alive.
  template <class T, std::size_t Rank>
  View<T, Rank> view() const {
    check_rank(Rank);
    return {data<T>(), shape().data(), strides().data(), state_};
  }

  const detail::ArrayState& state() const {
    if (!state_) refuse_undefined();
    return *state_;
  }

 private:
  [[noreturn]] static void refuse_undefined();
  void check_one_element() const;
  void check_rank(std::size_t rank) const;
  void read(DType dtype, void* destination) const;
  void* host_data(DType dtype, bool writing) const;

  std::shared_ptr<const detail::ArrayState> state_;
};

#undef COREWISE_MAY_DANGLE

/// An argument that may be an array or a number. It holds a handle, so it can be stored.
class Input {
 public:
  Input() = default;
  Input(const Array& array) : array_(array), is_array_(true) {}
  Input(const Scalar& scalar) : scalar_(scalar) {}
  template <Element T>
  Input(T value) : scalar_(value) {}

  /// Null for a number.
  const Array* array() const { return is_array_ ? &array_ : borrowed_; }
  const Scalar& scalar() const { return scalar_; }

 private:
  friend Input detail::borrowed(const Array& array);

  Array array_;
  bool is_array_ = false;
  const Array* borrowed_ = nullptr;
  Scalar scalar_;
};

inline Input detail::borrowed(const Array& array) {
  Input input;
  input.borrowed_ = &array;
  return input;
}

/// One entry between brackets that may hold arrays.
struct Selector {
  template <std::convertible_to<Index> T>
  Selector(T entry) : basic(entry) {}
  Selector(Array entry) : array(std::move(entry)) {}

  Index basic = newaxis;  ///< Unless `array` is defined.
  Array array;
};

/// `x[selectors]`: a copy if any of them is an array, else a view.
COREWISE_API Array get_item(const Array& x, std::span<const Selector> selectors);
/// `x[selectors] = value`. An index out of range is refused before anything is written, and of
/// the values for a repeated index the last stays.
COREWISE_API void set_item(const Array& x, std::span<const Selector> selectors, const Input& value);

/// The copy that indexing with arrays makes. As a temporary it still knows where its elements came
/// from, so that `a[a < 0] = 0` and `a[rows] += 1` change `a`.
class Selection : public Array {
 public:
  Selection(Array source, std::vector<Selector> selectors)
      : Array(get_item(source, selectors)),
        source_(std::move(source)),
        selectors_(std::move(selectors)) {}
  Selection(const Selection&) = default;
  ~Selection() = default;

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is the purpose
  Selection& operator=(const Selection&) & = default;
  Selection& operator=(const Array& other) & { return *this = Selection(other, {}); }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  void operator=(const Input& value) && { set_item(source_, selectors_, value); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  Array source_;
  std::vector<Selector> selectors_;
};

inline Selection Array::operator[](const Array& index) const { return {*this, {index}}; }

template <class>
Selection Array::operator[](std::initializer_list<Selector> selectors) const {
  return {*this, selectors};
}

/// What `a(i, j)` gives: a view, which converts to a number if it has one element.
class COREWISE_API detail::Indexed : public Array {
 public:
  explicit Indexed(Array view) : Array(std::move(view)) {}
  Indexed(const Indexed&) = default;
  ~Indexed() = default;

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): they hide each other otherwise
  Indexed& operator=(const Indexed&) & = default;
  Indexed& operator=(const Array& other) & { return *this = Indexed(other); }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  void operator=(const Input& value) && { static_cast<Array&&>(*this) = value; }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  /// Throws if a double cannot hold it: a complex number, or an integer past 2⁵³.
  operator double() const;
  operator std::complex<double>() const { return item<std::complex<double>>(); }
};

template <class... Indices>
  requires(std::convertible_to<const Indices&, Selector> && ...)
auto Array::operator()(const Indices&... indices) const {
  if constexpr ((std::convertible_to<const Indices&, Index> && ...)) {
    using Result = std::conditional_t<(std::integral<Indices> && ...), detail::Indexed, Array>;
    return Result((*this)[std::initializer_list<Index>{indices...}]);
  } else {
    return Selection(*this, {Selector(indices)...});
  }
}

/// The dtype that the inputs promote to under NEP 50.
COREWISE_API DType result_type(std::span<const Input> inputs);
inline DType result_type(std::initializer_list<Input> inputs) {
  return result_type(std::span(inputs.begin(), inputs.size()));
}

/// As NumPy's `str` prints it, with NumPy's default options.
COREWISE_API std::string to_string(const Array& array);
/// As NumPy's `repr` does.
COREWISE_API std::string repr(const Array& array);
COREWISE_API std::ostream& operator<<(std::ostream& stream, const Array& array);

}  // namespace corewise
