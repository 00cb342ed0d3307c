#include <corewise/detail/line_hook.hpp>
#include <corewise/detail/mistake_hook.hpp>
#include <cstdint>
#include <cstring>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>

#include "module.hpp"

namespace corewise::python {
namespace {

nb::object mistakes() { return nb::module_::import_("corewise._mistakes"); }

/// A path or a file's header may put any bytes in a message.
nb::object message_of(const std::exception& error) {
  return nb::steal(
      PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "backslashreplace"));
}

void raise(nb::handle type, const std::exception& error) {
  PyErr_SetObject(type.ptr(), message_of(error).ptr());
}

void raise(const nb::object& exception) {
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

/// Lets through what is not the library's.
void translate(const std::exception_ptr& thrown, void* /*payload*/ = nullptr) {
  if (!thrown) wait_for_exit();
  try {
    std::rethrow_exception(thrown);
  } catch (const LinAlgError& error) {
    nb::list indices;
    for (const Dims& index : error.indices) indices.append(tuple_of(index));
    raise(python_class("LinAlgError")(message_of(error), indices));
  } catch (const AxisError& error) {
    raise(python_class("AxisError"), error);
  } catch (const ValueError& error) {
    raise(PyExc_ValueError, error);
  } catch (const detail::TracedValueError& error) {
    mistakes().attr("remember")(message_of(error));
    raise(PyExc_TypeError, error);
  } catch (const NotNumeric& error) {
    raise(python_class("NotNumeric"), error);
  } catch (const TypeError& error) {
    raise(PyExc_TypeError, error);
  } catch (const IndexError& error) {
    raise(PyExc_IndexError, error);
  } catch (const OverflowError& error) {
    raise(PyExc_OverflowError, error);
  } catch (const MemoryError& error) {
    raise(PyExc_MemoryError, error);
  } catch (const std::length_error& error) {
    raise(PyExc_MemoryError, error);
  } catch (const OSError& error) {
    raise(nb::handle(PyExc_OSError)(error.code, message_of(error)));
  } catch (const BackendError& error) {
    raise(python_class("BackendError"), error);
  } catch (const detail::ValuesNeeded&) {
    raise(python_class("ValuesNeeded")());
  }
}

/// A file's name need not be valid Unicode.
std::string utf8_of(nb::handle words) {
  return nb::bytes(words.attr("encode")("utf-8", "backslashreplace")).c_str();
}

/// Whether the frame runs code of this package, or of one that only passes our arrays along.
bool is_library_frame(nb::handle frame) {
  const nb::object name = frame.attr("f_globals").attr("get")("__name__");
  if (!nb::isinstance<nb::str>(name)) return false;
  const std::string module = utf8_of(name);
  const std::string_view package = std::string_view(module).substr(0, module.find('.'));
  return package == "corewise" || package == "numpy" || package == "scipy";
}

nb::handle current_frame() {
  return holds_gil() ? reinterpret_cast<PyObject*>(PyEval_GetFrame()) : nullptr;
}

/// The frames that exist now are left out: they made this call, but the trace serves others too.
detail::LineFinder find_lines() {
  return [caller = current_frame()]() -> std::string {
    for (nb::object frame = nb::borrow(current_frame());
         frame.is_valid() && !frame.is_none() && !frame.is(caller); frame = frame.attr("f_back")) {
      if (is_library_frame(frame)) continue;
      const std::string path = utf8_of(frame.attr("f_code").attr("co_filename"));
      return path.substr(path.find_last_of('/') + 1) + ':' +
             std::to_string(from<std::int64_t>(frame.attr("f_lineno")));
    }
    return {};
  };
}

detail::Mistake diagnose(const detail::Mistake& found) {
  if (!current_frame().is_valid()) return found;
  const nb::object answer = call_python(
      mistakes().attr("diagnose"), nb::make_tuple(found.kind.c_str(), found.operation.c_str()));
  return {utf8_of(answer[0]), utf8_of(answer[1])};
}

}  // namespace

nb::handle python_class(const char* name) {
  return nb::module_::import_("corewise._errors").attr(name);
}

void raise_in_python() noexcept {
  try {
    translate(std::current_exception());
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    raise(PyExc_RuntimeError, error);
  }
}

bool is_values_needed(const nb::python_error& error) {
  return error.matches(python_class("ValuesNeeded"));
}

bool is_not_numeric(const nb::python_error& error) {
  return error.matches(python_class("NotNumeric"));
}

void bind_errors(nb::module_& /*module*/) {
  nb::register_exception_translator(translate);
  detail::set_line_hook(find_lines);
  detail::set_mistake_hook(diagnose);
}

}  // namespace corewise::python
