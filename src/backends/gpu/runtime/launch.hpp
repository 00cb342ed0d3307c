#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "api/array_call.hpp"

namespace corewise::detail::gpu {

/// One run of a kernel. Sizes and strides are its arguments, so one compilation serves all shapes.
///
/// The body sees, for operand k:
///   Ek                  its element, whose member `v` is an array of one or two reals
///   START(k, item)      where an item's core begins, as bytes
///   AT(k, item, i, j)   the element at i and j of a core of up to two dimensions
///   NTH(k, item, n)     the n-th element of a core that has the shape of the first operand's
///   SIZE(axis)          that shape
///   NUMBER(k)           for a plain number in host memory, a pointer to its bytes
/// and `items`, `thread`, GROUPS, GROUP_SIZE and PARAMETER(i).
struct Launch {
  Dims loop;
  /// With the loop's axes, of extent 1 where they are broadcast, and then the core's.
  Arrays operands;
  std::string functions = {};
  std::string_view body;
  Dims parameters = {};
  std::int64_t threads_for_item = 1;  ///< A body without a BARRIER runs on none past the last.
  std::int64_t group_size = 64;       ///< At most 256.
  /// If given, so many whole groups run, and the body shares the items out among them.
  std::int64_t groups = 0;
  bool spares_registers = false;  ///< It leaves enough for 16 groups on a multiprocessor.
};

void launch(const Launch& launch);

/// Of the first element, on a device whose handles are addresses.
inline void* device_address(const Array& x) { return address_of(x.state()).host(); }

}  // namespace corewise::detail::gpu
