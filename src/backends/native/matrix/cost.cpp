#include "backends/native/matrix/cost.hpp"

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "backends/native/matrix/dense_kernels.hpp"
#include "core/shape.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native {

double reals_in_item(const Request& request) {
  double reals = 0;
  for (std::size_t i = 0; i < request.dtypes.size(); ++i) {
    reals += static_cast<double>(element_count(request.geometry.layouts[i].core_shape)) *
             (is_complex(request.dtypes[i]) ? 2 : 1);
  }
  return reals;
}

double cost_of_matrices(const Request& request) {
  const PrimitiveId id = id_of(request);
  const bool iterates = row_of(id).family == Family::iterative;
  const auto& layouts = request.geometry.layouts;
  Size reuse = std::ranges::min(layouts[0].core_shape);
  if (id == PrimitiveId::matmul) reuse = std::min(reuse, layouts[1].core_shape[1]);
  return 1 + (reals_in_item(request) * (iterates ? 8 : 1) *
              (0.7 + (0.02 * static_cast<double>(reuse))));
}

bool is_matrix_times_vectors(const Request& request) {
  const auto& layouts = request.geometry.layouts;
  const auto is_broadcast = [](const Layout& layout) {
    return !layout.loop_strides.empty() && layout.loop_strides.back() == 0;
  };
  const Dims& result = layouts[2].core_shape;
  if ((result[0] == 1) == (result[1] == 1) || !is_broadcast(layouts[result[0] == 1 ? 1 : 0])) {
    return false;
  }
  return request.geometry.loop_shape.back() >= 16;
}

bool is_large_product(const Request& request) {
  const Size m = request.geometry.layouts[2].core_shape[0];
  const Size n = request.geometry.layouts[2].core_shape[1];
  const Size k = request.geometry.layouts[0].core_shape[1];
  if (m == 1 || n == 1) {
    return std::min(m * n, k) >= 32 && m * n * k >= 1 << 16 && !is_matrix_times_vectors(request);
  }
  const Size parts = is_complex(request.dtypes[0]) ? 2 : 1;
  return is_worth_packing(m, k * parts, n * parts);
}

}  // namespace corewise::detail::native
