// Which requests the libraries take, of those too large for our generated kernels.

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
  const Dims& core = request.geometry.layouts[0].core_shape;
  if (core.size() != 2 || element_count(core) == 0) return nullptr;
  const std::int64_t order = std::min(core[0], core[1]);
  const bool is_single = element_count(request.geometry.loop_shape) == 1;
  const bool suits_trsm = order >= smallest_trsm_order;
  switch (id_of(request)) {
    case PrimitiveId::solve:
    case PrimitiveId::inv: return suits_trsm ? with_room<solve_by_getrs> : nullptr;
    case PrimitiveId::lu_solve: return suits_trsm ? with_room<lu_solve_by_getrs> : nullptr;
    case PrimitiveId::solve_triangular:
      return suits_trsm ? with_room<solve_triangular_by_trsm> : nullptr;
    case PrimitiveId::lu_factor: return with_room<lu_factor_by_getrf>;
    case PrimitiveId::lu_panel: return is_single ? with_room<lu_factor_by_getrf> : nullptr;
    case PrimitiveId::det:
    case PrimitiveId::slogdet: return with_room<det_by_getrf>;
    case PrimitiveId::cholesky: return with_room<cholesky_by_potrf>;
    case PrimitiveId::qr: return with_room<qr_by_geqrf>;
    case PrimitiveId::eigh:
    case PrimitiveId::eigvalsh: return with_room<eigh_by_syev>;
    case PrimitiveId::eig: {
      // geev has no batched form, whereas the host shares a stack among its cores.
      const bool pays = is_single ? order >= smallest_geev_order : order > largest_batched_order;
      return pays ? with_room<eig_by_geev> : nullptr;
    }
    case PrimitiveId::svd:
      if (core[0] == core[1]) return with_room<svd_by_gesvd>;
      [[fallthrough]];
    default: return order > order_of_items ? by_square_svd(request) : nullptr;
  }
}

}  // namespace

Answer in_libraries(const Request& request, const Gpu& gpu) {
  const auto& cuda = static_cast<const Cuda&>(gpu.driver());
  if (id_of(request) == PrimitiveId::fft) {
    if (cuda.cufft() == nullptr) return Declined{cuda.why_no_cufft()};
    return by_method(request, with_room<transform_by_cufft>, cuda, "cuFFT");
  }
  const Method method = library_method_for(request);
  if (method == nullptr) return {};
  if (cuda.cusolver() == nullptr) return Declined{cuda.why_no_cusolver()};
  if (cuda.cublas() == nullptr) return Declined{cuda.why_no_cublas()};
  return by_method(request, method, cuda, "cuSOLVER and cuBLAS");
}

}  // namespace corewise::detail::gpu::cu
