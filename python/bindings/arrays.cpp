// Arrays and numbers, in both directions.

#include <nanobind/stl/complex.h>

#include <algorithm>
#include <complex>
#include <corewise/extension.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "array_classes.hpp"

namespace corewise::python {
namespace {

nb::handle cuda_borrower;

/// Moves it to the default back end.
Array adopt_view(nb::handle owner, const detail::HostView& view, bool may_copy) {
  const Device device = default_device();
  if (is_host(device)) return wrap_view(device, view, owner);
  if (!may_copy) {
    throw ValueError("cannot share a NumPy array with " + std::string(device.name()) +
                     "; copy it with to_device");
  }
  return wrap_view("native", view, owner).to_device(device);
}

/// Its meaning would be lost: that of a mask, of a matrix's operators, or of a program's subclass.
void refuse_special_subclass(nb::handle array) {
  if (nb::hasattr(array, "_mask"))
    throw NotNumeric("would lose the mask of a MaskedArray; pass its filled() or compressed()");
  if (from<bool>(numpy_fallback().attr("keeps_its_class")(array)))
    throw NotNumeric(std::string("would lose the class ") + nb::inst_name(array).c_str());
}

bool is_nested(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

/// For lists that hold arrays which NumPy cannot read.
Array stack_entries(nb::handle lists, std::optional<DType> wanted) {
  std::vector<Array> entries;
  for (const nb::handle entry : entries_of(lists)) {
    const Held* const held = as_opaque(entry);
    if (wanted && held != nullptr && detail::is_traced_number(held->array)) {
      copyto(entries.emplace_back(backend("native").empty({}, *wanted)), held->array,
             Casting::unsafe);  // Unlike a cast, this refuses a number that does not fit.
    } else {
      entries.push_back(from<Array>(entry));
    }
  }
  const Array stacked = stack(entries);
  return asarray(stacked, wanted.value_or(stacked.dtype()));
}

}  // namespace

bool is_host(Device device) { return device.backend().memory->is_host(); }

bool holds_opaque(nb::handle object, std::size_t depth) {
  if (const Held* held = as_opaque(object))
    return detail::is_traced(held->array) || !is_host(held->array.device());
  if (!is_nested(object) || depth > max_dimensions) return false;
  for (const nb::handle entry : object) {
    if (holds_opaque(entry, depth + 1)) return true;
  }
  return false;
}

std::shared_ptr<const void> shared_owner(nb::handle object) {
  const auto release = [](void* owned) {
    if (nb::is_alive())
      with_gil([&] { outlasting_exit([&] { Py_DecRef(static_cast<PyObject*>(owned)); }); });
  };
  // A NumPy array may be a view of another, which is its base.
  const auto is_shared = [](void* owned) {
    for (auto* link = static_cast<PyObject*>(owned); link != Py_None;) {
      if (Py_REFCNT(link) > 1 || !is_numpy_array(link) || is_host_array(link)) return true;
      link = nb::getattr(link, "base").ptr();
    }
    return false;
  };
  return {object.inc_ref().ptr(), detail::ForeignOwner{object.ptr(), release, is_shared}};
}

nb::handle numpy() {
  static nb::handle module;
  if (!module.is_valid()) module = nb::module_::import_("numpy").release();
  return module;
}

nb::object numpy_fallback() { return nb::module_::import_("corewise._numpy_fallback"); }

void set_cuda_borrower(nb::handle function) { cuda_borrower = function.inc_ref(); }

Array wrap_view(Device device, const detail::HostView& view, nb::handle owner) {
  Dims shape;
  WrapOptions options{.owner = shared_owner(owner)};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    shape.push_back(view.shape[axis]);
    // NumPy allows any stride where there is no second element.
    const bool is_whole = view.strides[axis] % itemsize(view.dtype) == 0;
    options.strides.push_back(is_whole ? view.strides[axis] : 0);
  }
  const bool is_empty = std::ranges::count(shape, 0) != 0;
  return backend(device).wrap(is_empty ? nullptr : view.first, view.dtype, view.writeable, shape,
                              options);
}

Array adopt(nb::handle object, bool may_copy, std::optional<DType> wanted) {
  static const nb::handle plain_class = nb::object(numpy().attr("ndarray")).release();
  if (object.type().is(plain_class) && !wanted) {
    if (const auto view = view_of_numpy(object)) return adopt_view(object, *view, may_copy);
  } else if (is_numpy_array(object)) {
    refuse_special_subclass(object);
  } else if (const auto dtype = dtype_of_numpy_scalar(object);
             dtype && !wanted && is_host(default_device())) {
    return detail::from_element(default_device(), *dtype, object.ptr() + 1);
  } else if (!is_nested(object) && nb::hasattr(object, "__cuda_array_interface__")) {
    const auto borrowed = from<Array>(cuda_borrower(object));
    return asarray(borrowed, wanted.value_or(borrowed.dtype()));
  }
  const bool is_tracing = detail::current_scope() != 0;
  if (is_tracing && is_nested(object) && holds_opaque(object)) return stack_entries(object, wanted);
  nb::object host;
  try {
    host = call_python(numpy().attr("asarray"),
                       nb::make_tuple(object, wanted ? dtype_object(*wanted) : nb::none()));
  } catch (const nb::python_error&) {
    if (!is_nested(object) || !holds_opaque(object)) throw;
    return stack_entries(object, wanted);
  }
  if (const auto view = view_of_numpy(host)) return adopt_view(host, *view, may_copy);
  const nb::object given = host.attr("dtype");
  const bool is_swapped = !from<bool>(given.attr("isnative"));
  const auto dtype = from<DType>(is_swapped ? given.attr("newbyteorder")("=") : given);
  if (!may_copy)
    throw ValueError("cannot share an unaligned or byte-swapped array; it needs a copy");
  return adopt(call_python(host.attr("astype"), nb::make_tuple(dtype_object(dtype))));
}

void refuse_mixed_memories(std::string_view function, std::span<PyObject* const> arguments) {
  const auto is_remote = [](PyObject* x) {
    return as_opaque(x) != nullptr && !is_host(as_opaque(x)->array.device());
  };
  const auto remote = std::ranges::find_if(arguments, is_remote);
  if (remote == arguments.end()) return;
  for (const nb::handle argument : arguments) {
    if (is_ours(argument) || !is_numpy_array(argument) || nb::cast<int>(argument.attr("ndim")) == 0)
      continue;
    throw ValueError(std::string(function) + ": operands must share one memory, got " +
                     std::string(as_opaque(*remote)->array.device().name()) +
                     " and a NumPy array; move one with asarray or to_device");
  }
}

bool overrides_ufuncs(nb::handle object) {
  if (is_ours(object) || PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr())) {
    return false;
  }
  const nb::object method = nb::type_lookup(object.type(), "__array_ufunc__");
  return method.is_valid() &&
         !method.is(nb::type_lookup(numpy().attr("ndarray"), "__array_ufunc__"));
}

