// The arguments that are not arrays.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "objects.hpp"

namespace corewise::python {
namespace {

/// `names` are in the order of the enumerators.
template <class Enum>
void read_choice(nb::handle object, Enum& value, std::string_view keyword,
                 std::initializer_list<std::string_view> names) {
  const auto text = from<std::string>(object);
  const auto* found = std::ranges::find(names, text);
  if (found == names.end()) {
    std::string listed;
    for (const std::string_view name : names) (listed += listed.empty() ? "" : ", ") += name;
    throw ValueError(std::string(keyword) + " must be one of " + listed + ", got " +
                     nb::repr(object).c_str());
  }
  value = static_cast<Enum>(found - names.begin());
}

nb::object as_index(nb::handle object) {
  if (PyIndex_Check(object.ptr()) == 0) refuse("an integer", object);
  nb::object index = nb::steal(outlasting_exit([&] { return PyNumber_Index(object.ptr()); }));
  if (!index.is_valid()) throw nb::python_error();
  return index;
}

void read_fields(nb::handle object, auto&&... fields) {
  const nb::tuple entries = entries_of(object);
  if (entries.size() != sizeof...(fields)) refuse("a tuple of every field", object);
  std::size_t i = 0;
  (read(entries[i++], fields), ...);
}

}  // namespace

void refuse(std::string_view wanted, nb::handle got) {
  throw TypeError("wants " + std::string(wanted) + ", got " + nb::inst_name(got).c_str());
}

nb::tuple entries_of(nb::handle sequence) {
  if (PySequence_Check(sequence.ptr()) == 0) refuse("a sequence", sequence);
  return nb::tuple(sequence);
}

void read(nb::handle object, bool& value) { value = static_cast<bool>(nb::bool_(object)); }

void read(nb::handle object, std::int64_t& value) {
  if (PyLong_CheckExact(object.ptr()) && nb::try_cast(object, value)) return;
  if (!nb::try_cast(as_index(object), value))
    throw ValueError("an integer does not fit in 64 bits");
}

void read(nb::handle object, std::uint64_t& value) {
  if (!nb::try_cast(as_index(object), value))
    throw ValueError("wants an integer from 0 to 2^64 - 1");
}

void read(nb::handle object, double& value) {
  value = outlasting_exit([&] { return PyFloat_AsDouble(object.ptr()); });
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
}

void read(nb::handle object, std::string& value) {
  if (nb::isinstance<nb::bytes>(object)) {
    const auto bytes = nb::borrow<nb::bytes>(object);
    value.assign(bytes.c_str(), bytes.size());
    return;
  }
  if (!nb::isinstance<nb::str>(object)) refuse("a string", object);
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  value.assign(text, size);
}

void read(nb::handle object, Dims& value) {
  const Py_ssize_t length = PyLong_Check(object.ptr()) ? -1 : PySequence_Size(object.ptr());
  if (length < 0) {
    PyErr_Clear();
    value = from<std::int64_t>(object);
    return;
  }
  if (std::cmp_greater(length, max_dimensions)) {
    throw ValueError("an array has at most " + std::to_string(max_dimensions) +
                     " dimensions, got " + std::to_string(length));
  }
  for (const nb::handle entry : entries_of(object)) value.push_back(from<std::int64_t>(entry));
}

void read(nb::handle object, Axes& value) { read(object, value.listed); }

nb::handle dtype_object(DType dtype) {
  static std::array<nb::handle, dtype_count> objects;
  nb::handle& object = objects.at(static_cast<std::size_t>(dtype));
  if (!object.is_valid())
    object = numpy().attr("dtype")(std::string(name(dtype)).c_str()).release();
  return object;
}

void read(nb::handle object, DType& value) {
  value = float64;
  if (object.is_none()) return;
  const auto find = [&](const auto& matches) {
    for (std::size_t i = 0; i < dtype_count; ++i) {
      value = static_cast<DType>(i);
      if (matches(value)) return true;
    }
    return false;
  };
  if (find([&](DType dtype) { return object.is(dtype_object(dtype)); })) return;
  if (object.is(reinterpret_cast<PyObject*>(&PyFloat_Type))) return void(value = float64);
  if (object.is(reinterpret_cast<PyObject*>(&PyLong_Type))) return void(value = int64);
  static const nb::handle numpy_dtype = nb::object(numpy().attr("dtype")).release();
  const nb::object given = numpy_dtype(object);
  if (find([&](DType dtype) { return given.is(dtype_object(dtype)); })) return;
  if (!from<bool>(given.attr("isnative")) && is_host(default_device()))
    throw NotNumeric(std::string("wants native byte order, got ") + nb::repr(given).c_str());
  const char letter = nb::str(given.attr("kind")).c_str()[0];
  const auto size = nb::cast<std::int64_t>(given.attr("itemsize"));
  if (find([&](DType dtype) { return kind(dtype) == letter && itemsize(dtype) == size; })) return;
  throw NotNumeric(
      std::string("wants bool, integers, or real or complex floats of up to 64 bits, got dtype ") +
      nb::str(nb::handle(given)).c_str());
}

void read(nb::handle object, Scalar& value) {
  const Operand operand(object);
  if (!operand.array.defined()) {
    value = operand.number;
  } else if (operand.array.ndim() == 0) {
    value = Operand(number_of(operand.array)).number;
  } else {
    throw TypeError("wants a number, got shape " + to_string(operand.array.shape()));
  }
}

void read(nb::handle object, Casting& value) {
  read_choice(object, value, "casting", {"no", "equiv", "safe", "same_kind", "unsafe"});
}

void read(nb::handle object, Order& value) {
  read_choice(object, value, "order", {"C", "F", "A", "K", "c", "f", "a", "k"});
  value = static_cast<Order>(static_cast<int>(value) % 4);
}

void read(nb::handle object, Errors& value) {
  read_choice(object, value, "errors", {"raise", "nan"});
}
void read(nb::handle object, Side& value) { read_choice(object, value, "side", {"left", "right"}); }
void read(nb::handle object, fft::Norm& value) {
  if (!object.is_none()) read_choice(object, value, "norm", {"backward", "ortho", "forward"});
}
void read(nb::handle object, Indexing& value) {
  read_choice(object, value, "indexing", {"xy", "ij"});
}

void read(nb::handle object, PadMode& value) {
  read_choice(object, value, "mode",
              {"constant", "edge", "reflect", "symmetric", "wrap", "linear_ramp", "maximum", "mean",
               "median", "minimum", "empty", "odd reflect", "odd symmetric"});
}

void read(nb::handle object, IndexMode& value) {
  read_choice(object, value, "mode", {"raise", "wrap", "clip"});
}

void read(nb::handle object, BitOrder& value) {
  read_choice(object, value, "bitorder", {"big", "little"});
}

void read(nb::handle object, Overlap& value) {
  read_choice(object, value, "mode", {"full", "same", "valid"});
}

void read(nb::handle object, QuantileMethod& value) {
  read_choice(object, value, "method",
              {"inverted_cdf", "averaged_inverted_cdf", "closest_observation",
               "interpolated_inverted_cdf", "hazen", "weibull", "linear", "median_unbiased",
               "normal_unbiased", "lower", "higher", "midpoint", "nearest"});
}

void read(nb::handle object, Bins& value) {
  if (nb::isinstance<nb::str>(object)) {
    read_choice(object, value.emplace<BinRule>(), "bins",
                {"auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt"});
  } else if (const Operand given(object); given.array.defined() && given.array.ndim() != 0) {
    value = given.array;
  } else {
    value = from<std::int64_t>(object);
  }
}

void read(nb::handle object, std::pair<Input, Input>& value) {
  if (nb::len(object) != 2) throw ValueError("a range needs a lower and an upper end");
  read_fields(object, value.first, value.second);
}

void read(nb::handle object, CovOptions& value) {
  std::array<OptionalArray, 3> arrays;
  read_fields(object, arrays[0], value.rowvar, value.ddof, arrays[1], arrays[2], value.dtype);
  value.y = arrays[0];
  value.fweights = arrays[1];
  value.aweights = arrays[2];
}

namespace {

/// A tuple of dtypes and None, or letters as in `types`.
void read_signature(nb::handle object, std::size_t inputs, Options& options) {
  if (!nb::isinstance<nb::str>(object)) {
    read(object, options.signature);
    return;
  }
  if (from<std::string>(object).find("->") != inputs) {
    throw ValueError(std::string("signature wants a letter for each operand, as in dd->d, got ") +
                     nb::repr(object).c_str());
  }
  read(object.attr("replace")("->", ""), options.signature);
}

}  // namespace

void read_option(std::string_view keyword, nb::handle object, std::size_t inputs,
                 Options& options) {
  if (keyword == "where") {
    if (!object.is(Py_True)) read(object, options.where);
  } else if (keyword == "axes") {
    if (!nb::isinstance<nb::list>(object)) refuse("a list for axes", object);
    read(object, options.axes);
  } else if (keyword == "axis") {
    read(object, options.axis.emplace());
  } else if (keyword == "keepdims") {
    read(object, options.keepdims);
  } else if (keyword == "dtype") {
    read(object, options.dtype);
  } else if (keyword == "signature") {
    read_signature(object, inputs, options);
  } else if (keyword == "casting") {
    read(object, options.casting);
  } else if (keyword == "order") {
    if (!object.is_none()) read(object, options.order);
  } else if (keyword == "errors") {
    read(object, options.errors);
  } else if (keyword != "subok") {
    throw TypeError("got an unexpected keyword argument '" + std::string(keyword) + "'");
  }
}

void read(nb::handle object, Options& value) {
  for (const auto [keyword, entry] : nb::borrow<nb::dict>(object)) {
    if (const auto name = from<std::string>(keyword); name != "out") {
      read_option(name, entry, 1, value);
    } else if (nb::isinstance<nb::tuple>(entry)) {
      for (const nb::handle out : entry) value.out.push_back(from<Destination>(out));
    } else if (!entry.is_none()) {
      value.out = from<Destination>(entry);
    }
  }
}

void read(nb::handle object, ReduceOptions& value) {
  Destination out;
  nb::handle mask;
  read_fields(object, value.axis, value.dtype, out, value.keepdims, value.initial, mask);
  value.out = std::move(out);
  if (!mask.is(Py_True)) read(mask, value.where);
}

void read(nb::handle object, std::optional<linalg::NormOrder>& value) {
  if (nb::isinstance<nb::str>(object)) {
    value.emplace(from<std::string>(object));
  } else if (!object.is_none()) {
    value.emplace(from<double>(object));
  }
}

void read(nb::handle object, linalg::NormOptions& value) {
  read_fields(object, value.ord, value.axis, value.keepdims);
}

void read(nb::handle object, ScanOptions& value) {
  Destination out;
  read_fields(object, value.axis, value.dtype, out, value.include_initial);
  value.out = std::move(out);
}

void read(nb::handle object, Padding& value) {
  read_fields(object, value.before, value.after, value.value_before, value.value_after,
              value.length_before, value.length_after);
}

Device device_from(nb::handle object) {
  if (object.is_none()) return default_device();
  if (nb::isinstance<Device>(object)) return nb::cast<Device>(object);
  if (!nb::isinstance<nb::str>(object)) refuse("a device or the name of a back end", object);
  const auto name = from<std::string>(object);
  // NumPy's one device.
  if (name == "cpu") return is_host(default_device()) ? default_device() : Device("native");
  return name;
}

Cuts cuts_from(nb::handle object) {
  if (PyLong_Check(object.ptr())) return from<std::int64_t>(object);
  const auto scope = use("native");
  const auto given = from<Array>(object);
  if (given.ndim() == 0 && kind(given.dtype()) != 'c') return given.item<std::int64_t>();
  if (given.ndim() > 1 ||
      (given.size() != 0 && !can_cast(given.dtype(), int64, Casting::same_kind))) {
    throw TypeError("wants a number or a vector of integers, got " +
                    std::string(name(given.dtype())) + " of shape " + to_string(given.shape()));
  }
  return given.to_vector<std::int64_t>();
}

BlockList blocks_from(nb::handle object, std::size_t depth) {
  if (PyTuple_Check(object.ptr())) refuse("lists to arrange the blocks", object);
  if (!PyList_Check(object.ptr())) return from<Array>(object);
  if (depth == max_dimensions) throw ValueError("the lists are nested too deeply");
  std::vector<BlockList> entries;
  for (const nb::handle entry : entries_of(object))
    entries.push_back(blocks_from(entry, depth + 1));
  return BlockList(std::move(entries));
}

nb::tuple tuple_of(const Dims& dims) {
  nb::list entries;
  for (const std::int64_t entry : dims) entries.append(entry);
  return nb::tuple(entries);
}

}  // namespace corewise::python
