#pragma once

// The methods that run in cuSOLVER, cuBLAS and cuFFT. None takes an empty matrix.

#include "backends/gpu/cuda/api.hpp"
#include "backends/gpu/methods/methods.hpp"

namespace corewise::detail::gpu::cu {

Array lu_factor_by_getrf(const Task& task);  ///< And `lu_panel`, of one matrix.
Array lu_solve_by_getrs(const Task& task);
Array solve_by_getrs(const Task& task);  ///< And `inv`.
Array det_by_getrf(const Task& task);    ///< And `slogdet`.
Array solve_triangular_by_trsm(const Task& task);
Array cholesky_by_potrf(const Task& task);
Array qr_by_geqrf(const Task& task);
Array eigh_by_syev(const Task& task);
Array eig_by_geev(const Task& task);
Array svd_by_gesvd(const Task& task);  ///< Of square matrices.
Array transform_by_cufft(const Task& task);

/// Overwrites x with op(a)⁻¹ x. The matrices of both are column-major without gaps, and x is packed
/// if its items share one a.
void trsm(const Array& a, Choice triangle, Choice form, Choice diagonal_kind, const Array& x);

}  // namespace corewise::detail::gpu::cu
