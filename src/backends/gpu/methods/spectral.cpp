// The routines that come down to the SVD of a square matrix.

#include <algorithm>
#include <cstdint>

#include "backends/gpu/methods/matrix_views.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::gpu {
namespace {

Array has_nan(const Array& values) { return any(isnan(values), {.axis = -1}); }

}  // namespace

Scaled::Scaled(const Array& a) {
  const Array largest = max(abs(a), {.axis = Dims{-2, -1}, .keepdims = true});
  const Array is_finite = isfinite(largest);
  const Array divisors = where(is_finite & (largest > 0), largest, 1);
  matrices = where(is_finite, a / divisors, 0);
  scales = divisors[{ellipsis, 0}];
  failed = ~is_finite[{ellipsis, 0, 0}];
}

/// With A = Q R and R = U Σ Vᴴ, the left vectors are Q U. A wide matrix is taken transposed.
Array oblong_svd(const Task& task) {
  const bool is_wide = task[0].shape(-2) < task[0].shape(-1);
  const Scaled a(is_wide ? task[0].mT() : task[0]);
  const std::int64_t k = a.matrices.shape(-1);
  const Options quietly{.errors = Errors::nan};
  if (task.operands.size() == 2) {
    copyto(task[1],
           linalg::svdvals(linalg::qr(a.matrices, linalg::QRMode::r).R, quietly) * a.scales);
    return a.failed | has_nan(task[1]);
  }
  const Array left = is_wide ? task[3].mT() : task[1];
  const Array right = is_wide ? task[1].mT() : task[3];
  const auto [q, r] = linalg::qr(
      a.matrices, left.shape(-1) > k ? linalg::QRMode::complete : linalg::QRMode::reduced);
  const auto [u, values, vh] = linalg::svd(part(r, {0, k}), true, quietly);
  copyto(part(left, {}, {0, k}), matmul(part(q, {}, {0, k}), u));
  copyto(part(left, {}, {k}), part(q, {}, {k}));
  copyto(task[2], values * a.scales);
  copyto(right, vh);
  return a.failed | has_nan(values);
}

/// x = V Σ⁺ Uᴴ b. As on the host, a NaN for rcond asks for the default, and a negative one for ε.
Array lstsq(const Task& task) {
  const Array& a = task[0];
  const Array& b = task[1];
  const Array& rcond = task[2];
  const auto [u, values, vh] = linalg::svd(a, false, {.errors = Errors::nan});
  const double epsilon = finfo(values.dtype()).eps;
  const double usual = epsilon * static_cast<double>(std::max(a.shape(-2), a.shape(-1)));
  const Array relative = where(isnan(rcond), usual, where(rcond < 0, epsilon, rcond));
  const Array counts = values > expand_dims(relative * values[{ellipsis, 0}], -1);
  const Array parts = where(expand_dims(counts, -1), matmul(adjoint(u), b), 0);
  copyto(task[3], matmul(adjoint(vh), parts / expand_dims(where(counts, values, 1), -1)));
  copyto(task[4], sum(square(abs(b - matmul(u, parts))), {.axis = -2}));
  copyto(task[5], count_nonzero(counts, {.axis = -1}));
  copyto(task[6], values);
  return has_nan(values);
}

Method by_square_svd(const Request& request) {
  const Dims& core = request.geometry.layouts[0].core_shape;
  if (element_count(core) == 0) return nullptr;
  if (id_of(request) == PrimitiveId::lstsq) return lstsq;
  return id_of(request) == PrimitiveId::svd && core[0] != core[1] ? oblong_svd : nullptr;
}

}  // namespace corewise::detail::gpu
