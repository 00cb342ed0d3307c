#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/program.hpp"

namespace corewise::detail::gpu {

/// For items too large for a thread's registers. A group is one warp, whose barriers cost next to
/// nothing, divided into teams that take an item each. The program's arrays lie in local memory as
/// far as that goes, and the less busy ones in a workspace in global memory. The teams' elements
/// alternate in both, so that neighbouring threads use neighbouring words.
///
/// A program that is not cooperative has teams of one. If its arrays are very large, the group has
/// fewer of them, and its other threads stand idle.
class Teams {
 public:
  static constexpr std::int64_t group_size = 32;

  /// `local_bytes` is the most that a group can have.
  Teams(const ir::Program& program, std::int64_t local_bytes);

  std::int64_t count() const { return count_; }  ///< In a group.
  std::int64_t size() const { return program_.is_cooperative ? group_size / count_ : 1; }
  /// For one group. With a workspace, a group goes on to further items when it is done.
  std::int64_t workspace_bytes() const { return workspace_bytes_; }
  /// Of one item's arrays, wherever they lie.
  std::int64_t item_bytes() const { return item_bytes_; }

  /// A kernel's body. `operand_macros` defines OPERAND for `item`, and WANTED(item). The workspace,
  /// if there is one, is the operand numbered `workspace`.
  std::string body(const std::string& operand_macros, std::size_t workspace) const;

 private:
  std::int64_t bytes_of(ir::Id local) const;
  std::string declarations(std::size_t workspace) const;

  const ir::Program& program_;
  std::vector<bool> is_placed_;  ///< For each local. The others are a thread's own.
  std::vector<ir::Id> in_local_memory_;
  std::vector<ir::Id> in_workspace_;
  std::int64_t count_ = group_size;
  std::int64_t item_bytes_ = 0;
  std::int64_t workspace_bytes_ = 0;
};

}  // namespace corewise::detail::gpu
