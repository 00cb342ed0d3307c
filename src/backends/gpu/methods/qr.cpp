// Householder QR by halving, with Q kept as I - V T Vᴴ so that all but a panel's work is
// products.

#include <algorithm>
#include <cstdint>

#include "backends/gpu/methods/matrix_views.hpp"
#include "backends/gpu/methods/panels.hpp"

namespace corewise::detail::gpu {
namespace {

/// Too tall for one group of threads, so that the whole device takes a column at a time.
bool is_slender(const Array& a) {
  return a.shape(-2) > std::max<std::int64_t>(8192, 64 * a.shape(-1));
}

/// Overwrites x with Qᴴ x.
void reflect(const Array& v, const Array& t, const Array& x) {
  if (x.size() != 0) multiply(x, Update::subtract, v, matmul(adjoint(t), matmul(adjoint(v), x)));
}

/// As LAPACK's larfg, for one column.
void find_reflector(const Array& a, const Array& v, const Array& tau) {
  const Array alpha = part(a, {0, 1});
  const Array rest = hypot.reduce(abs(part(a, {1})), {.axis = -2, .keepdims = true});
  const Array is_done = (rest == 0) & (alpha == real(alpha));
  const Array beta = where(is_done, real(alpha), -copysign(hypot(abs(alpha), rest), real(alpha)));
  copyto(tau, where(is_done, 0, (beta - alpha) / beta));
  divide(part(a, {1}), where(is_done, 1, alpha - beta), {.out = part(v, {1})});
  part(v, {0, 1}) = 1;
  part(a, {1}) = 0;
  copyto(alpha, beta);
}

/// Of a matrix that is not wide. v and t start as zeros, and `a` is overwritten with R.
void factor_qr(const Array& a, const Array& v, const Array& t, bool by_columns) {
  if (a.shape(-1) <= (by_columns ? 1 : panel_width)) {
    (by_columns ? find_reflector : factor_qr_panel)(a, v, t);
    return;
  }
  const Slice head{0, first_half(a.shape(-1))};
  const Slice tail{first_half(a.shape(-1))};
  factor_qr(part(a, {}, head), part(v, {}, head), part(t, head, head), by_columns);
  reflect(part(v, {}, head), part(t, head, head), part(a, {}, tail));
  factor_qr(part(a, tail, tail), part(v, tail, tail), part(t, tail, tail), by_columns);
  const Array overlap = matmul(adjoint(part(v, tail, head)), part(v, tail, tail));
  multiply(part(t, head, tail), Update::subtract, matmul(part(t, head, head), overlap),
           part(t, tail, tail));
}

}  // namespace

Array qr(const Task& task) {
  const Array a = task[0].copy();
  const std::int64_t m = a.shape(-2);
  const std::int64_t k = std::min(m, a.shape(-1));
  const Array v = zeros_like(part(a, {}, {0, k}));
  const Array t = zeros_like(part(a, {0, k}, {0, k}));
  factor_qr(part(a, {}, {0, k}), v, t, is_slender(a));
  reflect(v, t, part(a, {}, {k}));
  if (task.computation().variant.raw) {
    copyto(task[1], a.mT());
    part(task[1], {0, k}) += tril(v, -1).mT();
    copyto(task[2], linalg::diagonal(t));
    return {};
  }
  const Array& r = task.operands.back();
  copyto(r, part(a, {0, r.shape(-2)}));
  if (task.operands.size() == 2) return {};
  const Array& q = task[1];
  copyto(q, task.beside().eye(m, q.shape(-1), 0, q.dtype()));
  multiply(q, Update::subtract, v, matmul(t, adjoint(part(v, {0, q.shape(-1)}))));
  return {};
}

}  // namespace corewise::detail::gpu
