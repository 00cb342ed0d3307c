// Which requests the libraries take, of those that are past our generated kernels.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "backends/gpu/cuda/cuda.hpp"
#include "backends/gpu/cuda/handover.hpp"
#include "backends/gpu/cuda/library_methods.hpp"
#include "backends/gpu/programs/items.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::gpu::cu {
namespace {

/// A library may run out of memory halfway through a routine that works in place. So the whole
/// method runs again, from its inputs.
template <Method Inner>
Array with_room(const Task& task) {
  return gpu_of(task.operands.back().device()).with_room([&] { return Inner(task); });
}

Method library_method_for(const Request& request) {
  const PrimitiveId id = id_of(request);
  const Dims& core = request.geometry.layouts[0].core_shape;
  if (core.size() != 2 || element_count(core) == 0) return nullptr;
  const std::int64_t order = std::min(core[0], core[1]);
  const bool is_single = element_count(request.geometry.loop_shape) == 1;
  if (order >= smallest_trsm_order) {
    if (id == PrimitiveId::solve || id == PrimitiveId::inv) return with_room<solve_by_getrs>;
    if (id == PrimitiveId::lu_solve) return with_room<lu_solve_by_getrs>;
    if (id == PrimitiveId::solve_triangular) return with_room<solve_triangular_by_trsm>;
  }
  if (id == PrimitiveId::lu_factor || (id == PrimitiveId::lu_panel && is_single))
    return with_room<lu_factor_by_getrf>;
  if (id == PrimitiveId::det || id == PrimitiveId::slogdet) return with_room<det_by_getrf>;
  if (id == PrimitiveId::cholesky) return with_room<cholesky_by_potrf>;
  if (id == PrimitiveId::qr) return with_room<qr_by_geqrf>;
  if (id == PrimitiveId::eigh || id == PrimitiveId::eigvalsh) return with_room<eigh_by_syev>;
  // It has no batched form, and the host shares a stack among its cores.
  if (id == PrimitiveId::eig &&
      (is_single ? order >= smallest_geev_order : order > largest_batched_order))
    return with_room<eig_by_geev>;
  if (id == PrimitiveId::svd && core[0] == core[1]) return with_room<svd_by_gesvd>;
  return order > order_of_items ? by_square_svd(request) : nullptr;
}

}  // namespace

Answer in_cusolver(const Request& request, const Gpu& gpu) {
  const Method method = library_method_for(request);
  if (method == nullptr) return {};
  const auto& cuda = static_cast<const Cuda&>(gpu.driver());
  if (cuda.cusolver() == nullptr) return Declined{cuda.why_no_cusolver()};
  if (cuda.cublas() == nullptr) return Declined{cuda.why_no_cublas()};
  return by_method(request, method, cuda, "cuSOLVER and cuBLAS");
}

}  // namespace corewise::detail::gpu::cu
