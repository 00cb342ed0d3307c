#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "backends/native/simd/port.hpp"
#include "backends/native/simd/prefetch.hpp"

namespace corewise::detail::native::COREWISE_ISA {

/// Whether items lie row by row or column by column with no gaps, in them or between them.
enum class Packing : std::uint8_t { rows, columns, other };

/// What lasts for a whole run: the workspace, and the way to and from each operand.
template <class T>
class Workbench {
 public:
  /// A single unrolled matrix needs no workspace. Any other has room for so many `copies` of the
  /// first operand, and for one of each other.
  Workbench(const Run& run, int width, bool unrolled, int copies = 2) : run(run) {
    if (width > 1 || !unrolled) allocate(width, copies);
  }

  T* workspace() const { return workspace_; }
  /// Only for a width above 1.
  Prefetcher& prefetcher() { return *prefetcher_; }  // NOLINT(bugprone-unchecked-optional-access)

  const Run& run;
  std::int64_t slots = 0;
  std::array<Port<T>, most_lane_operands> ports;
  std::array<Packing, most_lane_operands> packing;

 private:
  void allocate(int width, int copies);

  T* workspace_ = nullptr;
  std::optional<Scratch> scratch_;
  std::optional<Prefetcher> prefetcher_;
};

extern template class Workbench<float>;
extern template class Workbench<double>;

}  // namespace corewise::detail::native::COREWISE_ISA
