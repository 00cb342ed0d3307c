// LU, and what follows from it, by getrf and getrs.

#include <cstdint>
#include <numbers>
#include <string>

#include "backends/gpu/cuda/handover.hpp"
#include "backends/gpu/cuda/library_calls.hpp"
#include "backends/gpu/cuda/library_methods.hpp"
#include "backends/gpu/cuda/packed.hpp"
#include "backends/gpu/programs/device_code.hpp"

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
  // It tells only of a zero pivot, which the diagonal shows too.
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
      int bad_argument = 0;  // The status tells of it too.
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

/// The determinant is `fractions` times 2 to the `exponents`, so that no partial product leaves the
/// range. Where `is_whole`, `fractions` gets that product.
void multiply_pivots(const LuFactors& factors, const Array& fractions, const Array& exponents,
                     bool is_whole) {
  const DType dtype = fractions.dtype();
  launch({.loop = fractions.shape(),
          .operands = {factors.lu, factors.pivots, fractions, exponents},
          .functions = text(function_of("times", UfuncId::multiply, {dtype, dtype, dtype}),
                            element_functions, R"(
FUNCTION E0 normalised(E0 x, int* total) {
  const int exponent = exponent_of(fmax(fabs(x.v[0]), fabs(x.v[PARTS - 1])));
  *total += exponent;
  return shifted(x, -exponent);
}
)"),
          .body = R"(
  E0 product = {{1}};
  int exponent = 0;
  for (idx i = 0; i < SIZE(0); ++i) {
    E0 entry = normalised(AT(0, thread, i, i), &exponent);
    if (AT(1, thread, i, 0).v[0] != i + PARAMETER(0)) {
      for (int part = 0; part < PARTS; ++part) entry.v[part] = -entry.v[part];
    }
    times(product.v, entry.v, product.v);
    product = normalised(product, &exponent);
  }
  if (PARAMETER(1)) product = shifted(product, exponent);
  // Adding 0 takes the sign off a zero.
  for (int part = 0; part < PARTS; ++part) AT(2, thread, 0, 0).v[part] = product.v[part] + 0;
  AT(3, thread, 0, 0).v[0] = exponent;
)",
          .parameters = {factors.first_row, is_whole ? 1 : 0}});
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
  const bool is_logarithmic = task.operands.size() == 3;
  const Array fractions = is_logarithmic ? empty_like(task[1]) : task[1];
  const Array exponents = empty_like(task[1], real_dtype(task[1].dtype()));
  multiply_pivots(factors, fractions, exponents, !is_logarithmic);
  if (is_logarithmic) {
    sign(fractions, {.out = task[1]});
    add(log(abs(fractions)), exponents * std::numbers::ln2, {.out = task[2]});
  }
  return {};
}

}  // namespace corewise::detail::gpu::cu
