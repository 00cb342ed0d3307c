// The part of `ndarray` that must be quick or needs C: attributes, operators and the buffer.

#include <nanobind/stl/string.h>

#include <array>
#include <corewise/extension.hpp>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "module.hpp"

namespace corewise::python {
namespace {

enum class Role : std::uint8_t { left, right, in_place };

nb::object not_implemented() { return nb::borrow(Py_NotImplemented); }

/// As NumPy's operators do: step aside for a type that opts out, else let it override the ufunc.
nb::object apply_overridden(const Gufunc& ufunc, Role role, nb::handle self, nb::handle other) {
  if (role != Role::in_place && other.type().attr("__array_ufunc__").is_none())
    return not_implemented();
  const nb::object twin = numpy().attr(nb::str(ufunc.name().data(), ufunc.name().size()));
  if (role == Role::in_place) return twin(self, other, self);
  return role == Role::left ? twin(self, other) : twin(other, self);
}

nb::object apply(const BinaryUfunc& ufunc, Role role, nb::handle self, nb::handle other) {
  const Held* held = held_by(self);
  if (held == nullptr) return not_implemented();
  if (role == Role::in_place && held->is_scalar) role = Role::left;
  const Held* other_held = held_by(other);
  std::array<Operand, 2> operands;
  if (other_held == nullptr) {
    if (overrides_ufuncs(other)) return apply_overridden(ufunc, role, self, other);
    refuse_mixed_memories(ufunc.name(), std::array{self.ptr(), other.ptr()});
    // `[0] * n` repeats the list.
    if (held->is_scalar && &ufunc == &multiply &&
        (PyList_Check(other.ptr()) || PyTuple_Check(other.ptr()))) {
      return not_implemented();
    }
    try {
      const auto scope = use(held->array.device());
      operands = {Operand(self), Operand(other)};
    } catch (const TypeError&) {
      return not_implemented();
    }
    settle_huge_integers(ufunc, operands);
  }
  Input value = other_held != nullptr ? detail::borrowed(other_held->array) : operands[1].input();
  if (role == Role::left) return make_value(ufunc(detail::borrowed(held->array), std::move(value)));
  if (role == Role::right)
    return make_value(ufunc(std::move(value), detail::borrowed(held->array)));
  if (&ufunc == &matmul && (value.array() == nullptr || value.array()->ndim() < 2)) {
    throw ValueError("matmul: @= needs a second operand of at least 2 dimensions");
  }
  ufunc(held->array, std::move(value), {.out = held->array});
  return nb::borrow(self);
}

void bind_operators(nb::class_<Held>& type) {
  const auto bind = [&](const std::string& name, const BinaryUfunc& ufunc, Role role) {
    type.def(("__" + name + "__").c_str(),
             [function = &ufunc, role](nb::handle self, nb::handle other) {
               return apply(*function, role, self, other);
             },
             nb::arg().none());
  };
  using Binary = std::initializer_list<std::pair<std::string, const BinaryUfunc&>>;
  for (const auto& [name, ufunc] : Binary{{"add", add},
                                          {"sub", subtract},
                                          {"mul", multiply},
                                          {"truediv", divide},
                                          {"floordiv", floor_divide},
                                          {"mod", remainder},
                                          {"pow", pow},
                                          {"matmul", matmul},
                                          {"and", bitwise_and},
                                          {"or", bitwise_or},
                                          {"xor", bitwise_xor},
                                          {"lshift", bitwise_left_shift},
                                          {"rshift", bitwise_right_shift}}) {
    bind(name, ufunc, Role::left);
    bind("r" + name, ufunc, Role::right);
    bind("i" + name, ufunc, Role::in_place);
  }
  for (const auto& [name, ufunc] : Binary{{"eq", equal},
                                          {"ne", not_equal},
                                          {"lt", less},
                                          {"le", less_equal},
                                          {"gt", greater},
                                          {"ge", greater_equal}}) {
    bind(name, ufunc, Role::left);
  }
  using Unary = std::initializer_list<std::pair<const char*, const UnaryUfunc&>>;
  for (const auto& [name, ufunc] : Unary{{"__neg__", negative},
                                         {"__pos__", positive},
                                         {"__abs__", abs},
                                         {"__invert__", bitwise_invert}}) {
    type.def(name, [function = &ufunc](const Held& self) {
      if (function == &bitwise_invert && detail::is_traced_number(self.array) &&
          self.array.dtype() == bool_) {
        throw TypeError("invert: in Python ~ of a plain bool is -1 or -2; write logical_not");
      }
      return make_value((*function)(self.array));
    });
  }
}

void describe_buffer(const Array& x, Py_buffer& view, int flags) {
  static constexpr std::array formats{"?", "b", "B", "h", "H", "i",  "I",
                                      "l", "L", "e", "f", "d", "Zf", "Zd"};
  const auto asks = [&](int flag) { return (flags & flag) == flag; };
  const bool laid_out = asks(PyBUF_ANY_CONTIGUOUS) ? x.c_contiguous() || x.f_contiguous()
                        : asks(PyBUF_F_CONTIGUOUS) ? x.f_contiguous()
                        : asks(PyBUF_C_CONTIGUOUS) || !asks(PyBUF_STRIDES) ? x.c_contiguous()
                                                                           : true;
  if (!laid_out || (asks(PyBUF_WRITABLE) && !x.writeable())) {
    PyErr_SetString(PyExc_BufferError,
                    laid_out ? "the array is read-only" : "the array is not contiguous");
    throw nb::python_error();
  }
  // An array's shape and strides never change, so the view can point at them.
  view = {.buf = const_cast<void*>(x.untyped_data()),
          .obj = nullptr,
          .len = x.nbytes(),
          .itemsize = itemsize(x.dtype()),
          .readonly = x.writeable() ? 0 : 1,
          .ndim = asks(PyBUF_ND) ? static_cast<int>(x.ndim()) : 1,
          .format = asks(PyBUF_FORMAT)
                        ? const_cast<char*>(formats.at(static_cast<std::size_t>(x.dtype())))
                        : nullptr,
          .shape = asks(PyBUF_ND) ? const_cast<Py_ssize_t*>(x.shape().data()) : nullptr,
          .strides = asks(PyBUF_STRIDES) ? const_cast<Py_ssize_t*>(x.strides().data()) : nullptr,
          .suboffsets = nullptr,
          .internal = nullptr};
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  try {
    view->obj = nullptr;
    const Held* held = held_by(self);
    if (held == nullptr) refuse("an initialised array", self);
    describe_buffer(held->array, *view, flags);
    if (held->is_scalar) {
      nb::object copy = make_ndarray(viewable(*held));
      describe_buffer(nb::inst_ptr<Held>(copy)->array, *view, flags);
      view->obj = copy.release().ptr();
    } else {
      view->obj = Py_NewRef(self);
    }
    return 0;
  } catch (...) {
    raise_in_python();
    return -1;
  }
}

}  // namespace

void bind_ndarray(nb::module_& module) {
  static const std::array<PyType_Slot, 2> slots{
      {{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)}, {}}};
  nb::class_<Held> type(module, "Array", nb::type_slots(slots.data()), nb::is_weak_referenceable());
  type.def_prop_ro(
          "dtype", [](const Held& x) { return dtype_object(x.array.dtype()); },
          "The type of the elements, as a NumPy dtype.")
      .def_prop_ro(
          "shape", [](const Held& x) { return tuple_of(x.array.shape()); },
          "The extent of each axis.")
      .def_prop_ro(
          "strides", [](const Held& x) { return tuple_of(x.array.strides()); },
          "The bytes between neighbours along each axis.")
      .def_prop_ro(
          "ndim", [](const Held& x) { return x.array.ndim(); }, "The number of axes.")
      .def_prop_ro(
          "size", [](const Held& x) { return x.array.size(); }, "The number of elements.")
      .def_prop_ro(
          "device", [](const Held& x) { return x.array.device(); }, "The back end that holds it.")
      .def_prop_ro(
          "T", [](const Held& x) { return make_ndarray(x.array.T(), x.is_scalar); },
          "A view with the axes reversed.")
      .def_prop_ro(
          "mT", [](const Held& x) { return make_ndarray(x.array.mT()); },
          "A view with the last two axes swapped.")
      .def_prop_ro("_flags",
                   [](const Held& x) {
                     return nb::make_tuple(x.array.c_contiguous(), x.array.f_contiguous(),
                                           x.array.writeable());
                   })
      .def_prop_ro("_is_traced", [](const Held& x) { return detail::is_traced(x.array); })
      .def_prop_ro("_is_traced_number",
                   [](const Held& x) { return detail::is_traced_number(x.array); })
      .def_prop_ro("_is_on_host",
                   [](const Held& x) { return x.array.device().backend().memory->is_host(); })
      .def_ro("_is_scalar", &Held::is_scalar)
      .def("_number_part",
           [](const Held& x, bool is_imaginary) {
             // Of a traced number, and still one.
             if (!is_imaginary) return make_value(real(x.array));
             if (kind(x.array.dtype()) == 'c') return make_value(imag(x.array));
             return make_value(pow(x.array, 0) - 1);
           })
      .def("_number", [](const Held& x) { return number_of(x.array); })
      .def("__bool__", [](const Held& x) { return x.array.item<bool>(); })
      .def("__str__", [](const Held& x) { return to_string(x.array); })
      .def("__repr__", [](const Held& x) { return repr(x.array); })
      .def(
          "__getitem__", [](const Held& x, nb::handle key) { return get_item(x, key); },
          nb::arg().none())
      .def(
          "__setitem__",
          [](const Held& x, nb::handle key, nb::handle value) { set_item(x, key, value); },
          nb::arg().none(), nb::arg().none());
  bind_operators(type);
  module.def("set_ndarray_class", set_ndarray_class);
}

}  // namespace corewise::python
