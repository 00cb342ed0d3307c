#include "shortcuts.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "array_classes.hpp"
#include "short_calls.hpp"

namespace corewise::python {
namespace {

using detail::HostView;
using Arguments = std::span<PyObject* const>;

/// If the only argument of an eager call is a host array.
std::optional<HostView> lone_array(Arguments arguments) {
  const bool is_one = arguments.size() == 1 && is_host_array(arguments[0]) && detail::is_eager();
  return is_one ? view_of_numpy(arguments[0]) : std::nullopt;
}

/// For any other the function has the message, and the way to NumPy.
std::optional<DType> numeric_dtype(PyObject* spelling) {
  try {
    return from<DType>(spelling);
  } catch (const NotNumeric&) {
    return std::nullopt;
  }
}

nb::object copy_shortly(Arguments arguments) {
  return arguments.size() == 1 ? converted_shortly(arguments[0], {}) : nb::object();
}

nb::object astype_shortly(Arguments arguments) {
  const std::optional<DType> dtype =
      arguments.size() == 2 ? numeric_dtype(arguments[1]) : std::nullopt;
  return dtype ? converted_shortly(arguments[0], dtype) : nb::object();
}

/// A flat list of Python floats, of integers, or of scalars of one dtype.
nb::object array_of_numbers(PyObject* list) {
  const Device device = default_device();
  const std::int64_t count = Py_SIZE(list);
  if (count == 0 || !takes_short_calls(device)) return {};
  const auto entries = items_of(list);
  const HostScalar* const scalar = as_host_scalar(entries[0]);
  const bool are_whole = PyLong_CheckExact(entries[0]);
  if (scalar == nullptr && !are_whole && !PyFloat_CheckExact(entries[0])) return {};
  const DType dtype = scalar != nullptr ? scalar->dtype : are_whole ? int64 : float64;
  HostView view{};
  nb::object result = make_host_array(device, dtype, {&count, 1}, view);
  for (auto* next = static_cast<std::byte*>(view.first); PyObject* entry : entries) {
    int overflow = 0;
    if (Py_TYPE(entry) != Py_TYPE(entries[0])) return {};
    const std::int64_t whole = are_whole ? PyLong_AsLongLongAndOverflow(entry, &overflow) : 0;
    if (overflow != 0) return {};
    // Python's float keeps its value where the scalars do.
    copy_element(dtype, are_whole ? static_cast<const void*>(&whole) : entry + 1, next);
    next += view.strides[0];
  }
  return result;
}

template <bool Copies>
nb::object array_shortly(Arguments arguments) {
  if (arguments.size() != 1) return {};
  PyObject* const x = arguments[0];
  if (PyList_CheckExact(x) || PyTuple_CheckExact(x)) return array_of_numbers(x);
  if (!is_host_array(x)) return {};
  return Copies ? copy_shortly(arguments) : nb::borrow(x);
}

/// An integer or a pair of them, from 1 to 64.
std::optional<Dims> small_shape(PyObject* shape) {
  const bool is_pair = PyTuple_CheckExact(shape) && Py_SIZE(shape) <= 2;
  Dims extents;
  for (Py_ssize_t i = 0; i < (is_pair ? Py_SIZE(shape) : 1); ++i) {
    PyObject* const entry = is_pair ? PyTuple_GetItem(shape, i) : shape;
    int overflow = 0;
    const std::int64_t extent =
        PyLong_CheckExact(entry) ? PyLong_AsLongLongAndOverflow(entry, &overflow) : 0;
    if (extent < 1 || extent > 64) return std::nullopt;
    extents.push_back(extent);
  }
  return extents.empty() ? std::nullopt : std::optional(extents);
}

enum class Fill : std::uint8_t { none, zeros, ones };

template <Fill With>
nb::object filled_shortly(Arguments arguments) {
  if (arguments.empty() || arguments.size() > 2) return {};
  const Device device = default_device();
  const std::optional<Dims> shape = small_shape(arguments[0]);
  const std::optional<DType> dtype = arguments.size() == 2 ? numeric_dtype(arguments[1]) : float64;
  if (!shape || !dtype || !takes_short_calls(device)) return {};
  HostView view{};
  nb::object made = make_host_array(device, *dtype, *shape, view);
  if (With == Fill::zeros) std::memset(view.first, 0, view.shape[0] * view.strides[0]);
  if (bool one = With == Fill::ones) detail::short_copy({&one, bool_, false, {}, {}}, view);
  return made;
}

nb::object empty_like_shortly(Arguments arguments) {
  const std::optional<HostView> x = lone_array(arguments);
  if (!x || (!is_row_major(arguments[0]) && (x->shape.size() != 1 || x->strides[0] == 0)))
    return {};
  HostView view{};
  return make_host_array(device_of_host_array(arguments[0]), x->dtype, x->shape, view);
}

nb::object contiguous_shortly(Arguments arguments) {
  const std::optional<HostView> x = lone_array(arguments);
  if (!x || x->shape.empty()) return {};
  return is_row_major(arguments[0]) ? nb::borrow(arguments[0]) : copy_shortly(arguments);
}

nb::object flatten_shortly(Arguments arguments) {
  const std::optional<HostView> x = lone_array(arguments);
  if (!x || !is_row_major(arguments[0])) return {};
  std::int64_t count = 1;
  for (const std::int64_t extent : x->shape) count *= extent;
  const Device device = device_of_host_array(arguments[0]);
  if (count == 0 || count > detail::longest_short_call || !takes_short_calls(device)) return {};
  HostView view{};
  nb::object vector = make_host_array(device, x->dtype, {&count, 1}, view);
  std::memcpy(view.first, x->first, count * view.strides[0]);
  return vector;
}

nb::object real_shortly(Arguments arguments) {
  const std::optional<HostView> x = lone_array(arguments);
  return x && kind(x->dtype) != 'c' ? nb::borrow(arguments[0]) : nb::object();
}

nb::object result_type_shortly(Arguments arguments) {
  // With three, the order of promoting would matter.
  if (arguments.size() != 2) return {};
  const std::optional<HostView> a = lone_array(arguments.first(1));
  const std::optional<HostView> b = lone_array(arguments.last(1));
  return a && b ? nb::borrow(dtype_object(promote_types(a->dtype, b->dtype))) : nb::object();
}

/// Of a few small arrays, along the first axis.
nb::object concat_shortly(Arguments arguments) {
  constexpr std::size_t most = 8;
  if (arguments.size() != 1 ||
      !(PyList_CheckExact(arguments[0]) || PyTuple_CheckExact(arguments[0])))
    return {};
  const auto entries = items_of(arguments[0]);
  const Arguments arrays(entries);
  if (arrays.empty() || arrays.size() > most || !is_host_array(arrays[0])) return {};
  const Device device = device_of_host_array(arrays[0]);
  std::array<HostView, most> parts;
  std::int64_t length = 0;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const std::optional<HostView> x = lone_array(arrays.subspan(i, 1));
    const auto is_long = [](std::int64_t extent) { return extent > 128; };
    if (!x || x->shape.empty() || x->shape.size() > 2 || std::ranges::any_of(x->shape, is_long))
      return {};
    parts[i] = *x;
    if (x->dtype != parts[0].dtype || device_of_host_array(arrays[i]) != device ||
        !std::ranges::equal(x->shape.subspan(1), parts[0].shape.subspan(1))) {
      return {};
    }
    length += x->shape[0];
  }
  if (!takes_short_calls(device)) return {};
  const Dims shape = parts[0].shape.size() == 1 ? Dims{length} : Dims{length, parts[0].shape[1]};
  HostView whole{};
  nb::object joined = make_host_array(device, parts[0].dtype, shape, whole);
  HostView place = whole;
  for (const HostView& part : std::span(parts).first(arrays.size())) {
    place.shape = part.shape;
    if (!detail::short_copy(part, place)) return {};
    place.first = static_cast<std::byte*>(place.first) + (part.shape[0] * whole.strides[0]);
  }
  return joined;
}

/// For a function with no options, whose own host kernel is quick.
template <auto Function>
nb::object directly(Arguments arguments) {
  if (!lone_array(arguments)) return {};
  const Array x = array_of_host_array(arguments[0]);
  return x.defined() ? make_value(Function(x)) : nb::object();
}

nb::object nonzero_shortly(Arguments arguments) {
  const std::optional<HostView> x = lone_array(arguments);
  if (!x || x->shape.size() != 1) return {};
  const nb::object positions = directly<flatnonzero>(arguments);
  return positions.is_valid() ? nb::make_tuple(positions) : nb::object();
}

constexpr std::array as_in_numpy{"item",     "tolist",  "tobytes", "transpose",
                                 "swapaxes", "reshape", "ravel"};

/// These methods of NumPy's only read the fields of an array. The last two need contiguous
/// elements.
template <std::size_t Index>
nb::object by_numpys_method(Arguments arguments) {
  if (arguments.empty() || !is_host_array(arguments[0]) || !detail::is_eager()) return {};
  if (Index + 2 >= as_in_numpy.size() && !is_row_major(arguments[0])) return {};
  static const nb::handle method =
      nb::object(numpy().attr("ndarray").attr(as_in_numpy[Index])).release();
  PyObject* const result = outlasting_exit([&] {
    return PyObject_Vectorcall(method.ptr(), arguments.data(), arguments.size(), nullptr);
  });
  if (result == nullptr) PyErr_Clear();  // Ours has the message.
  return nb::steal(result);
}

nb::object flip_shortly(Arguments arguments) {
  const std::optional<HostView> x = lone_array(arguments);
  if (!x || x->shape.size() != 1 || x->shape[0] < 2) return {};
  const std::int64_t stride = -x->strides[0];
  void* const last = static_cast<std::byte*>(x->first) - ((x->shape[0] - 1) * stride);
  return view_of_host_array(arguments[0], {last, x->dtype, x->writeable, x->shape, {&stride, 1}});
}

nb::object squeeze_shortly(Arguments arguments) {
  const std::optional<HostView> x = lone_array(arguments);
  if (!x) return {};
  Dims shape;
  Dims strides;
  for (std::size_t axis = 0; axis < x->shape.size(); ++axis) {
    if (x->shape[axis] == 1) continue;
    shape.push_back(x->shape[axis]);
    strides.push_back(x->strides[axis]);
  }
  return view_of_host_array(arguments[0], {x->first, x->dtype, x->writeable, shape, strides});
}

}  // namespace

