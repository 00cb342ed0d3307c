#pragma once

// How each primitive runs on arrays that are not in memory.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "backends/disk/pipeline.hpp"

namespace corewise::detail::disk {

/// The bytes that one item's tiles take, and its kernel's workspace.
struct Appetite {
  explicit Appetite(const Request& request);

  double total() const { return tiles + workspace; }

  double tiles = 0;
  double workspace = 0;
};

/// A call, as arrays on disk.
struct Task {
  /// Takes tiles of the operands, and reports failed items as LinAlgError does.
  const Operation& operation;
  Appetite item;
  Dims loop_shape;
  /// With the loop's axes, of extent 1 where they are broadcast, and then the core's.
  Arrays operands;
  Array mask;
  bool in_place;
  std::vector<std::int64_t>* failures;

  std::size_t inputs() const { return operation.inputs(); }
  const Computation& computation() const { return operation.computation; }
  DType dtype(std::size_t operand) const { return operation.loops[0][operand]; }
  /// For messages and reports of progress.
  std::string_view name() const { return operation.name; }

  /// Runs the operation on tiles. Returns its first output.
  Array compute(std::span<const Array> tiles, Options options = {}) const;
};

/// Any primitive whose items fit: whole items, as many at a time as suits the files.
void stream_items(const Task& task);

// These cut the core as freely as the loop.
void stream_reduction(const Task& task);
void stream_scan(const Task& task);
void stream_location(const Task& task);

/// For a sorted vector that does not fit.
void search_in_pieces(const Task& task);

// These touch only the elements that are indexed.
void gather_elements(const Task& task);
void scatter_elements(const Task& task);

/// One item that does not fit: its cores, in the dtypes to compute in. No output is an input.
struct Item {
  Arrays operands;
  Variant variant;
  std::string_view name;

  const Array& operator[](std::size_t i) const { return operands[i]; }
};

/// Computes an item a tile at a time, or throws LinAlgError.
using ItemRule = void (*)(const Item& item);

/// Null if there is none for this primitive and these cores.
ItemRule rule_for(const Computation& computation, const Geometry& geometry);
void apply_to_each_item(const Task& task, ItemRule rule);

void count_up(const Item& item);
void find_true(const Item& item);
void sort_by_merging(const Item& item);
void argsort_by_merging(const Item& item);
void large_matmul(const Item& item);
void large_cholesky(const Item& item);
void large_solve_triangular(const Item& item);
void large_solve(const Item& item);  ///< And `inv`.
void large_det(const Item& item);    ///< And `slogdet`.
void large_lu_factor(const Item& item);
void large_lu_solve(const Item& item);
void tall_qr(const Item& item);
void tall_svd(const Item& item);
void tall_lstsq(const Item& item);

}  // namespace corewise::detail::disk
