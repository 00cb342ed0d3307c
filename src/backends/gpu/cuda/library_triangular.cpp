// Triangular solves by trsm, and Cholesky by potrf.

#include <array>
#include <cstdint>

#include "backends/gpu/cuda/handover.hpp"
#include "backends/gpu/cuda/library_calls.hpp"
#include "backends/gpu/cuda/library_methods.hpp"
#include "backends/gpu/cuda/packed.hpp"

namespace corewise::detail::gpu::cu {
namespace {

/// The number 1 on the host, real or complex, aligned as the library's types are.
const void* one_as(DType dtype) {
  alignas(16) static constexpr std::array<float, 2> narrow{1, 0};
  alignas(16) static constexpr std::array<double, 2> wide{1, 0};
  return real_dtype(dtype) == float32 ? static_cast<const void*>(narrow.data()) : wide.data();
}

/// With a real diagonal, and zeros above it.
void copy_lower_triangle(const Array& to, const Array& from) {
  launch({.loop = loop_of(to),
          .operands = {to, from},
          .body = R"(
  const idx line = thread / SIZE(0), item = line / SIZE(0), i = thread % SIZE(0), j = line % SIZE(0);
  E1 entry = {{0}};
  if (i > j) entry = AT(1, item, i, j);
  if (i == j) entry.v[0] = AT(1, item, i, j).v[0];
  *(E1*)&AT(0, item, i, j) = entry;
)",
          .threads_for_item = to.shape(-2) * to.shape(-1)});
}

/// Gives each matrix's `info`.
Array potrf(const Array& l) {
  const Dims loop = loop_of(l);
  const std::int64_t items = element_count(loop);
  const Long n = l.shape(-1);
  const Array info = backend(l.device()).zeros(loop, int32);
  if (is_batched(items, n, n)) {
    const Array table = address_table(l, loop);
    run_in_cusolver(l, "potrfBatched", [&](const Cusolver& solver) {
      return solver.potrf_batched[l.dtype()](solver.handle, lower_triangle, n,
                                             device_address(table), n, device_address(info), items);
    });
    return info;
  }
  const Choice type = type_of(l.dtype());
  for (std::int64_t i = 0; i < items; ++i) {
    const auto with = [&](auto function) {
      return [&, function](const Cusolver& solver, auto... rest) {
        return (solver.*function)(solver.handle, solver.settings, lower_triangle, n, type,
                                  item_address(l, loop, i), n, type, rest...);
      };
    };
    run_with_workspaces(l, "potrf", item_address(info, loop, i), with(&Cusolver::size_potrf),
                        with(&Cusolver::potrf));
  }
  return info;
}

}  // namespace

void trsm(const Array& a, Choice triangle, Choice form, Choice diagonal_kind, const Array& x) {
  if (x.size() == 0) return;
  const SolveCalls calls(a, x);
  const Long n = calls.order;
  const DType dtype = x.dtype();
  if (calls.is_batched) {
    const Array matrices = address_table(a, calls.loop);
    const Array sides = address_table(x, calls.loop);
    run_in_cublas(x, "trsmBatched", [&](const Cublas& cublas) {
      return cublas.trsm_batched[dtype](cublas.handle, from_left, triangle, form, diagonal_kind, n,
                                        calls.columns, one_as(dtype), device_address(matrices), n,
                                        device_address(sides), n, calls.items);
    });
    return;
  }
  for (std::int64_t i = 0; i < calls.items; ++i) {
    run_in_cublas(x, "trsm", [&](const Cublas& cublas) {
      return cublas.trsm[dtype](cublas.handle, from_left, triangle, form, diagonal_kind, n,
                                calls.columns, one_as(dtype), item_address(a, calls.loop, i), n,
                                item_address(x, calls.loop, i), n);
    });
  }
}

Array solve_triangular_by_trsm(const Task& task) {
  const Variant variant = task.computation().variant;
  const Array a = packed_copy(task[0]);
  const Array x = packed_copy(task[1], task.loop);
  const Choice triangle = variant.upper ? upper_triangle : lower_triangle;
  if (variant.cholesky) {
    const Choice turned = form_of({.conjugate = true, .transposed = true}, a.dtype());
    trsm(a, triangle, variant.upper ? turned : as_it_is, stored_diagonal, x);
    trsm(a, triangle, variant.upper ? as_it_is : turned, stored_diagonal, x);
  } else {
    trsm(a, triangle, form_of(variant, a.dtype()),
         variant.unit_diagonal ? unit_diagonal : stored_diagonal, x);
  }
  copyto(task[2], x);
  return variant.unit_diagonal ? Array{} : find_on_diagonal(a, Flaw::zero);
}

/// U is the transpose of the L of the transpose.
Array cholesky_by_potrf(const Task& task) {
  const bool upper = task.computation().variant.upper;
  const Long n = task[0].shape(-1);
  const Array l = packed_matrices(task[0], loop_of(task[0]), n, n);
  copy_lower_triangle(l, upper ? task[0].mT() : task[0]);
  const Array info = potrf(l);
  copy_lower_triangle(upper ? task[1].mT() : task[1], l);
  // A NaN can pass for positive.
  return (info != 0) | find_on_diagonal(l, Flaw::nan);
}

}  // namespace corewise::detail::gpu::cu