bool Operand::read_small_number(nb::handle object) {
  if (PyFloat_CheckExact(object.ptr())) {  // NumPy's scalars are subclasses, and are not weak.
    number = PyFloat_AsDouble(object.ptr());
    return true;
  }
  if (!PyLong_CheckExact(object.ptr())) return false;
  int overflow = 0;
  number = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  return overflow == 0;
}

Operand::Operand(nb::handle object) {
  PyObject* const raw = object.ptr();
  if (read_small_number(object)) return;
  if (std::optional<Held> held = held_by(object)) {
    array = std::move(held->array);
  } else if (PyBool_Check(raw)) {
    number = raw == Py_True;
  } else if (PyComplex_CheckExact(raw)) {
    number = nb::cast<std::complex<double>>(object);
  } else if (!PyLong_CheckExact(raw)) {
    array = adopt(object);
  } else if (std::uint64_t large = 0; nb::try_cast(object, large)) {
    number = large;
  } else {
    number = from<double>(object);
    is_huge = true;
  }
}

Operand::operator Input() const {
  if (is_huge) throw OverflowError("a Python integer does not fit in 64 bits");
  return input();
}

void read(nb::handle object, Operand& value) { value = Operand(object); }

void read(nb::handle object, Input& value) { value = Operand(object).operator Input(); }

void read(nb::handle object, Array& value) {
  const std::optional<Held> held = held_by(object);
  value = held ? detail::as_strong(held->array) : adopt(object);
}

void read(nb::handle object, Held& value) {
  std::optional<Held> held = held_by(object);
  if (!held) refuse("one of our arrays", object);
  value = std::move(*held);
}

void read(nb::handle object, OptionalArray& value) {
  if (!object.is_none()) read(object, static_cast<Array&>(value));
}

void read(nb::handle object, Destination& value) {
  if (object.is_none()) return;
  if (HostScalar* scalar = as_host_scalar(object)) {
    value = {wrap_view(scalar->device, {&scalar->element, scalar->dtype, true, {}, {}}, object)};
    return;
  }
  const std::optional<Held> held = held_by(object);
  if (!held && !is_numpy_array(object)) refuse("an array to write to", object);
  value = {held ? held->array : adopt(object, false)};
}

nb::object number_of(const Array& array) {
  switch (kind(array.dtype())) {
    case 'b': return nb::bool_(array.item<bool>());
    case 'i': return nb::int_(array.item<std::int64_t>());
    case 'u': return nb::int_(array.item<std::uint64_t>());
    case 'f': return nb::float_(array.item<double>());
    default: return nb::cast(array.item<std::complex<double>>());
  }
}

}  // namespace corewise::python
