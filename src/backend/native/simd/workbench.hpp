#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/native/simd/port.hpp"
#include "backend/native/simd/prefetch.hpp"

namespace corewise::detail::native::COREWISE_ISA {

/// What lasts for a whole run: the workspace, and the way to and from each operand.
template <class T>
class Workbench {
 public:
  static constexpr std::size_t most_operands = 3;

  Workbench(const Run& run, int width);

  /// Call before each group of `width` items, with the number of pauses in the group before.
  void begin_group(std::int64_t first, std::int64_t pauses);
  /// Reports the item, and fills its outputs with NaN.
  void fail(std::int64_t item, std::size_t first_output) const;

  const Run& run;
  std::int64_t slots;
  T* workspace;
  std::array<Port<T>, most_operands> ports;
  std::array<Prefetcher, most_operands> streams;
  std::int64_t lines_per_pause = 0;

 private:
  int width_;
  std::int64_t pauses_ = 0;
  Scratch scratch_;
};

extern template class Workbench<float>;
extern template class Workbench<double>;

}  // namespace corewise::detail::native::COREWISE_ISA
