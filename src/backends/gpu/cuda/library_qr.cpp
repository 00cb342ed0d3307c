// QR by geqrf. Q comes from orgqr or, since that has no batched form, from products.

#include <algorithm>
#include <cstdint>

#include "backends/gpu/cuda/handover.hpp"
#include "backends/gpu/cuda/library_calls.hpp"
#include "backends/gpu/cuda/library_methods.hpp"
#include "backends/gpu/cuda/packed.hpp"
#include "backends/gpu/methods/scaling.hpp"
#include "backends/gpu/programs/device_code.hpp"

namespace corewise::detail::gpu::cu {
namespace {

/// Brings the `largest` of each column near 1, so that the squares in its norm stay in range. That
/// scales the column of R alike, and changes no reflector.
void copy_scaled(const Array& to, const Array& from, const Array& largest) {
  launch({.loop = loop_of(to),
          .operands = {to, from, largest},
          .functions = text(scaling_functions),
          .body = R"(
  const idx line = thread / SIZE(0), item = line / SIZE(1), i = thread % SIZE(0), j = line % SIZE(1);
  AT(0, item, i, j) = shifted(*(E0*)&AT(1, item, i, j), -EXPONENT_OF(AT(2, item, j, 0).v[0]));
)",
          .threads_for_item = to.shape(-2) * to.shape(-1)});
}

/// R with that scaling undone. Below it go the reflectors, or else zeros.
void copy_unscaled(const Array& to, const Array& factored, const Array& largest,
                   bool with_reflectors) {
  launch({.loop = loop_of(to),
          .operands = {to, factored, largest},
          .functions = text(scaling_functions),
          .body = R"(
  const idx line = thread / SIZE(0), item = line / SIZE(1), i = thread % SIZE(0), j = line % SIZE(1);
  const E0 entry = *(E0*)&AT(1, item, i, j), zero = {{0}};
  AT(0, item, i, j) = i <= j ? shifted(entry, EXPONENT_OF(AT(2, item, j, 0).v[0])) : PARAMETER(0) ? entry : zero;
)",
          .parameters = with_reflectors ? 1 : 0,
          .threads_for_item = to.shape(-2) * to.shape(-1)});
}

/// Gives the reflectors' factors τ.
Array geqrf(const Array& a) {
  const Dims loop = loop_of(a);
  const std::int64_t items = element_count(loop);
  const Long m = a.shape(-2);
  const Long n = a.shape(-1);
  const Array taus = vectors_for(a, std::min(m, n), a.dtype());
  if (is_batched(items, m, n)) {
    const Array matrices = address_table(a, loop);
    const Array vectors = address_table(taus, loop);
    run_in_cublas(a, "geqrfBatched", [&](const Cublas& cublas) {
      int bad_argument = 0;  // Unread: the status says as much.
      return cublas.geqrf_batched[a.dtype()](cublas.handle, m, n, device_address(matrices), m,
                                             device_address(vectors), &bad_argument, items);
    });
    return taus;
  }
  const Array info = numbers_for(a, int32);
  const Choice type = type_of(a.dtype());
  for (std::int64_t i = 0; i < items; ++i) {
    const auto with = [&](auto function) {
      return [&, function](const Cusolver& solver, auto... rest) {
        return (solver.*function)(solver.handle, solver.settings, m, n, type,
                                  item_address(a, loop, i), m, type, item_address(taus, loop, i),
                                  type, rest...);
      };
    };
    run_with_workspaces(a, "geqrf", device_address(info), with(&Cusolver::size_geqrf),
                        with(&Cusolver::geqrf));
  }
  return taus;
}

