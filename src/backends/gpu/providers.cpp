// Which kernel or method serves which request.

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/gpu/methods/methods.hpp"
#include "backends/gpu/programs/device_code.hpp"
#include "backends/gpu/programs/items.hpp"
#include "backends/gpu/runtime/tuning.hpp"
#include "ir/cores.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::gpu {
namespace {

struct Described {
  Method method;
  std::string_view description;
};

const std::map<PrimitiveId, Described>& methods() {
  constexpr std::string_view halving = "by halving, down to products";
  static const auto& all = *new std::map<PrimitiveId, Described>{
      {PrimitiveId::iota, {count_up, "counting"}},
      {PrimitiveId::reduce, {gpu::reduce, "in passes of 32 elements for a thread"}},
      {PrimitiveId::locate, {locate, "in passes of 32 elements for a thread"}},
      {PrimitiveId::scan, {scan, "in pieces, after their totals"}},
      {PrimitiveId::sort, {merge_sort, "tiles, and then passes of merges"}},
      {PrimitiveId::argsort, {merge_sort, "tiles, and then passes of merges"}},
      {PrimitiveId::search, {search, "bisection"}},
      {PrimitiveId::nonzero, {find_true, "a scan and bisection"}},
      {PrimitiveId::gather, {gather, "a thread for each element"}},
      {PrimitiveId::scatter, {scatter, "sorted by element"}},
      {PrimitiveId::matmul, {product, "tiles of 32×32, or a reduction for each entry"}},
      {PrimitiveId::add_product, {product, "tiles of 32×32"}},
      {PrimitiveId::subtract_product, {product, "tiles of 32×32"}},
      {PrimitiveId::solve_triangular, {solve_triangular, halving}},
      {PrimitiveId::cholesky, {cholesky, halving}},
      {PrimitiveId::lu_factor, {lu_factor, halving}},
      {PrimitiveId::lu_panel, {lu_factor, halving}},
      {PrimitiveId::lu_solve, {lu_solve, halving}},
      {PrimitiveId::solve, {solve, halving}},
      {PrimitiveId::inv, {solve, halving}},
      {PrimitiveId::det, {det, halving}},
      {PrimitiveId::slogdet, {det, halving}},
      {PrimitiveId::qr, {qr, halving}},
      {PrimitiveId::fft, {long_transform, "by way of shorter transforms"}},
  };
  return all;
}

bool is_empty_routine(const Request& request) {
  const Dims& core = request.geometry.layouts[0].core_shape;
  return core.size() == 2 && element_count(core) == 0 && ir::has_routine(id_of(request)) &&
         id_of(request) != PrimitiveId::matmul;
}

/// Whether a team would iterate for milliseconds on each matrix.
bool takes_long(const Request& request) {
  return iterates(request) &&
         std::ranges::min(request.geometry.layouts[0].core_shape) > tuning().iteration_order;
}

/// Whether one team would do all that work, while the rest of the device stands idle.
bool is_lone_and_long(const Request& request) {
  return takes_long(request) && element_count(request.geometry.loop_shape) == 1;
}

Answer in_groups(const Request& request, const Gpu& gpu) {
  if (is_lone_and_long(request)) return {};
  const std::optional<ItemKernel> kernel = ItemKernel::in_teams(request, gpu.driver());
  return kernel ? on_items(request, *kernel, gpu.driver()) : Answer{};
}

/// A vendor's solver takes a stack of large `eigh` at once, but `svd` only a matrix at a time.
Answer in_groups_before_solver(const Request& request, const Gpu& gpu) {
  return takes_long(request) && is_one_of(id_of(request), PrimitiveId::eigh, PrimitiveId::eigvalsh,
                                          PrimitiveId::eig)
             ? Answer{}
             : in_groups(request, gpu);
}

Answer in_threads(const Request& request, const Gpu& gpu) {
  const std::optional<ItemKernel> kernel = ItemKernel::in_threads(request, gpu.driver());
  return kernel ? on_items(request, *kernel, gpu.driver()) : Answer{};
}

Answer in_blas(const Request& request, const Gpu& gpu) {
  const auto found = methods().find(id_of(request));
  if (found == methods().end() || found->second.method != product) return {};
  const Dims& a = request.geometry.layouts[0].core_shape;
  const Dims& b = request.geometry.layouts[1].core_shape;
  if (!suits_blas(gpu.driver(), request.dtypes[0], a[0], b[1], a[1])) return {};
  if (gpu.blas() == nullptr) return Declined{gpu.why_no_blas()};
  return by_method(request, product, gpu.driver(), text("one call of ", gpu.driver().blas_name));
}

Answer over_stack(const Request& request, const Gpu& gpu) {
  if (request.user_loop != nullptr) return Declined{"a gufunc of plain C++ runs only on the host"};
  if (const Method method = by_square_svd(request)) {
    const std::int64_t order = std::ranges::min(request.geometry.layouts[0].core_shape);
    if (order > order_of_items || is_lone_and_long(request)) return {};
    return by_method(request, method, gpu.driver(), "by way of a square SVD");
  }
  const auto found = methods().find(id_of(request));
  if (found == methods().end() || is_empty_routine(request)) return {};
  return by_method(request, found->second.method, gpu.driver(), found->second.description);
}

Answer on_host(const Request& request, const Gpu& gpu) {
  if (!ir::has_routine(id_of(request))) return {};
  return by_method(request, through_host, gpu.driver(), "copied to the host and back");
}

bool wants_float64(const Request& request) {
  const auto is_double = [](DType dtype) { return real_dtype(dtype) == float64; };
  return std::ranges::any_of(request.dtypes, is_double) ||
         std::ranges::any_of(request.geometry.layouts, is_double, &Layout::dtype) ||
         (request.program && ir::uses_float64(for_device(*request.program)));
}

/// `prepare`, unless the device lacks a dtype of the request.
Provider provider(std::string name, const Gpu& gpu, Answer (*prepare)(const Request&, const Gpu&)) {
  return {std::move(name), [&gpu, prepare](const Request& request) -> Answer {
            if (!gpu.driver().has_float64 && wants_float64(request))
              return Declined{gpu.driver().name + " has no float64; use float32"};
            return prepare(request, gpu);
          }};
}

}  // namespace

Backend backend_on(std::unique_ptr<Driver> driver,
                   Answer (*in_solver)(const Request&, const Gpu&)) {
  const Gpu& gpu = *new Gpu(std::move(driver));  // Arrays may outlive any static.
  std::vector<Provider> providers{
      provider("threads", gpu, in_threads),
      provider("groups", gpu, in_solver != nullptr ? in_groups_before_solver : in_groups),
      provider("library", gpu, in_blas)};
  if (in_solver != nullptr) {
    providers.push_back(provider("library", gpu, in_solver));
    providers.push_back(provider("groups", gpu, in_groups));
  }
  providers.push_back(provider("stack", gpu, over_stack));
  providers.push_back(provider("host", gpu, on_host));
  return {.details = gpu.driver().name,
          .memory = &gpu,
          .providers = std::move(providers),
          .has_float64 = gpu.driver().has_float64};
}

}  // namespace corewise::detail::gpu
