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
#include <utility>
#include <vector>

#include "objects.hpp"

namespace corewise::python {
namespace {

nb::handle ndarray_class;
nb::handle cuda_borrower;

bool is_host(Device device) { return device.backend().memory->is_host(); }

/// Undefined if the elements are not aligned.
Array wrap_buffer(nb::handle owner, DType dtype, bool may_copy = true) {
  Py_buffer view;
  if (PyObject_GetBuffer(owner.ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  Dims shape;
  Dims strides;
  const std::int64_t alignment = itemsize(dtype) / (kind(dtype) == 'c' ? 2 : 1);
  bool aligned = reinterpret_cast<std::intptr_t>(view.buf) % alignment == 0;
  for (int axis = 0; axis < view.ndim; ++axis) {
    const bool whole = view.strides[axis] % itemsize(dtype) == 0;
    shape.push_back(view.shape[axis]);
    strides.push_back(whole ? view.strides[axis] : 0);
    aligned = aligned && (whole || view.shape[axis] == 1);
  }
  if (!aligned && view.len != 0) return {};
  const Array host =
      backend("native").wrap(aligned ? view.buf : nullptr, dtype, view.readonly == 0, shape,
                             {.strides = strides, .owner = shared_owner(owner)});
  if (!may_copy && !is_host(default_device())) {
    throw ValueError("cannot share a NumPy array with " + std::string(default_device().name()) +
                     "; copy it with to_device");
  }
  return host.device() == default_device() ? host : host.to_device(default_device());
}

bool is_numpy_array(nb::handle object) {
  return PyObject_TypeCheck(object.ptr(),
                            reinterpret_cast<PyTypeObject*>(numpy().attr("ndarray").ptr())) != 0;
}

bool is_nested(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

/// For lists that hold arrays which NumPy cannot read.
Array stack_entries(nb::handle lists, std::optional<DType> wanted) {
  std::vector<Array> entries;
  for (const nb::handle entry : entries_of(lists)) {
    const Held* const held = held_by(entry);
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

bool holds_opaque(nb::handle object, std::size_t depth) {
  if (const Held* held = held_by(object))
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
      if (Py_REFCNT(link) > 1 || !is_numpy_array(link)) return true;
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

void set_ndarray_class(nb::handle type) {
  if (!nb::issubclass(type, nb::type<Held>())) refuse("a subclass of Array", type);
  ndarray_class = type.inc_ref();
}

void set_cuda_borrower(nb::handle function) { cuda_borrower = function.inc_ref(); }

const Held* held_by(nb::handle object) {
  return object.type().is(ndarray_class) && nb::inst_ready(object) ? nb::inst_ptr<Held>(object)
                                                                   : nullptr;
}

nb::object make_ndarray(Array array, bool is_scalar) {
  nb::object object = nb::inst_alloc(ndarray_class);
  new (nb::inst_ptr<Held>(object)) Held{std::move(array), is_scalar};
  nb::inst_mark_ready(object);
  return object;
}

nb::object make_value(Array array) {
  const bool is_scalar = array.ndim() == 0;
  return make_ndarray(std::move(array), is_scalar);
}

Array viewable(const Held& held) {
  return held.is_scalar ? detail::as_strong(held.array).copy() : held.array;
}

Array adopt(nb::handle object, bool may_copy, std::optional<DType> wanted) {
  if (is_numpy_array(object) && nb::hasattr(object, "_mask")) {
    throw TypeError("would lose the mask of a MaskedArray; pass its filled() or compressed()");
  }
  if (!is_nested(object) && nb::hasattr(object, "__cuda_array_interface__")) {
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
  const nb::object stored = host.attr("dtype");
  const auto dtype = from<DType>(stored);
  if (stored.is(dtype_object(dtype)) || from<bool>(stored.attr("isnative"))) {
    if (Array shared = wrap_buffer(host, dtype, may_copy); shared.defined()) return shared;
  }
  if (!may_copy)
    throw ValueError("cannot share an unaligned or byte-swapped array; it needs a copy");
  return wrap_buffer(call_python(host.attr("astype"), nb::make_tuple(dtype_object(dtype))), dtype);
}

void refuse_mixed_memories(std::string_view function, std::span<PyObject* const> arguments) {
  const auto is_remote = [](PyObject* x) {
    return held_by(x) != nullptr && !is_host(held_by(x)->array.device());
  };
  const auto remote = std::ranges::find_if(arguments, is_remote);
  if (remote == arguments.end()) return;
  for (const nb::handle argument : arguments) {
    if (held_by(argument) != nullptr || !is_numpy_array(argument) ||
        nb::cast<int>(argument.attr("ndim")) == 0)
      continue;
    throw ValueError(std::string(function) + ": operands must share one memory, got " +
                     std::string(held_by(*remote)->array.device().name()) +
                     " and a NumPy array; move one with asarray or to_device");
  }
}

bool overrides_ufuncs(nb::handle object) {
  if (held_by(object) != nullptr || PyFloat_CheckExact(object.ptr()) ||
      PyLong_CheckExact(object.ptr())) {
    return false;
  }
  const nb::object method = nb::type_lookup(object.type(), "__array_ufunc__");
  return method.is_valid() && !object.type().is(ndarray_class) &&
         !method.is(nb::type_lookup(numpy().attr("ndarray"), "__array_ufunc__"));
}

Operand::Operand(nb::handle object) {
  PyObject* const raw = object.ptr();
  if (const Held* held = held_by(object)) {
    array = held->array;
  } else if (PyFloat_CheckExact(raw)) {  // NumPy's scalars are subclasses, and are not weak.
    number = PyFloat_AS_DOUBLE(raw);
  } else if (PyBool_Check(raw)) {
    number = raw == Py_True;
  } else if (PyComplex_CheckExact(raw)) {
    number = nb::cast<std::complex<double>>(object);
  } else if (!PyLong_CheckExact(raw)) {
    array = adopt(object);
  } else if (std::int64_t small = 0; nb::try_cast(object, small)) {
    number = small;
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

void read(nb::handle object, Array& value) {
  const Held* held = held_by(object);
  value = held != nullptr ? detail::as_strong(held->array) : adopt(object);
}

void read(nb::handle object, OptionalArray& value) {
  if (!object.is_none()) read(object, static_cast<Array&>(value));
}

void read(nb::handle object, Destination& value) {
  if (object.is_none()) return;
  const Held* held = held_by(object);
  if (held == nullptr && !is_numpy_array(object)) refuse("an array to write to", object);
  value = {held != nullptr ? held->array : adopt(object, false)};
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