/// Overwrites the reflectors in the first columns of q with their product.
void orgqr(const Array& q, const Array& taus) {
  const Dims loop = loop_of(q);
  const Long m = q.shape(-2);
  const auto call = [&](const Cusolver& solver, const auto& family, std::int64_t i, auto... rest) {
    return family[q.dtype()](solver.handle, m, q.shape(-1), taus.shape(-1),
                             item_address(q, loop, i), m, item_address(taus, loop, i), rest...);
  };
  int length = 0;
  with_cuda(q, [&](Cuda& cuda) {
    cuda.call_cusolver("orgqr", [&](const Cusolver& solver) {
      return call(solver, solver.size_orgqr, 0, &length);
    });
  });
  const Array work = backend(q.device()).empty(length, q.dtype());
  const Array info = numbers_for(q, int32);
  for (std::int64_t i = 0; i < element_count(loop); ++i) {
    run_in_cusolver(q, "orgqr", [&](const Cusolver& solver) {
      return call(solver, solver.orgqr, i, device_address(work), length, device_address(info));
    });
  }
}

/// With the reflectors as the columns of V and W = diag(τ) Vᴴ, Q = I - V U⁻¹ W, where U is the unit
/// upper triangle of W V. Nothing divides by a τ, which may be 0.
void multiply_reflectors(const Array& q, const Array& factored, const Array& taus) {
  const Dims loop = loop_of(factored);
  const DType dtype = q.dtype();
  const Long m = q.shape(-2);
  const Long k = taus.shape(-1);
  const Array v = part(factored, {}, {0, k});
  const Array w = packed_matrices(q, loop, k, m);
  launch({.loop = loop,
          .operands = {v, taus, w},
          .functions = text(function_of("times", UfuncId::multiply, {dtype, dtype, dtype}),
                            scaling_functions),
          .body = R"(
  const idx line = thread / SIZE(0), item = line / SIZE(1), i = thread % SIZE(0), j = line % SIZE(1);
  E0 entry = {{0}};
  entry.v[0] = i == j;
  if (i > j) entry = AT(0, item, i, j);
  AT(0, item, i, j) = entry;
  if (PARTS == 2) entry.v[PARTS - 1] = -entry.v[PARTS - 1];
  const E1 tau = AT(1, item, j, 0);
  times(tau.v, entry.v, entry.v);
  *(E0*)&AT(2, item, j, i) = entry;
)",
          .threads_for_item = m * k});
  const Array u = packed_matrices(q, loop, k, k);
  multiply(u, Update::assign, w, v);
  const Array kept = part(w, {}, {0, q.shape(-1)});
  trsm(u, upper_triangle, as_it_is, unit_diagonal, kept);
  set_identity(q);
  multiply(q, Update::subtract, v, kept);
}

}  // namespace

Array qr_by_geqrf(const Task& task) {
  const Dims loop = loop_of(task[0]);
  const Long m = task[0].shape(-2);
  const Long n = task[0].shape(-1);
  const bool is_raw = task.computation().variant.raw;
  const Long q_columns = task.operands.size() == 3 && !is_raw ? task[1].shape(-1) : 0;
  const bool is_by_products = is_batched(element_count(loop), m, n) || !fits_int(m * q_columns);
  // orgqr turns the factored matrix into Q, which may be the wider.
  const Array room = packed_matrices(task[0], loop, m, is_by_products ? n : std::max(n, q_columns));
  const Array a = part(room, {}, {0, n});
  const Array largest = max(abs(task[0]), {.axis = -2});
  copy_scaled(a, task[0], largest);
  const Array taus = geqrf(a);
  copy_unscaled(is_raw ? task[1].mT() : task.operands.back(), a, largest, is_raw);
  if (is_raw) copyto(task[2], taus);
  if (q_columns == 0) return {};
  if (is_by_products) {
    multiply_reflectors(task[1], a, taus);
    return {};
  }
  // Only LAPACK promises not to read the columns past the reflectors.
  if (q_columns > n) part(room, {}, {n}) = 0;
  const Array q = part(room, {}, {0, q_columns});
  orgqr(q, taus);
  copyto(task[1], q);
  return {};
}

}  // namespace corewise::detail::gpu::cu
