// Items that do not fit in memory, one after another, each by the rule for its primitive.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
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
  const std::size_t rank = task.loop.size();
  if (rank == 0 || task.mask.defined() ||
      !is_one_of(id, PrimitiveId::matmul, PrimitiveId::solve, PrimitiveId::solve_triangular) ||
      task.operands[0].shape()[rank - 1] != 1 || task.operands[2].shape(-1) != 1) {
    return 1;
  }
  const std::int64_t count = std::exchange(task.loop.back(), 1);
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

/// The call for the item at that position alone, which the mask must want.
ArrayCall item_at(const Task& task, std::int64_t position) {
  ArrayCall item = task;
  for (Array& x : item.operands) x = core_at(x, task.loop, position);
  item.loop = {};
  item.mask = Array{};
  return item;
}

/// False if it failed.
bool apply(const Task& task, ItemRule rule, std::int64_t position) {
  const ArrayCall given = item_at(task, position);
  Item item{.operands = given.operands, .variant = task.computation().variant, .name = task.name()};
  for (std::size_t i = 0; i < item.operands.size(); ++i) {
    if (i < task.inputs()) {
      item.operands[i] = in_part(0, [&] { return asarray(given[i], task.dtype(i)); });
    } else if (!given.can_write(i, task.dtype(i))) {
      item.operands[i] = empty_like(given[i], task.dtype(i));
    }
  }
  const bool succeeded = in_part(1, [&] { return rule(item); });
  for (std::size_t i = task.inputs(); i < item.operands.size(); ++i) {
    if (!succeeded) Array{item[i]} = failed_value(item[i].dtype());
    given.deliver(i, item[i]);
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

Arrays attempt(std::string_view name, std::initializer_list<Input> inputs, const Outputs& out) {
  Arrays results(out.size());
  const Array failed = execute_with_flags(builtin(name), inputs, {.out = out}, results);
  return failed.defined() ? Arrays{} : results;
}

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
  const std::int64_t count = element_count(task.loop);
  for (std::int64_t position = 0; position < count; ++position) {
    in_part(1 / static_cast<double>(count), [&] {
      if (task.mask.defined() && !core_at(task.mask, task.loop, position)) return;
      if (apply(task, rule, position) || task.failures == nullptr) return;
      for (std::int64_t i = 0; i < folded; ++i) task.failures->push_back((position * folded) + i);
    });
  }
}

}  // namespace corewise::detail::disk
