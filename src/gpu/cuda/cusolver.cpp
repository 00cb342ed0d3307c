// Large factorisations in cuSOLVER. It overwrites column-major matrices, so each works on a copy.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "core/counters.hpp"
#include "gpu/cuda/cuda.hpp"
#include "gpu/items.hpp"
#include "gpu/matrices.hpp"

namespace corewise::detail::gpu::cu {
namespace {

/// Larger batches of eigenproblems are reported to fail.
constexpr std::int64_t most_eigenproblems = 16'000;

void check_cusolver(Status status) {
  if (status == solver_out_of_memory) fail<MemoryError>("cuda", "cuSOLVER has no memory left");
  if (status != 0) fail<BackendError>("cuda", "cuSOLVER has failed with error ", status);
}

/// Packed stacks for a task, and the calls on them.
class Batch {
 public:
  explicit Batch(const Task& task)
      : task_(task),
        gpu_(gpu_of(task.operands.back().device())),
        solver_(*static_cast<const Cuda&>(gpu_.driver()).solver()),
        info_(task.beside().zeros(task.loop, int32)) {}

  std::int64_t items() const { return element_count(task_.loop); }
  const SolverFunctions& functions() const { return solver_.functions; }

  Array vectors(std::int64_t length, DType dtype) const {
    return task_.beside().empty(splice(task_.loop, task_.loop.size(), 0, length), dtype);
  }

  Array matrices(std::int64_t rows, std::int64_t columns) const {
    return task_.beside()
        .empty(splice(task_.loop, task_.loop.size(), 0, {columns, rows}), task_[0].dtype())
        .mT();
  }

  Array copy_of(const Array& a) const {
    const Array packed = matrices(a.shape(-2), a.shape(-1));
    copyto(packed, a);
    return packed;
  }

  /// Where an item lies in one of those stacks.
  template <class T = void>
  T* at(const Array& stack, std::int64_t item) const {
    return reinterpret_cast<T*>(address_of(stack.state()).host() +
                                (item * (stack.nbytes() / items())));
  }

  /// Both get the handle and the settings. Then `size` gets where to put the bytes that are needed
  /// on the device and the host, and `run` those workspaces with their sizes, and the item's
  /// `info`.
  void call(std::int64_t item, const auto& size, const auto& run) const {
    Size on_device = 0;
    Size on_host = 0;
    in_context([&] { return size(solver_.handle, solver_.settings, &on_device, &on_host); });
    const Array workspace = task_.beside().empty(static_cast<std::int64_t>(on_device), uint8);
    std::vector<std::byte> beside(on_host);
    in_context([&] {
      return run(solver_.handle, solver_.settings, device_address(workspace), on_device,
                 beside.data(), on_host, at<int>(info_, item));
    });
    // Work in the queue may still use the host's part, and reading waits for that.
    if (on_host != 0) info_.reshape(-1)[item].item<int>();
    totals.launches += 1;
  }

  Array failed() const { return info_ != 0; }

 private:
  void in_context(const auto& work) const {
    gpu_.with_driver([&](Driver& driver) {
      const auto context = static_cast<Cuda&>(driver).enter();
      if (solver_.handle == nullptr) check_cusolver(functions().create(&solver_.handle));
      if (solver_.settings == nullptr)
        check_cusolver(functions().create_settings(&solver_.settings));
      check_cusolver(work());
    });
  }

