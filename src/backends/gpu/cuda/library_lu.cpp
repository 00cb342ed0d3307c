// LU, and what follows from it, by getrf and getrs.

#include <cstdint>

#include "backends/gpu/cuda/handover.hpp"
#include "backends/gpu/cuda/library_calls.hpp"
#include "backends/gpu/cuda/library_methods.hpp"
#include "backends/gpu/cuda/packed.hpp"

namespace corewise::detail::gpu::cu {
namespace {

struct LuFactors {
  Array lu;  ///< Packed.
  Array pivots;
  std::int64_t first_row;  ///< The number that the pivots give it.
};

/// A broadcast matrix is factored once.
LuFactors getrf(const Array& a) {
  const Array lu = packed_copy(a);
  const Dims loop = loop_of(lu);
  const std::int64_t items = element_count(loop);
  const Long m = lu.shape(-2);
  const Long n = lu.shape(-1);
  // `info` tells only of a zero pivot, which the diagonal shows too.
  const Array info = numbers_for(lu, int32);
  if (is_batched(items, m, n)) {
    const Array pivots = vectors_for(lu, n, int32);
    const Array table = address_table(lu, loop);
    run_in_cublas(lu, "getrfBatched", [&](const Cublas& cublas) {
      return cublas.getrf_batched[lu.dtype()](cublas.handle, n, device_address(table), n,
                                              device_address(pivots), device_address(info), items);
    });
    return {lu, pivots, 1};
  }
  const Array pivots = vectors_for(lu, n, int64);
  const Choice type = type_of(lu.dtype());
  for (std::int64_t i = 0; i < items; ++i) {
    void* const matrix = item_address(lu, loop, i);
    run_with_workspaces(
        lu, "getrf", device_address(info),
        [&](const Cusolver& solver, auto... sizes) {
          return solver.size_getrf(solver.handle, solver.settings, m, n, type, matrix, m, type,
                                   sizes...);
        },
        [&](const Cusolver& solver, auto... work) {
          return solver.getrf(solver.handle, solver.settings, m, n, type, matrix, m,
                              item_address(pivots, loop, i), type, work...);
        });
  }
  return {lu, pivots, 1};
}

/// Counted from 1, for each item. The libraries trust them, so one out of range exchanges nothing.
Array pivots_for(const SolveCalls& calls, const LuFactors& factors) {
  const Array pivots = backend(factors.lu.device())
                           .empty(splice(calls.loop, calls.loop.size(), 0, calls.order),
                                  calls.is_batched ? int32 : int64);
  launch({.loop = calls.loop,
          .operands = {pivots, factors.pivots},
          .body = R"(
  const idx item = thread / SIZE(0), i = thread % SIZE(0), row = AT(1, item, i, 0).v[0] - PARAMETER(0);
  AT(0, item, i, 0).v[0] = (row < 0 || row >= SIZE(0) ? i : row) + 1;
)",
          .parameters = factors.first_row,
          .threads_for_item = calls.order});
  return pivots;
}

/// Overwrites the packed x with op(A)⁻¹ x.
void getrs(const LuFactors& factors, Choice form, const Array& x) {
  if (x.size() == 0) return;
  const SolveCalls calls(factors.lu, x);
  const Long n = calls.order;
  const Array pivots = pivots_for(calls, factors);
  if (calls.is_batched) {
    const Array matrices = address_table(factors.lu, calls.loop);
    const Array sides = address_table(x, calls.loop);
    run_in_cublas(x, "getrsBatched", [&](const Cublas& cublas) {
      int bad_argument = 0;  // Unread: the status says as much.
      return cublas.getrs_batched[x.dtype()](cublas.handle, form, n, calls.columns,
                                             device_address(matrices), n, device_address(pivots),
                                             device_address(sides), n, &bad_argument, calls.items);
    });
    return;
  }
  const Array info = numbers_for(factors.lu, int32);
  const Choice type = type_of(x.dtype());
  for (std::int64_t i = 0; i < calls.items; ++i) {
    run_in_cusolver(x, "getrs", [&](const Cusolver& solver) {
      return solver.getrs(solver.handle, solver.settings, form, n, calls.columns, type,
                          item_address(factors.lu, calls.loop, i), n,
                          item_address(pivots, calls.loop, i), type, item_address(x, calls.loop, i),
                          n, device_address(info));
    });
  }
}

}  // namespace

Array lu_factor_by_getrf(const Task& task) {
  const LuFactors factors = getrf(task[0]);
  copyto(task[1], factors.lu);
  copyto(task[2], factors.pivots - factors.first_row);
  return {};
}

Array lu_solve_by_getrs(const Task& task) {
  const Array x = packed_copy(task[2], task.loop);
  getrs({packed_copy(task[0]), task[1], 0}, form_of(task.computation().variant, x.dtype()), x);
  copyto(task[3], x);
  // As unsigned numbers, the negative ones are too large as well.
  const Array is_stray = asarray(task[1], uint64) >= task[0].shape(-1);
  return find_on_diagonal(task[0], Flaw::zero) | any(is_stray, {.axis = -1});
}

Array solve_by_getrs(const Task& task) {
  const LuFactors factors = getrf(task[0]);
  const Array& out = task.operands.back();
  const Array x = packed_matrices(out, task.loop, out.shape(-2), out.shape(-1));
  task.operands.size() == 3 ? copyto(x, task[1]) : set_identity(x);
  getrs(factors, as_it_is, x);
  copyto(out, x);
  return find_on_diagonal(factors.lu, Flaw::zero_without_nan);
}

Array det_by_getrf(const Task& task) {
  const LuFactors factors = getrf(task[0]);
  multiply_pivots(task, factors.lu, factors.pivots, factors.first_row);
  return {};
}

}  // namespace corewise::detail::gpu::cu
