#pragma once

// How each primitive runs on arrays that are not in memory.

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>

#include "backends/disk/pipeline.hpp"

namespace corewise::detail::disk {

/// The bytes that one item's tiles take, and its kernel's workspace.
struct Footprint {
  explicit Footprint(const Request& request);

  double total() const { return tiles + workspace; }

  double tiles = 0;
  double workspace = 0;
  double lanes = 1;  ///< How many items, each with its workspace, a thread may have at a time.
};

/// A call whose arrays are on disk, to be computed in tiles.
struct TiledCall : ArrayCall {
  const Operation& operation;  ///< It takes tiles of the operands.
  Footprint footprint;

  std::size_t inputs() const { return operation.inputs(); }
  const Computation& computation() const { return operation.computation; }
  DType dtype(std::size_t operand) const { return operation.loops[0][operand]; }
  /// For messages and reports of progress.
  std::string_view name() const { return operation.name; }

  /// Runs the operation on tiles, for a primitive that has one output and cannot fail.
  Array compute(std::span<const Array> tiles) const;
};

/// Any primitive whose items fit: whole items, as many at a time as suits the files.
void stream_items(const TiledCall& call);

// These cut the core as freely as the loop.
void stream_reduction(const TiledCall& call);
void stream_scan(const TiledCall& call);
void stream_location(const TiledCall& call);

/// For a sorted vector that does not fit.
void search_in_pieces(const TiledCall& call);

// These touch only the elements that are indexed.
void gather_elements(const TiledCall& call);
void scatter_elements(const TiledCall& call);

/// One item that does not fit: its cores, in the dtypes to compute in. No output is an input.
struct LargeItem {
  Arrays operands;
  Variant variant;
  std::string_view name;

  const Array& operator[](std::size_t i) const { return operands[i]; }
};

/// Computes an item a tile at a time, and returns false if it fails.
using ItemRule = bool (*)(const LargeItem& item);

/// For a rule's steps: the results of the built-in gufunc of that name, or none if it failed.
Arrays attempt(std::string_view name, std::initializer_list<Input> inputs, const Outputs& out);

/// Null if there is none for this primitive and these cores.
ItemRule rule_for(const Computation& computation, const Geometry& geometry);
void apply_to_each_item(const TiledCall& call, ItemRule rule);

bool count_up(const LargeItem& item);
bool find_true(const LargeItem& item);
bool sort_by_merging(const LargeItem& item);
bool argsort_by_merging(const LargeItem& item);
bool long_transform(const LargeItem& item);
bool large_matmul(const LargeItem& item);
bool large_cholesky(const LargeItem& item);
bool large_solve_triangular(const LargeItem& item);
bool large_solve(const LargeItem& item);  ///< And `inv`.
bool large_det(const LargeItem& item);    ///< And `slogdet`.
bool large_lu_factor(const LargeItem& item);
bool large_lu_solve(const LargeItem& item);
bool tall_qr(const LargeItem& item);
bool tall_svd(const LargeItem& item);
bool tall_lstsq(const LargeItem& item);

}  // namespace corewise::detail::disk