Shortcut shortcut_for(std::string_view name, bool is_method) {
  using Table = std::map<std::string_view, Shortcut>;
  static const Table shared{{"all", directly<[](const Array& x) { return all(x); }>},
                            {"any", directly<[](const Array& x) { return any(x); }>},
                            {"argmax", directly<[](const Array& x) { return argmax(x); }>},
                            {"argmin", directly<[](const Array& x) { return argmin(x); }>},
                            {"astype", astype_shortly},
                            {"copy", copy_shortly},
                            {"dot", dot_shortly},
                            {"flatten", flatten_shortly},
                            {"nonzero", nonzero_shortly},
                            {"squeeze", squeeze_shortly}};
  static const Table functions{
      {"array", array_shortly<true>},
      {"asanyarray", array_shortly<false>},
      {"asarray", array_shortly<false>},
      {"ascontiguousarray", contiguous_shortly},
      {"bincount", directly<[](const Array& x) { return bincount(x); }>},
      {"concat", concat_shortly},
      {"count_nonzero", directly<[](const Array& x) { return count_nonzero(x); }>},
      {"empty", filled_shortly<Fill::none>},
      {"empty_like", empty_like_shortly},
      {"flip", flip_shortly},
      {"ones", filled_shortly<Fill::ones>},
      {"packbits", directly<[](const Array& x) { return packbits(x); }>},
      {"real", real_shortly},
      {"result_type", result_type_shortly},
      {"unpackbits", directly<[](const Array& x) { return unpackbits(x); }>},
      {"zeros", filled_shortly<Fill::zeros>}};
  static const Table methods = []<std::size_t... I>(std::index_sequence<I...>) {
    return Table{{as_in_numpy[I], by_numpys_method<I>}...};
  }(std::make_index_sequence<as_in_numpy.size()>{});
  for (const Table* table : {&shared, is_method ? &methods : &functions}) {
    if (const auto found = table->find(name); found != table->end()) return found->second;
  }
  return nullptr;
}

}  // namespace corewise::python
