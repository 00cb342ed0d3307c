#pragma once

#include <corewise/dims.hpp>
#include <corewise/dtype.hpp>
#include <cstddef>
#include <cstdint>

#include "backends/native/instruction_set.hpp"

namespace corewise::detail::native {

/// Copies strided elements, converting them on the way.
class Transfer {
 public:
  Transfer() = default;
  Transfer(DType from, DType to) : Transfer(from, to, to) {}
  /// Rounds to `via` in between.
  Transfer(DType from, DType via, DType to);

  bool converts() const { return first_ != nullptr; }

  void operator()(const std::byte* from, std::int64_t from_step, std::byte* to,
                  std::int64_t to_step, std::int64_t count) const;

  /// A block of `rank` dimensions, at least one.
  void operator()(const std::byte* from, const std::int64_t* from_strides, std::byte* to,
                  const std::int64_t* to_strides, const std::int64_t* shape,
                  std::size_t rank) const;

 private:
  std::int64_t from_size_ = 0;
  std::int64_t to_size_ = 0;
  CastFunction first_ = nullptr;
  CastFunction second_ = nullptr;
};

}  // namespace corewise::detail::native
