// Items that do not fit in memory, one after another, each by the rule for its primitive.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/common/fourier_steps.hpp"
#include "backends/disk/job.hpp"
#include "backends/disk/rules/rules.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::disk {
namespace {

/// Vectors that all meet one broadcast matrix become the columns of one item. Returns how many.
std::int64_t fold_vectors(TiledCall& call) {
  const PrimitiveId id = call.computation().id;
  const std::size_t rank = call.loop.size();
  if (rank == 0 || call.mask.defined() ||
      !is_one_of(id, PrimitiveId::matmul, PrimitiveId::solve, PrimitiveId::solve_triangular) ||
      call.operands[0].shape()[rank - 1] != 1 || call.operands[2].shape(-1) != 1) {
    return 1;
  }
  const std::int64_t count = std::exchange(call.loop.back(), 1);
  for (const std::size_t i : {1, 2}) {
    const Array columns = swapaxes(call.operands[i], static_cast<std::int64_t>(rank) - 1, -1);
    call.operands[i] = view_of(columns, splice(columns.shape(), rank + 1, 1, count),
                               splice(columns.strides(), rank + 1, 1,
                                      columns.shape(-1) == 1 ? 0 : columns.strides().back()));
  }
  return count;
}

Array core_at(const Array& x, const Dims& loop_shape, std::int64_t position) {
  std::vector<Index> index(loop_shape.size(), 0);
  for (std::size_t axis = loop_shape.size(); axis-- > 0; position /= loop_shape[axis]) {
    if (x.shape()[axis] != 1) index[axis] = position % loop_shape[axis];
  }
  return x[index];
}

/// The call for the item at that position alone, which the mask must want.
ArrayCall item_at(const TiledCall& call, std::int64_t position) {
  ArrayCall item = call;
  for (Array& x : item.operands) x = core_at(x, call.loop, position);
  item.loop = {};
  item.mask = Array{};
  return item;
}

/// False if it failed.
bool apply(const TiledCall& call, ItemRule rule, std::int64_t position) {
  const ArrayCall given = item_at(call, position);
  LargeItem item{
      .operands = given.operands, .variant = call.computation().variant, .name = call.name()};
  for (std::size_t i = 0; i < item.operands.size(); ++i) {
    if (i < call.inputs()) {
      item.operands[i] = in_part(0, [&] { return asarray(given[i], call.dtype(i)); });
    } else if (!given.can_write(i, call.dtype(i))) {
      item.operands[i] = empty_like(given[i], call.dtype(i));
    }
  }
  const bool succeeded = in_part(1, [&] { return rule(item); });
  for (std::size_t i = call.inputs(); i < item.operands.size(); ++i) {
    if (!succeeded) Array{item[i]} = failed_value(item[i].dtype());
    given.deliver(i, item[i]);
  }
  return succeeded;
}

/// TSQR gives only reduced factors, of a matrix at least twice as tall as it is wide. An SVD may
/// also be that wide, since it is then taken of the transpose.
bool suits_tsqr(const Computation& computation, const Geometry& geometry) {
  const Dims& shape = geometry.layouts[0].core_shape;
  const std::int64_t shorter = std::ranges::min(shape);
  if (shorter == 0 || std::ranges::max(shape) < 2 * shorter || computation.variant.raw)
    return false;
  if (computation.id != PrimitiveId::svd && shape[0] < shape[1]) return false;
  for (std::size_t i = geometry.inputs;
       computation.id != PrimitiveId::lstsq && i < geometry.operands(); ++i) {
    if (std::ranges::min(geometry.layouts[i].core_shape) > shorter) return false;
  }
  return true;
}

/// The steps come down to the shortest lengths, which must fit.
bool is_divisible_transform(const Geometry& geometry) {
  return std::max(geometry.layouts[0].core_shape[0], geometry.layouts[1].core_shape[0]) > 8;
}

}  // namespace

bool long_transform(const LargeItem& item) {
  transform_in_steps(item[0], item[1], item.variant);
  return true;
}

Arrays attempt(std::string_view name, std::initializer_list<Input> inputs, const Outputs& out) {
  Arrays results(out.size());
  const Array failed = execute_with_flags(builtin(name), inputs, {.out = out}, results);
  return failed.defined() ? Arrays{} : results;
}

ItemRule rule_for(const Computation& computation, const Geometry& geometry) {
  using enum PrimitiveId;
  switch (computation.id) {
    case iota: return count_up;
    case nonzero: return find_true;
    case sort: return sort_by_merging;
    case argsort: return argsort_by_merging;
    case fft: return is_divisible_transform(geometry) ? long_transform : nullptr;
    case matmul: return large_matmul;
    case cholesky: return large_cholesky;
    case solve_triangular: return large_solve_triangular;
    case solve:
    case inv: return large_solve;
    case det:
    case slogdet: return large_det;
    case lu_factor: return large_lu_factor;
    case lu_solve: return large_lu_solve;
    case qr: return suits_tsqr(computation, geometry) ? tall_qr : nullptr;
    case svd: return suits_tsqr(computation, geometry) ? tall_svd : nullptr;
    case lstsq: return suits_tsqr(computation, geometry) ? tall_lstsq : nullptr;
    default: return nullptr;
  }
}

void apply_to_each_item(const TiledCall& given, ItemRule rule) {
  TiledCall call = given;
  const std::int64_t folded = fold_vectors(call);
  const std::int64_t count = element_count(call.loop);
  for (std::int64_t position = 0; position < count; ++position) {
    in_part(1 / static_cast<double>(count), [&] {
      if (call.mask.defined() && !core_at(call.mask, call.loop, position)) return;
      if (apply(call, rule, position) || call.failures == nullptr) return;
      for (std::int64_t i = 0; i < folded; ++i) call.failures->push_back((position * folded) + i);
    });
  }
}

}  // namespace corewise::detail::disk
