#pragma once

// Between Python objects and the library's types. A conversion that fails throws an error that
// says what was wanted, which nanobind's own casters cannot.

#include <nanobind/nanobind.h>

#include <corewise/corewise.hpp>
#include <corewise/detail/host_views.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "interpreter.hpp"

namespace corewise::python {

namespace nb = nanobind;

inline constexpr std::size_t dtype_count = static_cast<std::size_t>(complex128) + 1;

/// Strings, dates, records, objects or masks, which only NumPy can compute with.
class NotNumeric : public TypeError {
 public:
  using TypeError::TypeError;
};

/// What one of our array objects stands for.
struct Held {
  Array array;
  /// It stands where NumPy gives a scalar: `+=` makes a new object, and it can be hashed.
  bool is_scalar = false;
};

/// Nothing for any other object. Of a scalar in host memory, the array is a copy.
std::optional<Held> held_by(nb::handle object);
std::optional<Device> device_holding(nb::handle object);
inline bool is_ours(nb::handle object) { return device_holding(object).has_value(); }
nb::object make_ndarray(Array array, bool is_scalar = false);
/// A computed result, which without dimensions is a scalar.
nb::object make_value(Array array);
/// The elements to take a view of: its own, or a copy for a scalar, which no view may change.
Array viewable(const Held& held);
/// The Python function that makes an array of an object with `__cuda_array_interface__`.
void set_cuda_borrower(nb::handle function);

nb::handle numpy();
/// The module that hands calls to NumPy.
nb::object numpy_fallback();

/// Keeps a Python object alive from any thread.
std::shared_ptr<const void> shared_owner(nb::handle object);

/// An array over elements that `owner` keeps alive.
Array wrap_view(Device device, const detail::HostView& view, nb::handle owner);

/// Shares the memory of a NumPy array, or of whatever `numpy.asarray` makes of the object.
/// Unaligned or byte-swapped elements are copied, or without `may_copy` refused.
Array adopt(nb::handle object, bool may_copy = true, std::optional<DType> dtype = {});

/// Whether nested lists hold an array whose values NumPy cannot have.
bool holds_opaque(nb::handle object, std::size_t depth = 0);

/// Throws if a NumPy array stands beside one of ours that is not in host memory. Lists and numbers
/// go anywhere.
void refuse_mixed_memories(std::string_view function, std::span<PyObject* const> arguments);

/// The entries of a tuple or a list, which last while it does not change.
inline auto items_of(nb::handle sequence) {
  PyObject* const own = sequence.ptr();
#ifdef Py_LIMITED_API
  const bool is_list = PyList_Check(own);
  detail::SmallVector<PyObject*, 8> entries;
  for (Py_ssize_t i = 0; i < Py_SIZE(own); ++i)
    entries.push_back(is_list ? PyList_GetItem(own, i) : PyTuple_GetItem(own, i));
  return entries;
#else
  return std::span<PyObject* const>(PySequence_Fast_ITEMS(own), Py_SIZE(own));
#endif
}

/// What a class has in one of its slots, such as `Py_tp_dealloc`.
template <class Pointer>
Pointer slot_of(PyTypeObject* type, int slot) {
  return reinterpret_cast<Pointer>(PyType_GetSlot(type, slot));
}

/// Whether the object's type has an `__array_ufunc__` that is neither ours nor NumPy's.
bool overrides_ufuncs(nb::handle object);

/// An array or a weak number.
struct Operand {
  Array array;
  Scalar number;
  /// An integer past 64 bits, held as a double.
  bool is_huge = false;

  Operand() = default;
  explicit Operand(nb::handle object);
  /// False unless it is a Python float, or an int that fits in int64.
  bool read_small_number(nb::handle object);
  Input input() const { return array.defined() ? Input(array) : Input(number); }
  /// Throws OverflowError if it is huge.
  operator Input() const;
};

/// An array that results are written to, and so is never a copy. Undefined for None.
struct Destination : Array {};
/// Undefined for None.
struct OptionalArray : Array {};

[[noreturn]] void refuse(std::string_view wanted, nb::handle got);

/// The entries of a sequence, safe from any change to it.
nb::tuple entries_of(nb::handle sequence);

// `read(object, value)` converts an argument.

void read(nb::handle object, bool& value);
void read(nb::handle object, std::int64_t& value);
void read(nb::handle object, std::uint64_t& value);
void read(nb::handle object, double& value);
void read(nb::handle object, std::string& value);
void read(nb::handle object, Dims& value);
void read(nb::handle object, Axes& value);
void read(nb::handle object, DType& value);
void read(nb::handle object, Scalar& value);
void read(nb::handle object, Array& value);
void read(nb::handle object, Held& value);
void read(nb::handle object, Destination& value);
void read(nb::handle object, OptionalArray& value);
void read(nb::handle object, Operand& value);
void read(nb::handle object, Input& value);
void read(nb::handle object, IndexMode& value);
void read(nb::handle object, BitOrder& value);
void read(nb::handle object, Overlap& value);
void read(nb::handle object, QuantileMethod& value);
void read(nb::handle object, Bins& value);
void read(nb::handle object, std::pair<Input, Input>& value);
void read(nb::handle object, Casting& value);
void read(nb::handle object, Order& value);
void read(nb::handle object, Errors& value);
void read(nb::handle object, Side& value);
void read(nb::handle object, fft::Norm& value);
void read(nb::handle object, Indexing& value);
void read(nb::handle object, PadMode& value);
void read(nb::handle object, std::optional<linalg::NormOrder>& value);
/// From a dict of a gufunc's keywords.
void read(nb::handle object, Options& value);
/// Any keyword of a gufunc but `out`.
void read_option(std::string_view keyword, nb::handle object, std::size_t inputs, Options& options);
// Each of these is a tuple of its fields.
void read(nb::handle object, linalg::NormOptions& value);
void read(nb::handle object, ReduceOptions& value);
void read(nb::handle object, ScanOptions& value);
void read(nb::handle object, Padding& value);
void read(nb::handle object, CovOptions& value);
inline void read(nb::handle object, nb::handle& value) { value = object; }

bool is_host(Device device);
/// By name or as an object; the default one for None.
Device device_from(nb::handle object);

template <class T>
void read(nb::handle object, std::optional<T>& value) {
  if (!object.is_none()) read(object, value.emplace());
}

template <class T>
void read(nb::handle object, std::vector<T>& values) {
  for (const nb::handle entry : entries_of(object)) read(entry, values.emplace_back());
}

/// A number of pieces, or a sequence of indices.
Cuts cuts_from(nb::handle object);
BlockList blocks_from(nb::handle object, std::size_t depth = 0);

template <class T>
T from(nb::handle object) {
  if constexpr (std::is_same_v<T, Device> || std::is_same_v<T, Namespace>) {
    return T(device_from(object));
  } else if constexpr (std::is_same_v<T, Cuts>) {
    return cuts_from(object);
  } else if constexpr (std::is_same_v<T, BlockList>) {
    return blocks_from(object);
  } else if constexpr (std::is_pointer_v<T>) {
    return &nb::cast<std::remove_pointer_t<T>&>(object);
  } else {
    T value{};
    read(object, value);
    return value;
  }
}

nb::handle dtype_object(DType dtype);
nb::tuple tuple_of(const Dims& dims);
/// The Python number that the one element is.
nb::object number_of(const Array& array);

}  // namespace corewise::python
