#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "api/compose.hpp"

namespace corewise::detail::disk {

/// A copy between some elements of a block and host memory. Strides count bytes.
struct BlockMove {
  std::int64_t offset;
  std::byte* host;
  DType dtype;
  bool writing;
  Dims shape;
  Dims strides;  ///< Positive and descending.
  Dims host_strides;

  /// Positions `first` to `first + count` of an axis. With a count of 1 the axis is dropped.
  BlockMove part(std::size_t axis, std::int64_t first, std::int64_t count) const;
  Array host_array() const;
};

/// What the buffer of an array on disk points to.
class DiskBlock {
 public:
  virtual ~DiskBlock() = default;

  /// Its bytes, if they are in memory. They stay there while the result lives.
  virtual Buffer pin() { return {}; }
  /// To be called in a `DiskJob`, before it is written.
  virtual void prepare_to_change() {}
  virtual void move(const BlockMove& move) = 0;
  /// For an axis of a view: how many positions lie in a chunk, which can only be read whole.
  virtual std::int64_t chunk_along(std::int64_t /*extent*/, std::int64_t /*stride*/) const {
    return 1;
  }
  /// The extents of the chunked axes that it runs through, from the outermost.
  virtual Dims axes_within(std::int64_t extent, std::int64_t /*stride*/) const { return {extent}; }

  /// What a block's bytes are stored in, if other blocks can reach that too.
  struct Backing {
    std::string identity;  ///< Empty if there is no telling.
    Dims shape = {};       ///< Whatever else decides which element an offset names.
  };
  virtual std::optional<Backing> backing() const = 0;
};

inline DiskBlock& block_of(const Array& x) {
  return *static_cast<DiskBlock*>(x.state().buffer.get());
}

/// Copies a view of a block to or from a host array of its shape and dtype.
void transfer(const Array& view, const Array& host, bool writing);

/// Something whose consecutive bytes can be read and written.
struct Bytes {
  std::function<void(std::int64_t offset, std::byte* host, std::int64_t count, bool writing)>
      access;
  std::int64_t word = 1;  ///< Offsets and counts are multiples of this.
  bool swapped = false;   ///< The bytes of each word are in the other order.
};

/// Carries out the move by few, long accesses: small gaps are read along with the elements.
void move_in_spans(const BlockMove& move, const Bytes& bytes);

}  // namespace corewise::detail::disk
