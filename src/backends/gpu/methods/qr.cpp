// Householder QR by halving, with Q kept as I - V T Vᴴ so that all but a panel's work is
// products.

#include <algorithm>
#include <cstdint>

#include "backends/gpu/methods/matrix_views.hpp"
#include "backends/gpu/methods/panels.hpp"

namespace corewise::detail::gpu {
namespace {

/// One group of threads takes a panel up to this height, and else one block of its rows.
constexpr std::int64_t tallest_panel = 8192;
constexpr std::int64_t block_height = 1024;

/// Overwrites x with Qᴴ x.
void reflect(const Array& v, const Array& t, const Array& x) {
  if (x.size() != 0) multiply(x, Update::subtract, v, matmul(adjoint(t), matmul(adjoint(v), x)));
}

/// As `factor_qr_panel`, at any height. The blocks of rows are factored side by side, and their
/// triangles then take their place (TSQR: Demmel, Grigori, Hoemmen and Langou, 2012). The top rows
/// are in no block, so the reflectors of the shorter panel become those of `a` when the blocks' Q
/// is applied to them. They are the ones that LAPACK finds.
void factor_tall_panel(const Array& a, const Array& v, const Array& t) {
  if (a.shape(-2) <= tallest_panel) return factor_qr_panel(a, v, t);
  const std::int64_t n = a.shape(-1);
  const std::int64_t count = (a.shape(-2) - n) / block_height;
  const std::int64_t top = a.shape(-2) - (count * block_height);
  const auto blocks_of = [&](const Array& x) {
    return part(x, {top}).reshape(splice(x.shape(), x.ndim() - 2, 1, {count, -1}));
  };
  const Array triangles = part(blocks_of(a), {0, n});
  const Array block_v = zeros_like(blocks_of(a));
  const Array block_t = zeros_like(triangles);
  factor_qr_panel(blocks_of(a), block_v, block_t);

  const Array shorter = empty_like(part(a, {0, top + (count * n)}));
  const Array shorter_v = zeros_like(shorter);
  copyto(part(shorter, {0, top}), part(a, {0, top}));
  copyto(blocks_of(shorter), triangles);
  factor_tall_panel(shorter, shorter_v, t);

  copyto(part(a, {0, top}), part(shorter, {0, top}));
  copyto(triangles, 0);
  copyto(part(v, {0, top}), part(shorter_v, {0, top}));
  copyto(part(blocks_of(v), {0, n}), blocks_of(shorter_v));
  reflect(block_v, adjoint(block_t), blocks_of(v));
}

/// Of a matrix that is not wide. v and t start as zeros, and `a` is overwritten with R.
void factor_qr(const Array& a, const Array& v, const Array& t) {
  if (a.shape(-1) <= panel_width) return factor_tall_panel(a, v, t);
  const Slice head{0, first_half(a.shape(-1))};
  const Slice tail{first_half(a.shape(-1))};
  factor_qr(part(a, {}, head), part(v, {}, head), part(t, head, head));
  reflect(part(v, {}, head), part(t, head, head), part(a, {}, tail));
  factor_qr(part(a, tail, tail), part(v, tail, tail), part(t, tail, tail));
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
  factor_qr(part(a, {}, {0, k}), v, t);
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
