#pragma once

#include <corewise/detail/mistake_hook.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "objects.hpp"

namespace corewise::python {

// Each adds its part to the module.
void bind_errors(nb::module_& module);
void bind_backends(nb::module_& module);
void bind_gufunc(nb::module_& module);
void bind_array_classes(nb::module_& module);
void bind_bound_functions(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_fft(nb::module_& module);
void bind_special(nb::module_& module);
void bind_random(nb::module_& module);
void bind_tracing(nb::module_& module);
void bind_control(nb::module_& module);
void bind_derivatives(nb::module_& module);
void bind_optimize(nb::module_& module);
void bind_disk(nb::module_& module);
void bind_exchange(nb::module_& module);

/// One of those in `_errors.py`.
nb::handle python_class(const char* name);

/// Inside a handler: makes the exception Python's current error.
void raise_in_python() noexcept;

/// Whether it is what `ValuesNeeded` becomes in Python.
bool is_values_needed(const nb::python_error& error);
/// The same for `NotNumeric`.
bool is_not_numeric(const nb::python_error& error);

/// Runs `convert`, putting the function's name in front of what it throws.
template <class F>
auto naming(std::string_view function, const F& convert) {
  const auto named = [&](const Error& error) {
    return std::string(function) + ": " + error.what();
  };
  try {
    return convert();
  } catch (const detail::TracedValueError&) {
    throw;
  } catch (const NotNumeric& error) {
    throw NotNumeric(named(error));
  } catch (const TypeError& error) {
    throw TypeError(named(error));
  } catch (const ValueError& error) {
    throw ValueError(named(error));
  }
}

/// The arguments of a traced body, and its results.
nb::tuple values_of(std::span<const Array> arrays);
std::vector<Array> arrays_from(std::string_view function, nb::handle sequence);
/// The same, but plain numbers stay weak.
std::vector<Input> inputs_from(std::string_view function, nb::handle sequence);

/// An integer past 64 bits counts as a float beside floats, or where only its rank matters.
void settle_huge_integers(const Gufunc& gufunc, std::span<Operand> operands);

/// What stands between brackets.
struct Key {
  explicit Key(nb::handle key);

  std::vector<Selector> selectors;
  bool has_ellipsis = false;
  bool has_array = false;
};

}  // namespace corewise::python
