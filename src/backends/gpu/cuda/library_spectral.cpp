// Eigenvalues and singular values in cuSOLVER.

#include <algorithm>
#include <cstdint>
#include <limits>

#include "backends/gpu/cuda/handover.hpp"
#include "backends/gpu/cuda/library_calls.hpp"
#include "backends/gpu/cuda/library_methods.hpp"
#include "backends/gpu/cuda/packed.hpp"

namespace corewise::detail::gpu::cu {
namespace {

/// Of a real matrix, a conjugate pair shares two columns: the real and imaginary parts of the
/// vector whose value has the positive imaginary part.
void unpack_pairs(const Array& to, const Array& vectors, const Array& values) {
  launch({.loop = loop_of(to),
          .operands = {to, vectors, values},
          .body = R"(
  const idx line = thread / SIZE(0), item = line / SIZE(0), i = thread % SIZE(0), j = line % SIZE(0);
  const E2 value = AT(2, item, j, 0);
  E0 entry = {{AT(1, item, i, j).v[0], 0}};
  if (value.v[1] > 0 && j + 1 < SIZE(0)) entry.v[1] = AT(1, item, i, j + 1).v[0];
  if (value.v[1] < 0 && j > 0) {
    entry.v[1] = -entry.v[0];
    entry.v[0] = AT(1, item, i, j - 1).v[0];
  }
  AT(0, item, i, j) = entry;
)",
          .threads_for_item = to.shape(-2) * to.shape(-1)});
}

}  // namespace

Array eigh_by_syev(const Task& task) {
  const Dims loop = loop_of(task[0]);
  const std::int64_t items = element_count(loop);
  const Long n = task[0].shape(-1);
  const Array given = task.computation().variant.upper ? adjoint(task[0]) : task[0];
  const Scaled a(where(task.beside().eye(n, bool_), real(given), tril(given)));
  const Array vectors = packed_copy(a.matrices);
  const Array values = vectors_for(vectors, n, task[1].dtype());
  const Array info = task.beside().zeros(loop, int32);
  const Choice type = type_of(vectors.dtype());
  const Choice job = task.operands.size() == 3 ? with_vectors : without_vectors;
  // The library counts the elements of a batch in 32 bits.
  const Long most =
      std::clamp<Long>(std::numeric_limits<std::int32_t>::max() / (n * n), 1, most_eigenproblems);
  for (std::int64_t i = 0; i < items; i += most) {
    const auto with = [&](auto function) {
      return [&, function](const Cusolver& solver, auto... rest) {
        return (solver.*function)(solver.handle, solver.settings, job, lower_triangle, n, type,
                                  item_address(vectors, loop, i), n, type_of(values.dtype()),
                                  item_address(values, loop, i), type, rest...,
                                  std::min(most, items - i));
      };
    };
    // CUDA 12.6 reads the workspace before it writes it, which spoils the vectors.
    run_with_workspaces(vectors, "syevBatched", item_address(info, loop, i),
                        with(&Cusolver::size_syev), with(&Cusolver::syev), WorkspaceFill::zeroed);
  }
  copyto(task[1], values * a.scales);
  if (job == with_vectors) copyto(task[2], vectors);
  return (info != 0) | a.failed;
}

Array eig_by_geev(const Task& task) {
  const Dims loop = loop_of(task[0]);
  const Long n = task[0].shape(-1);
  const Scaled a(task[0]);
  const Array spent = packed_copy(a.matrices);
  const Array vectors = packed_matrices(spent, loop, n, n);
  const Array values = vectors_for(spent, n, task[1].dtype());
  const Array info = task.beside().zeros(loop, int32);
  const Choice type = type_of(spent.dtype());
  const Choice job = task.operands.size() == 3 ? with_vectors : without_vectors;
  for (std::int64_t i = 0; i < element_count(loop); ++i) {
    // It stands in for the left vectors too, which are not computed.
    void* const right = item_address(vectors, loop, i);
    const auto with = [&](auto function) {
      return [&, function](const Cusolver& solver, auto... rest) {
        return (solver.*function)(solver.handle, solver.settings, without_vectors, job, n, type,
                                  item_address(spent, loop, i), n, type_of(values.dtype()),
                                  item_address(values, loop, i), type, right, n, type, right, n,
                                  type, rest...);
      };
    };
    run_with_workspaces(spent, "geev", item_address(info, loop, i), with(&Cusolver::size_geev),
                        with(&Cusolver::geev));
  }
  copyto(task[1], values * a.scales);
  if (job == with_vectors)
    is_complex(spent.dtype()) ? copyto(task[2], vectors) : unpack_pairs(task[2], vectors, values);
  return (info != 0) | a.failed;
}

/// One matrix at a time: past order 32 cuSOLVER has no batched SVD that is exact.
Array svd_by_gesvd(const Task& task) {
  const Dims loop = loop_of(task[0]);
  const Long n = task[0].shape(-1);
  const bool has_vectors = task.operands.size() == 4;
  const Array& wanted = task[has_vectors ? 2 : 1];
  const Scaled a(task[0]);
  const Array spent = packed_copy(a.matrices);
  const Array u = packed_matrices(spent, loop, n, has_vectors ? n : 1);
  const Array vh = packed_matrices(spent, loop, n, has_vectors ? n : 1);
  const Array values = vectors_for(spent, n, wanted.dtype());
  const Array info = task.beside().zeros(loop, int32);
  const Choice type = type_of(spent.dtype());
  const signed char job = has_vectors ? 'A' : 'N';
  for (std::int64_t i = 0; i < element_count(loop); ++i) {
    const auto at = [&](const Array& x) { return item_address(x, loop, i); };
    const auto with = [&](auto function) {
      return [&, function](const Cusolver& solver, auto... rest) {
        return (solver.*function)(solver.handle, solver.settings, job, job, n, n, type, at(spent),
                                  n, type_of(values.dtype()), at(values), type, at(u), n, type,
                                  at(vh), n, type, rest...);
      };
    };
    run_with_workspaces(spent, "gesvd", at(info), with(&Cusolver::size_gesvd),
                        with(&Cusolver::gesvd));
  }
  copyto(wanted, values * a.scales);
  if (has_vectors) copyto(task[1], u);
  if (has_vectors) copyto(task[3], vh);
  return (info != 0) | a.failed;
}

}  // namespace corewise::detail::gpu::cu
