#pragma once

#include <corewise/extension.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace corewise::detail::gpu {

/// C for the bytes from the start of operand k's core to its real `i`, of type `T`.
std::string offset_in_core(std::size_t k, const Layout& layout);

/// A thread that fetched its own matrix would use a few bytes of each line of memory. So the
/// threads of a group move neighbouring elements of all their items, and sort them out in local
/// memory.
///
/// Each thread has its item's core as the array `ownk`. The code wants PLACEk(T, i), which is
/// `offset_in_core`, and IS_CHOSEN(item), which is the mask.
class Staging {
 public:
  Staging() = default;
  /// Takes the operands that gain by it, or none if they do not fit together.
  Staging(std::span<const Layout> layouts, std::size_t inputs, std::int64_t local_bytes);

  bool is_empty() const { return inputs_.empty() && outputs_.empty(); }
  bool holds(std::size_t k) const;
  std::int64_t group_size() const { return group_size_; }
  std::int64_t own_bytes() const { return own_bytes_; }  ///< Of a thread's arrays `ownk`.

  /// The statements before the item's own, and those after.
  std::string loads() const;
  std::string stores() const;

 private:
  struct Core {
    std::size_t k;
    DType dtype;
    std::int64_t reals;
    bool is_packed;  ///< The items' reals all follow one another.

    /// Odd, so that the threads' cores begin in different banks.
    std::int64_t pitch() const { return reals | 1; }
  };

  static std::string own_moves(std::span<const Core> cores, bool inward);
  static std::string far_moves(std::span<const Core> cores, bool inward);

  std::vector<Core> inputs_;
  std::vector<Core> outputs_;
  std::int64_t group_size_ = 64;
  std::int64_t own_bytes_ = 0;
};

}  // namespace corewise::detail::gpu