  const Task& task_;
  const Gpu& gpu_;
  Solver& solver_;
  Array info_;
};

Array getrf(const Task& task) {
  const Batch batch(task);
  const Array lu = batch.copy_of(task[0]);
  const Long m = lu.shape(-2);
  const Long n = lu.shape(-1);
  const Choice type = type_of(lu.dtype());
  const Array pivots = batch.vectors(n, int64);
  for (std::int64_t i = 0; i < batch.items(); ++i) {
    batch.call(
        i,
        [&](Handle own, Handle settings, auto... sizes) {
          return batch.functions().size_getrf(own, settings, m, n, type, batch.at(lu, i), m, type,
                                              sizes...);
        },
        [&](Handle own, Handle settings, auto... work) {
          return batch.functions().getrf(own, settings, m, n, type, batch.at(lu, i), m,
                                         batch.at(pivots, i), type, work...);
        });
  }
  copyto(task[1], lu);
  copyto(task[2], pivots - 1);
  return {};
}

/// U is the transpose of the L of the transpose.
Array potrf(const Task& task) {
  const bool upper = task.primitive().variant.upper;
  const Batch batch(task);
  const Array l = batch.copy_of(upper ? task[0].mT() : task[0]);
  const Long n = l.shape(-1);
  const Choice type = type_of(l.dtype());
  for (std::int64_t i = 0; i < batch.items(); ++i) {
    const auto with = [&](auto function) {
      return [&, function](Handle own, Handle settings, auto... rest) {
        return function(own, settings, lower_triangle, n, type, batch.at(l, i), n, type, rest...);
      };
    };
    batch.call(i, with(batch.functions().size_potrf), with(batch.functions().potrf));
  }
  copyto(upper ? task[1].mT() : task[1], tril(l));
  return batch.failed() | any(isnan(linalg::diagonal(l)), {.axis = -1});
}

Array syev(const Task& task) {
  const Batch batch(task);
  const Long n = task[0].shape(-1);
  const Array given = task.primitive().variant.upper ? adjoint(task[0]) : task[0];
  const Scaled a(where(task.beside().eye(n, bool_), real(given), tril(given)));
  const Array vectors = batch.copy_of(a.matrices);
  const Array values = batch.vectors(n, task[1].dtype());
  const Choice type = type_of(vectors.dtype());
  const Choice job = task.operands.size() == 3 ? with_vectors : without_vectors;
  // It counts the elements of a batch in 32 bits.
  const Long most =
      std::clamp<Long>(std::numeric_limits<std::int32_t>::max() / (n * n), 1, most_eigenproblems);
  for (std::int64_t i = 0; i < batch.items(); i += most) {
    const auto with = [&](auto function) {
      return [&, function](Handle own, Handle settings, auto... rest) {
        return function(own, settings, job, lower_triangle, n, type, batch.at(vectors, i), n,
                        type_of(values.dtype()), batch.at(values, i), type, rest...,
                        std::min(most, batch.items() - i));
      };
    };
    batch.call(i, with(batch.functions().size_syev), with(batch.functions().syev));
  }
  copyto(task[1], values * a.scales);
  if (job == with_vectors) copyto(task[2], vectors);
  return batch.failed() | a.failed;
}

/// Of square matrices. Past order 32 it has no batched form that is exact.
Array gesvd(const Task& task) {
  const Batch batch(task);
  const bool has_vectors = task.operands.size() == 4;
  const Array& wanted = task[has_vectors ? 2 : 1];
  const Scaled a(task[0]);
  const Array spent = batch.copy_of(a.matrices);
  const Long n = spent.shape(-1);
  const Array u = batch.matrices(n, has_vectors ? n : 1);
  const Array vh = batch.matrices(n, has_vectors ? n : 1);
  const Array values = batch.vectors(n, wanted.dtype());
  const Choice type = type_of(spent.dtype());
  const signed char job = has_vectors ? 'A' : 'N';
  for (std::int64_t i = 0; i < batch.items(); ++i) {
    const auto with = [&](auto function) {
      return [&, function](Handle own, Handle settings, auto... rest) {
        return function(own, settings, job, job, n, n, type, batch.at(spent, i), n,
                        type_of(values.dtype()), batch.at(values, i), type, batch.at(u, i), n, type,
                        batch.at(vh, i), n, type, rest...);
      };
    };
    batch.call(i, with(batch.functions().size_gesvd), with(batch.functions().gesvd));
  }
  copyto(wanted, values * a.scales);
  if (has_vectors) copyto(task[1], u);
  if (has_vectors) copyto(task[3], vh);
  return batch.failed() | a.failed;
}

/// Its LU and Cholesky take one matrix, so a stack stays with our halving.
Method method_for(const Request& request) {
  const std::string_view name = request.primitive.name;
  const Dims& core = request.geometry.layouts[0].core_shape;
  if (core.size() != 2 || element_count(core) == 0) return nullptr;
  const bool is_single = element_count(request.geometry.loop_shape) == 1;
  if (name == "lu_factor" || name == "lu_panel") return is_single ? getrf : nullptr;
  if (name == "cholesky") return is_single ? potrf : nullptr;
  if (name == "eigh" || name == "eigvalsh") return syev;
  if (name == "svd" && core[0] == core[1]) return gesvd;
  return std::min(core[0], core[1]) > order_of_items ? by_square_svd(request) : nullptr;
}

}  // namespace

Solver* Cuda::solver() const {
  return solver_.get([&] {
    const SharedLibrary library =
        open_library("cusolver", "COREWISE_CUSOLVER", release_number(), 1);
    SolverFunctions functions{};
    COREWISE_CUSOLVER_FUNCTIONS(COREWISE_FIND)
    return Solver{functions};
  });
}

Answer in_cusolver(const Request& request, const Gpu& gpu) {
  const Method method = method_for(request);
  if (method == nullptr) return {};
  const auto& cuda = static_cast<const Cuda&>(gpu.driver());
  if (cuda.solver() == nullptr) return Declined{cuda.why_no_solver()};
  return by_method(request, method, cuda, "cuSOLVER");
}

}  // namespace corewise::detail::gpu::cu
