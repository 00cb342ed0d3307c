// Items that do not fit in memory, one after another, each by the rule for its primitive.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/disk/job.hpp"
#include "backends/disk/rules/rules.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::disk {
namespace {

/// Vectors that all meet one broadcast matrix become the columns of one item. Returns how many.
std::int64_t fold_vectors(Task& task) {
  const PrimitiveId id = task.computation().id;
  const std::size_t rank = task.loop_shape.size();
  if (rank == 0 || task.mask.defined() ||
      !is_one_of(id, PrimitiveId::matmul, PrimitiveId::solve, PrimitiveId::solve_triangular) ||
      task.operands[0].shape()[rank - 1] != 1 || task.operands[2].shape(-1) != 1) {
    return 1;
  }
  const std::int64_t count = std::exchange(task.loop_shape.back(), 1);
  for (const std::size_t i : {1, 2}) {
    const Array columns = swapaxes(task.operands[i], static_cast<std::int64_t>(rank) - 1, -1);
    task.operands[i] = view_of(columns, splice(columns.shape(), rank + 1, 1, count),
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

/// False if it failed.
bool apply(const Task& task, ItemRule rule, std::int64_t position) {
  Item item{.operands = {}, .variant = task.computation().variant, .name = task.name()};
  Writes deliveries;
  for (std::size_t i = 0; i < task.operands.size(); ++i) {
    const Array core = core_at(task.operands[i], task.loop_shape, position);
    if (i < task.inputs()) {
      item.operands.push_back(in_part(0, [&] { return asarray(core, task.dtype(i)); }));
    } else {
      item.operands.push_back(
          task.in_place || core.dtype() != task.dtype(i) ? empty_like(core, task.dtype(i)) : core);
      deliveries.push_back({core, item.operands.back()});
    }
  }
  bool succeeded = true;
  try {
    in_part(1, [&] { rule(item); });
  } catch (const LinAlgError&) {
    succeeded = false;
  }
  for (const auto& [core, result] : deliveries) {
    if (!succeeded) Array{result} = is_inexact(result.dtype()) ? Scalar(nan) : Scalar(0);
    if (core.state().buffer != result.state().buffer) copyto(core, result, Casting::unsafe);
  }
  return succeeded;
}

/// Whether the cores are those of the reduced factors of a tall matrix, or a wide one's SVD.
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

}  // namespace

ItemRule rule_for(const Computation& computation, const Geometry& geometry) {
  static const auto& rules = *new std::map<PrimitiveId, ItemRule>{
      {PrimitiveId::iota, count_up},
      {PrimitiveId::nonzero, find_true},
      {PrimitiveId::sort, sort_by_merging},
      {PrimitiveId::argsort, argsort_by_merging},
      {PrimitiveId::matmul, large_matmul},
      {PrimitiveId::cholesky, large_cholesky},
      {PrimitiveId::solve_triangular, large_solve_triangular},
      {PrimitiveId::solve, large_solve},
      {PrimitiveId::inv, large_solve},
      {PrimitiveId::det, large_det},
      {PrimitiveId::slogdet, large_det},
      {PrimitiveId::lu_factor, large_lu_factor},
      {PrimitiveId::lu_solve, large_lu_solve},
      {PrimitiveId::qr, tall_qr},
      {PrimitiveId::svd, tall_svd},
      {PrimitiveId::lstsq, tall_lstsq},
  };
  const auto found = rules.find(computation.id);
  if (found == rules.end()) return nullptr;
  const ItemRule rule = found->second;
  const bool is_tsqr = rule == tall_qr || rule == tall_svd || rule == tall_lstsq;
  return is_tsqr && !suits_tsqr(computation, geometry) ? nullptr : rule;
}

void apply_to_each_item(const Task& given, ItemRule rule) {
  Task task = given;
  const std::int64_t folded = fold_vectors(task);
  const std::int64_t count = element_count(task.loop_shape);
  for (std::int64_t position = 0; position < count; ++position) {
    in_part(1 / static_cast<double>(count), [&] {
      if (task.mask.defined() && !core_at(task.mask, task.loop_shape, position)) return;
      if (apply(task, rule, position) || task.failures == nullptr) return;
      for (std::int64_t i = 0; i < folded; ++i) task.failures->push_back((position * folded) + i);
    });
  }
}

}  // namespace corewise::detail::disk
