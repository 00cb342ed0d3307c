#pragma once

// The matrix primitives in terms of a Solver, one item at a time. This is where operands are
// copied, checked and scaled, and failures reported, whoever does the arithmetic.

#include <complex>
#include <string>

#include "backends/native/matrix/solver.hpp"
#include "backends/native/runtime/loop.hpp"

namespace corewise::detail::native {

/// The loop for a request that computes in T. Its body is empty if there is no such primitive.
/// The solver must outlive it.
template <class T>
Loop dense_loop(const Request& request, const Solver<T>& solver);

/// Calls `f.template operator()<T>()` if the dtype is one that solvers compute in.
void with_solver_type(DType dtype, const auto& f) {
  if (dtype == float32) f.template operator()<float>();
  if (dtype == float64) f.template operator()<double>();
  if (dtype == complex64) f.template operator()<std::complex<float>>();
  if (dtype == complex128) f.template operator()<std::complex<double>>();
}

}  // namespace corewise::detail::native
