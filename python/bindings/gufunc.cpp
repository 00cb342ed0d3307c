// One binding for every gufunc in the registry.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "module.hpp"
#include "short_calls.hpp"

namespace corewise::python {
namespace {

struct BoundGufunc : Gufunc {
  /// Where a namespace's gufunc puts the arrays that it converts. Only a name, so that the
  /// namespace of an unavailable back end can still be imported.
  std::optional<std::string> home;
  /// Its number of inputs if that is at most 2 and it has one output, else 0.
  std::size_t plain_inputs = nout() == 1 && nin() <= 2 ? nin() : 0;
  /// Whether the Python object's `_check_captures()` must run before each call.
  bool has_captures = false;
  /// Only a built-in has a summary.
  detail::ShortUfunc short_form{summary().empty() ? "" : name()};
  bool is_matmul = !summary().empty() && name() == "matmul";

  /// The short way for our arrays, a number second, and no keywords.
  /// Null if the call is not of that kind.
  nb::object call_plainly(const nb::tuple& arguments) const {
    if (plain_inputs == 0 || arguments.size() != plain_inputs) return {};
    const auto operands = items_of(arguments);
    if (nb::object result = is_matmul ? dot_shortly(operands) : call_shortly(short_form, operands);
        result.is_valid()) {
      return result;
    }
    std::array<Array, 2> arrays;
    std::array<Input, 2> inputs;
    for (std::size_t i = 0; i < plain_inputs; ++i) {
      std::optional<Held> held = held_by(arguments[i]);
      if (Operand operand; !held && i == 1 && operand.read_small_number(arguments[i])) {
        inputs[i] = operand.number;
        continue;
      }
      if (!held || (held->is_scalar && detail::is_traced_number(held->array))) return {};
      arrays[i] = std::move(held->array);
      inputs[i] = detail::borrowed(arrays[i]);
    }
    static const Options none;
    Array result;
    call(std::span(inputs).first(plain_inputs), none, {&result, 1});
    return make_value(std::move(result));
  }
};

/// The arguments of one call.
class Invocation {
 public:
  Invocation(const Gufunc& gufunc, const nb::tuple& arguments, nb::handle keywords)
      : gufunc_(gufunc) {
    const std::size_t inputs = gufunc.nin();
    if (arguments.size() < inputs || arguments.size() > inputs + gufunc.nout()) {
      throw TypeError("takes " + std::to_string(inputs) + " to " +
                      std::to_string(inputs + gufunc.nout()) + " positional arguments, got " +
                      std::to_string(arguments.size()));
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      i < inputs ? operands_.push_back(Operand(arguments[i])) : add_out(arguments[i]);
    }
    while (!outs_.empty() && outs_.size() < gufunc.nout()) add_out(nb::none());
    if (!keywords.is_valid()) return;
    for (const auto [keyword, value] : nb::borrow<nb::dict>(keywords)) {
      const auto name = nb::cast<std::string_view>(keyword);
      name == "out" ? read_out(value) : read_option(name, value, gufunc.nin(), options_);
    }
  }

  nb::object run() {
    settle_huge_integers(gufunc_, operands_);
    detail::SmallVector<Input, 3> inputs;
    for (const Operand& operand : operands_) inputs.push_back(operand.input());
    // An operator on traced numbers follows Python, and a call by name NumPy. Any keyword marks a
    // call, and an open signature changes nothing else.
    const auto is_traced_number = [](const Operand& x) {
      return x.array.defined() && detail::is_traced_number(x.array);
    };
    if (std::ranges::any_of(operands_, is_traced_number) && !options_.dtype &&
        options_.signature.empty()) {
      options_.signature.resize(gufunc_.nin() + gufunc_.nout());
    }
    Outputs results = Outputs::filled(gufunc_.nout(), {});
    gufunc_.call(inputs, options_, results);

    const auto result = [&](std::size_t i) {
      if (i < outs_.size() && !outs_[i].is_none()) return outs_[i];
      return makes_scalars_ ? make_value(std::move(results[i]))
                            : make_ndarray(std::move(results[i]));
    };
    if (results.size() == 1) return result(0);
    nb::list all;
    for (std::size_t i = 0; i < results.size(); ++i) all.append(result(i));
    return nb::tuple(all);
  }

 private:
  void add_out(nb::handle out) {
    outs_.push_back(nb::borrow(out));
    options_.out.push_back(from<Destination>(out));
  }

  void read_out(nb::handle value) {
    if (!outs_.empty()) throw TypeError("got out both by position and by keyword");
    if (value.is(Py_Ellipsis)) {
      makes_scalars_ = false;
    } else if (nb::isinstance<nb::tuple>(value)) {
      if (nb::len(value) == 0) throw ValueError("out needs an entry for each output, got none");
      for (const nb::handle out : value) add_out(out);
    } else if (!value.is_none()) {
      if (gufunc_.nout() != 1) refuse("a tuple for out", value);
      add_out(value);
    }
  }

