// Puts a stack of products into the terms of a vendor's BLAS, as one call.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "backends/gpu/methods/matrix_views.hpp"

namespace corewise::detail::gpu {
namespace {

bool starts_at_multiples(const Array& x, std::int64_t bytes) {
  const Address first = address_of(x.state());
  const std::intptr_t block =
      x.state().backend->memory->is_flat() ? reinterpret_cast<std::intptr_t>(first.block) : 0;
  const Dims steps =
      broadcast_strides(loop_of(x), splice(x.strides(), x.ndim() - 2, 2, {}), x.ndim() - 2);
  return (block + first.offset) % bytes == 0 &&
         std::ranges::all_of(steps, [&](std::int64_t step) { return step % bytes == 0; });
}

/// The elements from one column to the next, or 0 unless the matrices are column-major.
std::int64_t pitch_of(const Array& x) {
  const std::int64_t size = itemsize(x.dtype());
  const std::int64_t down = x.shape(-2) == 1 ? size : x.strides()[x.ndim() - 2];
  const std::int64_t across = x.shape(-1) == 1 ? size * x.shape(-2) : x.strides().back();
  const bool fits = down == size && across % size == 0 && across >= size * x.shape(-2);
  return fits && starts_at_multiples(x, size) ? across / size : 0;
}

Array as_factor(const Array& x) { return pitch_of(x) != 0 || pitch_of(x.mT()) != 0 ? x : x.copy(); }

/// One matrix for all items, or else a packed stack with one for each.
Array evenly_spaced(const Array& x, const Dims& loop) {
  const Dims whole = splice(x.shape(), 0, loop.size(), loop);
  if (element_count(loop_of(x)) == 1 || (x.shape() == whole && x.c_contiguous())) return x;
  return broadcast_to(x, whole).copy();
}

/// Rows with the address of each item's matrix, for the three operands.
Array address_tables(const Dims& loop, Arrays operands) {
  const Array tables = backend(operands[0].device()).empty(splice(loop, 0, 0, 3), uint64);
  operands.push_back(moveaxis(tables, 0, -1));
  launch({.loop = loop, .operands = operands, .body = R"(
  AT(3, thread, 0, 0).v[0] = (u64)START(0, thread);
  AT(3, thread, 1, 0).v[0] = (u64)START(1, thread);
  AT(3, thread, 2, 0).v[0] = (u64)START(2, thread);
)"});
  return tables;
}

/// See `Blas::misplaces_packed`. `x` is column-major or row-major.
bool would_be_misplaced(const Gpu& gpu, const Array& x, const Dims& loop) {
  const Array by_columns = pitch_of(x) != 0 ? x : x.mT();
  if (!gpu.blas()->misplaces_packed || pitch_of(by_columns) != by_columns.shape(-2)) return false;
  return x.state().offset != 0 || !by_columns.mT().c_contiguous() ||
         element_count(loop_of(x)) != element_count(loop);
}

/// For a result that the library cannot address.
bool multiply_through_copy(const Array& c, Update update, const Array& a, const Array& b) {
  const Array packed = backend(c.device()).empty(c.shape(), c.dtype());
  if (update != Update::assign) copyto(packed, c);
  if (!multiply_by_blas(packed, update, a, b)) return false;
  copyto(c, packed);
  return true;
}

/// c is column-major, and the others are that or row-major.
bool multiply_as_laid_out(const Gpu& gpu, const Array& c, Update update, const Array& a,
                          const Array& b) {
  const Arrays operands{a, b, c};
  const Dims loop = loop_of(c);
  if (would_be_misplaced(gpu, c, loop))
    return multiply_through_copy(c.mT(), update, b.mT(), a.mT());
  if (would_be_misplaced(gpu, a, loop) || would_be_misplaced(gpu, b, loop)) {
    const auto placed = [&](const Array& x) {
      if (!would_be_misplaced(gpu, x, loop)) return x;
      return broadcast_to(x, splice(x.shape(), 0, loop.size(), loop)).copy();
    };
    return multiply_by_blas(c, update, placed(a), placed(b));
  }
  Dims merged = loop;
  std::array<Dims, 3> steps;
  for (std::size_t i = 0; i < 3; ++i) {
    const Array& x = operands[i];
    steps[i] = splice(broadcast_strides(x.shape(), x.strides(), x.ndim()), loop.size(), 2, {});
  }
  collapse(merged, steps);
  const auto goes_back = [](const Dims& step) { return !step.empty() && step[0] < 0; };
  const bool is_strided = merged.size() <= 1 && std::ranges::none_of(steps, goes_back);
  // The library cannot see what a table holds, and takes it for aligned.
  const auto is_aligned = [](const Array& x) { return starts_at_multiples(x, 16); };
  if (!is_strided && !(gpu.blas()->takes_tables && std::ranges::all_of(operands, is_aligned))) {
    const Array left = evenly_spaced(a.mT(), loop).mT();
    const Array right = evenly_spaced(b.mT(), loop).mT();
    return c.mT().c_contiguous() ? multiply_by_blas(c, update, left, right)
                                 : multiply_through_copy(c.mT(), update, right.mT(), left.mT());
  }

  const std::int64_t count = element_count(loop);
  const Array tables = is_strided ? Array{} : address_tables(loop, operands);
  const auto described = [&](std::size_t i) -> Gemm::Matrices {
    const Array& x = operands[i];
    const bool transposed = pitch_of(x) == 0;
    return {.first = address_of(x.state()),
            .transposed = transposed,
            .pitch = pitch_of(transposed ? x.mT() : x),
            // CLBlast refuses a step of 0 for the result, even if it is never taken.
            .step = merged.empty() ? 1 : steps[i][0] / itemsize(x.dtype()),
            .table = is_strided ? nullptr : device_address(tables[i])};
  };
  const Gemm gemm{.dtype = c.dtype(),
                  .m = c.shape(-2),
                  .n = c.shape(-1),
                  .k = a.shape(-1),
                  .count = count,
                  .a = described(0),
                  .b = described(1),
                  .c = described(2),
                  .alpha = update == Update::subtract ? -1.0 : 1.0,
                  .beta = update == Update::assign ? 0.0 : 1.0};
  return gpu.multiply(gemm);
}

}  // namespace

bool suits_blas(const Driver& driver, DType dtype, std::int64_t m, std::int64_t n, std::int64_t k) {
  return is_inexact(dtype) && driver.prefers_blas(m, n, k);
}

bool multiply_by_blas(const Array& c, Update update, const Array& a, const Array& b) {
  const Gpu& gpu = gpu_of(c.device());
  if (gpu.blas() == nullptr) return false;
  if (pitch_of(c) != 0) return multiply_as_laid_out(gpu, c, update, as_factor(a), as_factor(b));
  // A row-major c is the column-major cᵀ = bᵀ aᵀ.
  if (pitch_of(c.mT()) != 0) return multiply_by_blas(c.mT(), update, b.mT(), a.mT());
  return multiply_through_copy(c, update, a, b);
}

}  // namespace corewise::detail::gpu
