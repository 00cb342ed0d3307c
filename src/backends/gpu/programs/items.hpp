#pragma once

// Maps, traced functions and the small matrix routines: the programs that the CPU runs in lanes.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "backends/gpu/programs/teams.hpp"
#include "backends/gpu/runtime/driver.hpp"
#include "backends/gpu/runtime/launch.hpp"

namespace corewise::detail::gpu {

/// A kernel that runs a program on each item. It converts dtypes and applies the mask itself.
class ItemKernel {
 public:
  /// Each gives nothing if there is no program for the request, or an item does not fit.
  static std::optional<ItemKernel> in_threads(const Request& request, const Driver& driver);
  static std::optional<ItemKernel> in_teams(const Request& request, const Driver& driver);

  /// For the operands of a call, and its mask. Returns which items failed, if any can.
  Array run(const Dims& loop, Arrays operands) const;

  /// If so, an output must not be an input.
  bool writes_as_it_reads() const { return writes_as_it_reads_; }

  std::string description;
  std::string body;

 private:
  ItemKernel(const Request& request, const ir::Program& program);
  ItemKernel(const Request& request, const ir::Program& program, const Teams& teams);

  std::size_t operands_ = 0;
  bool can_fail_ = false;
  bool is_cooperative_ = false;
  bool writes_as_it_reads_ = false;
  std::int64_t group_size_ = 0;
  std::int64_t items_for_group_ = 0;
  std::int64_t workspace_bytes_ = 0;  ///< For each group.
};

Accepted on_items(const Request& request, const ItemKernel& kernel, const Driver& driver);

/// Whether the routine goes on until it converges, and so cannot be cut down to products.
bool iterates(const Request& request);

/// The order up to which those have a kernel for each item.
inline constexpr std::int64_t order_of_items = 128;

}  // namespace corewise::detail::gpu