  const Gufunc& gufunc_;
  detail::SmallVector<Operand, 3> operands_;
  detail::SmallVector<nb::object, 2> outs_;
  Options options_;
  bool makes_scalars_ = true;
};

bool is_overridden(const nb::tuple& arguments, nb::handle keywords) {
  for (const nb::handle argument : arguments) {
    if (overrides_ufuncs(argument)) return true;
  }
  if (!keywords.is_valid()) return false;
  for (const auto [keyword, value] : nb::borrow<nb::dict>(keywords)) {
    const bool outs = nb::isinstance<nb::tuple>(value) && keyword.equal(nb::str("out"));
    if (outs ? is_overridden(nb::borrow<nb::tuple>(value), {}) : overrides_ufuncs(value))
      return true;
  }
  return false;
}

nb::object invoke(nb::handle self, const Gufunc& gufunc, const nb::tuple& arguments,
                  nb::handle keywords) {
  std::optional<Invocation> invocation;
  try {
    naming(gufunc.name(), [&] { invocation.emplace(gufunc, arguments, keywords); });
  } catch (const NotNumeric& error) {
    return call_python(numpy_fallback().attr("instead_of")(self, error.what()), arguments,
                       keywords);
  }
  return invocation->run();  // NOLINT(bugprone-unchecked-optional-access)
}

/// A slot, since a bound `__call__` would double the time of a tiny call.
PyObject* call(PyObject* self, PyObject* positional, PyObject* keywords) {
  try {
    if (!nb::inst_ready(self)) refuse("an initialised ufunc", self);
    const BoundGufunc& gufunc = *nb::inst_ptr<BoundGufunc>(self);
    const auto arguments = nb::borrow<nb::tuple>(positional);
    if (gufunc.has_captures) call_python(nb::handle(self).attr("_check_captures"), nb::tuple());
    if (keywords == nullptr) {
      if (nb::object result = gufunc.call_plainly(arguments); result.is_valid())
        return result.release().ptr();
    }
    if (is_overridden(arguments, keywords)) {
      const nb::dict named = keywords != nullptr ? nb::borrow<nb::dict>(keywords) : nb::dict();
      return call_python(nb::handle(self).attr("_defer"),
                         nb::make_tuple("__call__", arguments, named))
          .release()
          .ptr();
    }
    refuse_mixed_memories(gufunc.name(), items_of(arguments));
    std::optional<DeviceScope> scope;
    if (gufunc.home) scope.emplace(*gufunc.home);
    return invoke(self, gufunc, arguments, keywords).release().ptr();
  } catch (...) {
    raise_in_python();
    return nullptr;
  }
}

}  // namespace

void settle_huge_integers(const Gufunc& gufunc, std::span<Operand> operands) {
  if (std::ranges::none_of(operands, &Operand::is_huge) || gufunc.types().empty()) return;
  const auto is_float = [](DType dtype) { return kind(dtype) == 'f' || kind(dtype) == 'c'; };
  const std::vector<DType> first_loop = gufunc.types().front();
  if (is_float(first_loop.front())) return;
  for (const Operand& operand : operands) {
    if (!operand.is_huge && is_float(result_type({operand.input()}))) return;
  }
  const bool compares = gufunc.types().back().back() == bool_;
  for (Operand& operand : operands) {
    if (!operand.is_huge) continue;
    if (!compares) {
      throw OverflowError(std::string(gufunc.name()) +
                          ": a Python integer does not fit in 64 bits");
    }
    // Away from 2^63 and 2^64, to which the largest integers round.
    operand.number = operand.number.as<double>() * 2;
  }
}

void bind_gufunc(nb::module_& module) {
  static const std::array<PyType_Slot, 2> slots{{{Py_tp_call, reinterpret_cast<void*>(call)}, {}}};
  nb::class_<Gufunc>(module, "Operation")
      .def_prop_ro("_name", &Gufunc::name)
      .def_prop_ro("_signature", &Gufunc::signature)
      .def_prop_ro("_summary", &Gufunc::summary)
      .def_prop_ro("nin", &Gufunc::nin, "The number of inputs.")
      .def_prop_ro("nout", &Gufunc::nout, "The number of outputs.")
      .def_prop_ro(
          "identity",
          [](const Gufunc& self) {
            return self.identity() ? number_of(backend("native").full({}, *self.identity()))
                                   : nb::none();
          },
          "What `reduce` gives for no elements, or None.")
      .def_prop_ro("_loops", [](const Gufunc& self) {
        nb::list loops;
        for (const std::vector<DType>& loop : self.types()) {
          nb::list dtypes;
          for (const DType dtype : loop) dtypes.append(dtype_object(dtype));
          loops.append(dtypes);
        }
        return loops;
      });
  nb::class_<BoundGufunc, Gufunc>(module, "Gufunc", nb::type_slots(slots.data()))
      .def_rw("_has_captures", &BoundGufunc::has_captures)
      .def("_become", [](BoundGufunc& self, const Gufunc& other) { self.Gufunc::operator=(other); })
      .def(
          "__init__",
          [](BoundGufunc* self, const Gufunc& operation, nb::handle home) {
            new (self) BoundGufunc{operation, from<std::optional<std::string>>(home)};
          },
          nb::arg(), nb::arg().none());

  module.def("operations", [] {
    nb::dict all;
    for (const auto& [name, gufunc] : builtin_gufuncs()) all[name.c_str()] = gufunc;
    return all;
  });
  module.def("operation", [](const std::string& name) {
    Gufunc found(name.c_str());
    found.name();  // Looks it up while the name lives.
    return found;
  });
  module.def("overrides_ufuncs", overrides_ufuncs, nb::arg().none());
}

}  // namespace corewise::python
