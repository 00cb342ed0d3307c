#pragma once

#include <cstdint>
#include <memory>

#include "core/file.hpp"

namespace corewise::detail::disk {

/// Where some bytes lie in a file, which it keeps open.
struct Region {
  std::shared_ptr<const File> file;
  std::int64_t start = 0;
};

/// Room for any `.npy` header, which a scratch file of one array leaves in front.
inline constexpr std::int64_t header_room = 4096;
/// Smaller arrays share a file, or a long list of them would use up the descriptors.
inline constexpr std::int64_t smallest_own_file = 16 << 20;

/// In the scratch folder. It is given back when the last copy of `file` goes.
Region scratch_region(std::int64_t bytes);

/// Registers the handlers for a fork now, and not at first use.
void guard_scratch_at_fork();

}  // namespace corewise::detail::disk
