#pragma once

// Running Python from C++, on any thread and at any time.
//
// At exit, Python ends a daemon thread that asks for the GIL by unwinding its stack. That cannot
// pass through C++ safely, so such a thread waits for the process to end, as it does by itself from
// Python 3.14 on.

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <exception>

namespace corewise::python {

[[noreturn]] inline void wait_for_exit() {
  while (true) pause();
}

/// For a call of Python's C API that may run its code or take the GIL. `call` must hold no Python
/// object of its own, since unwinding would release that without the GIL.
auto outlasting_exit(const auto& call) {
  try {
    return call();
  } catch (...) {
    if (!std::current_exception()) wait_for_exit();  // It is no exception of C++.
    throw;
  }
}

/// The new reference that a function of Python's C API returned. Throws its error if it is null.
inline nanobind::object checked(PyObject* result) {
  if (result == nullptr) throw nanobind::python_error();
  return nanobind::steal(result);
}

inline nanobind::object call_python(nanobind::handle function, nanobind::handle arguments,
                                    nanobind::handle keywords = {}) {
  return checked(outlasting_exit(
      [&] { return PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr()); }));
}

inline bool holds_gil() {
#ifdef Py_LIMITED_API
  // From Python 3.12 on, a thread has a current state only while it holds the GIL.
  return nanobind::is_alive() && PyThreadState_GetDict() != nullptr;
#else
  return nanobind::is_alive() && PyGILState_Check() != 0;
#endif
}

/// For a thread that may not hold the GIL.
auto with_gil(const auto& call) {
  struct Lock {
    PyGILState_STATE state = outlasting_exit(PyGILState_Ensure);
    ~Lock() {
      outlasting_exit([this] { PyGILState_Release(state); });
    }
  };
  if (!nanobind::is_alive()) wait_for_exit();
  const Lock lock;
  return call();
}

}  // namespace corewise::python
