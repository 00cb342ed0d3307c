#pragma once

// NumPy's C interface. Its table of functions is one for each source file, so a file that calls
// any starts with `import_numpy_api`.

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION

#include <nanobind/nanobind.h>
// IWYU pragma: begin_exports
#include <numpy/arrayobject.h>
// IWYU pragma: end_exports

[[maybe_unused]] static void import_numpy_api() {
  if (PyArray_ImportNumPyAPI() != 0) throw nanobind::python_error();
}
