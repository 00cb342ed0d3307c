// The operators of every kind of array.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "array_classes.hpp"
#include "scalar_arithmetic.hpp"
#include "short_calls.hpp"

namespace corewise::python {
namespace {

/// Where our array stands.
enum class Role : std::uint8_t { left, right, in_place };

nb::object not_implemented() { return nb::borrow(Py_NotImplemented); }

nb::str name_of(const Gufunc& ufunc) { return nb::str(ufunc.name().data(), ufunc.name().size()); }

/// As NumPy's operators do: step aside for a type that opts out, else let it override the ufunc.
nb::object apply_overridden(const Gufunc& ufunc, Role role, nb::handle self, nb::handle other) {
  if (role != Role::in_place && other.type().attr("__array_ufunc__").is_none())
    return not_implemented();
  const nb::object twin = numpy().attr(name_of(ufunc));
  if (role == Role::in_place) return twin(self, other, self);
  return role == Role::left ? twin(self, other) : twin(other, self);
}

nb::object apply_to_foreign(const Gufunc& ufunc, Role role, nb::handle self, nb::handle other) {
  return call_python(
      numpy_fallback().attr("operate"),
      nb::make_tuple(name_of(ufunc), self, other, role == Role::right, role == Role::in_place));
}

nb::object apply(const BinaryUfunc& ufunc, Role role, nb::handle self, nb::handle other) {
  const std::optional<Held> held = held_by(self);
  if (!held) return not_implemented();
  if (role == Role::in_place && held->is_scalar) role = Role::left;
  const std::optional<Held> other_held = held_by(other);
  std::array<Operand, 2> operands;
  if (!other_held && !operands[1].read_small_number(other)) {
    if (overrides_ufuncs(other)) return apply_overridden(ufunc, role, self, other);
    refuse_mixed_memories(ufunc.name(), std::array{self.ptr(), other.ptr()});
    // `[0] * n` repeats the list.
    if (held->is_scalar && &ufunc == &multiply &&
        (PyList_Check(other.ptr()) || PyTuple_Check(other.ptr()))) {
      return not_implemented();
    }
    try {
      const auto scope = use(held->array.device());
      operands[0].array = held->array;
      operands[1] = Operand(other);
    } catch (const NotNumeric&) {
      return apply_to_foreign(ufunc, role, self, other);
    } catch (const TypeError&) {
      return not_implemented();
    }
    settle_huge_integers(ufunc, operands);
  }
  Input value = other_held ? detail::borrowed(other_held->array) : operands[1].input();
  if (role == Role::left) return make_value(ufunc(detail::borrowed(held->array), std::move(value)));
  if (role == Role::right)
    return make_value(ufunc(std::move(value), detail::borrowed(held->array)));
  if (&ufunc == &matmul && (value.array() == nullptr || value.array()->ndim() < 2)) {
    throw ValueError("matmul: @= needs a second operand of at least 2 dimensions");
  }
  ufunc(detail::borrowed(held->array), std::move(value), {.out = held->array});
  return nb::borrow(self);
}

template <const BinaryUfunc& Function, class Shortcut, bool InPlace = false>
PyObject* binary(PyObject* a, PyObject* b) {
  if (!is_host_array(a) && !is_host_array(b)) {
    if (PyObject* result = on_single_numbers<Shortcut>(a, b)) return result;
    if (PyErr_Occurred() != nullptr) return nullptr;
  }
  return as_slot_result([&] {
    static const detail::ShortUfunc short_form(Function.name());
    const std::array operands{a, b};
    PyObject* const out = InPlace && is_host_array(a) ? a : nullptr;
    if (!InPlace || is_ours(a)) {
      nb::object result = &Function == &matmul && !InPlace
                              ? dot_shortly(operands)
                              : call_shortly(short_form, operands, out);
      if (result.is_valid()) return result;
    }
    if (!is_ours(a)) return apply(Function, Role::right, b, a);
    return apply(Function, InPlace ? Role::in_place : Role::left, a, b);
  });
}

template <bool InPlace>
PyObject* raise_to(PyObject* base, PyObject* exponent, PyObject* modulus) {
  if (modulus != Py_None) return not_implemented().release().ptr();
  return binary<pow, shortcuts::Power, InPlace>(base, exponent);
}

PyObject* compare(PyObject* a, PyObject* b, int relation) {
  using shortcuts::Comparison;
  switch (relation) {
    case Py_EQ: return binary<equal, Comparison<std::equal_to<>>>(a, b);
    case Py_NE: return binary<not_equal, Comparison<std::not_equal_to<>>>(a, b);
    case Py_LT: return binary<less, Comparison<std::less<>>>(a, b);
    case Py_LE: return binary<less_equal, Comparison<std::less_equal<>>>(a, b);
    case Py_GT: return binary<greater, Comparison<std::greater<>>>(a, b);
    default: return binary<greater_equal, Comparison<std::greater_equal<>>>(a, b);
  }
}

template <const UnaryUfunc& Function, class Shortcut = shortcuts::None>
PyObject* unary(PyObject* self) {
  if (PyObject* result = on_single_number<Shortcut>(self)) return result;
  return as_slot_result([&] {
    static const detail::ShortUfunc short_form(Function.name());
    if (nb::object result = call_shortly(short_form, {&self, 1}); result.is_valid()) return result;
    const Array x = from<Held>(self).array;
    if (&Function == &bitwise_invert && detail::is_traced_number(x) && x.dtype() == bool_)
      throw TypeError("invert: in Python ~ of a plain bool is -1 or -2; write logical_not");
    return make_value(Function(x));
  });
}

template <const BinaryUfunc& Function, class Shortcut>
void add_slots(std::vector<PyType_Slot>& slots, int plain, int in_place) {
  slots.push_back(slot(plain, binary<Function, Shortcut>));
  slots.push_back(slot(in_place, binary<Function, Shortcut, true>));
}

}  // namespace

std::vector<PyType_Slot> operator_slots() {
  using namespace shortcuts;  // NOLINT(google-build-using-namespace)
  std::vector slots{
      slot(Py_nb_power, raise_to<false>),       slot(Py_nb_inplace_power, raise_to<true>),
      slot(Py_tp_richcompare, compare),         slot(Py_nb_negative, unary<negative, Negative>),
      slot(Py_nb_positive, unary<positive>),    slot(Py_nb_absolute, unary<abs, Abs>),
      slot(Py_nb_invert, unary<bitwise_invert>)};
  // clang-format off
  add_slots<add, Arithmetic<std::plus<>>>(slots, Py_nb_add, Py_nb_inplace_add);
  add_slots<subtract, Arithmetic<std::minus<>>>(slots, Py_nb_subtract, Py_nb_inplace_subtract);
  add_slots<multiply, Arithmetic<std::multiplies<>>>(slots, Py_nb_multiply, Py_nb_inplace_multiply);
  add_slots<divide, Divide>(slots, Py_nb_true_divide, Py_nb_inplace_true_divide);
  add_slots<floor_divide, OnNaturals<std::divides<>>>(slots, Py_nb_floor_divide, Py_nb_inplace_floor_divide);
  add_slots<remainder, OnNaturals<std::modulus<>>>(slots, Py_nb_remainder, Py_nb_inplace_remainder);
  add_slots<matmul, None>(slots, Py_nb_matrix_multiply, Py_nb_inplace_matrix_multiply);
  add_slots<bitwise_and, Bitwise<std::bit_and<>>>(slots, Py_nb_and, Py_nb_inplace_and);
  add_slots<bitwise_or, Bitwise<std::bit_or<>>>(slots, Py_nb_or, Py_nb_inplace_or);
  add_slots<bitwise_xor, Bitwise<std::bit_xor<>>>(slots, Py_nb_xor, Py_nb_inplace_xor);
  add_slots<bitwise_left_shift, Shift<true>>(slots, Py_nb_lshift, Py_nb_inplace_lshift);
  add_slots<bitwise_right_shift, Shift<false>>(slots, Py_nb_rshift, Py_nb_inplace_rshift);
  // clang-format on
  return slots;
}

}  // namespace corewise::python
