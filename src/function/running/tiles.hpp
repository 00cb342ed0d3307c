#pragma once

#include <cstdint>
#include <map>

#include "api/box.hpp"
#include "function/running/variation.hpp"

namespace corewise::detail::function {

/// What a replay takes.
struct Demand {
  struct Load {
    double held = 0;  ///< The most bytes of temporaries at a time.
    double read = 0;  ///< The bytes of operands and constants.
    double work = 0;
  };

  /// For each item along the axes by which it varies.
  std::map<StackAxes, Load> loads;
  /// Whether some step is fast only on many items at once.
  bool uses_lanes = false;
};

/// For the operands as they lie.
Demand demand_of(const Schedule& unchained, const Schedule& chained, const Variation& variation);

/// Cuts a stack into boxes of about one size. They do not depend on the number of threads, so
/// neither do the results.
class Tiles {
 public:
  Tiles(const Dims& stack, const Demand& demand, const Memory& memory);

  std::int64_t count() const { return element_count(parts_); }
  Box operator[](std::int64_t i) const;

  /// Whether each thread may hold a tile of its own.
  bool suit_threads() const { return suit_threads_; }

 private:
  Dims stack_;
  Dims parts_;  ///< Along each axis.
  bool suit_threads_;
};

}  // namespace corewise::detail::function
