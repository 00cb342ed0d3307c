#pragma once

// What the threads of a cooperative program hold in common, and when they must wait for each other.

#include <set>
#include <span>
#include <vector>

#include "ir/program.hpp"

namespace corewise::detail::ir {

/// For each local, whether some index into it is no constant, which keeps it out of registers.
std::vector<bool> indexed_locals(const Program& program);

/// For each local, whether a team holds one copy of it: a `spread` writes what is used outside that
/// loop, or it would take memory for each thread. Each has its own copy of the others.
std::vector<bool> common_locals(const Program& program);

/// What some instructions do to common and external locals. Operands may overlap, and so count as
/// one local.
class Accesses {
 public:
  Accesses() = default;
  Accesses(std::span<const Instruction> steps, const Program& program,
           const std::vector<bool>& common);

  /// Whether a barrier must come between the two.
  bool conflicts_with(const Accesses& other) const;
  void add(const Accesses& other);

 private:
  std::set<Id> read_;
  std::set<Id> written_;
  std::set<Id> written_by_all_;  ///< Outside a `spread`, only the team's first thread writes.
};

}  // namespace corewise::detail::ir
