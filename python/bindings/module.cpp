#include "module.hpp"

#include <corewise/detail/long_call.hpp>
#include <corewise/version.hpp>
#include <exception>

namespace corewise::python {
namespace {

void retake_gil(void* state) {
  outlasting_exit([&] { PyEval_RestoreThread(static_cast<PyThreadState*>(state)); });
}

/// Only kernels and file transfers run without the GIL. The token is the thread's state, or null
/// for a C++ caller that does not hold the GIL.
constexpr detail::LongCallHooks hooks{
    .begin = []() -> void* { return holds_gil() ? PyEval_SaveThread() : nullptr; },
    .poll =
        [](void* state) {
          if (state == nullptr) return;
          retake_gil(state);
          const std::exception_ptr raised =
              PyErr_CheckSignals() != 0 ? std::make_exception_ptr(nb::python_error()) : nullptr;
          PyEval_SaveThread();
          if (raised) std::rethrow_exception(raised);
        },
    .end =
        [](void* state) {
          if (state != nullptr) retake_gil(state);
        }};

}  // namespace

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // The classes and dtypes are kept for the life of the process.
  module.attr("__version__") = COREWISE_VERSION;
  bind_errors(module);
  bind_backends(module);
  bind_gufunc(module);
  bind_array_classes(module);
  bind_bound_functions(module);
  bind_functions(module);
  bind_fft(module);
  bind_special(module);
  bind_random(module);
  bind_tracing(module);
  bind_control(module);
  bind_derivatives(module);
  bind_optimize(module);
  bind_disk(module);
  bind_exchange(module);
  detail::set_long_call_hooks(&hooks);
}

}  // namespace corewise::python
