// Arrays of other libraries, such as Zarr's and HDF5's. To Corewise one is a row-major block, and
// each strided view of that is turned back into few boxes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backends/disk/storage/file_block.hpp"

namespace corewise::detail {
namespace disk {
namespace {

class Sliceable final : public DiskBlock {
 public:
  /// An array of no dimensions is taken for a vector of one element.
  Sliceable(const Dims& shape, DType dtype, BoxAccess access, std::string identity, Dims chunks)
      : storage_{std::move(identity), shape},
        shape_(shape.empty() ? Dims{1} : shape),
        strides_(row_major_strides(shape_, dtype)),
        chunks_(std::move(chunks)),
        dtype_(dtype),
        access_(std::move(access)) {}

  std::optional<Backing> backing() const override { return storage_; }

  std::int64_t chunk_along(std::int64_t extent, std::int64_t stride) const override {
    // The view's axis may run through several of the array's. The outermost of those decides.
    const std::int64_t step = std::abs(stride);
    for (std::size_t k = 0; k < chunks_.size(); ++k) {
      if ((extent - 1) * step >= strides_[k]) return ceil_div(chunks_[k] * strides_[k], step);
    }
    return 1;
  }

  Dims axes_within(std::int64_t extent, std::int64_t stride) const override {
    Dims inner;
    for (std::size_t k = chunks_.size(); k-- > 1;) {
      if (strides_[k] != stride || extent <= shape_[k] || extent % shape_[k] != 0) continue;
      inner = splice(inner, 0, 0, shape_[k]);
      extent /= shape_[k];
      stride *= shape_[k];
    }
    return splice(inner, 0, 0, extent);
  }

  void move(const BlockMove& move) override {
    if (move.dtype == dtype_) {
      move_in_boxes(move);
      return;
    }
    const std::int64_t size = itemsize(dtype_);
    const auto access = [&](std::int64_t offset, std::byte* host, std::int64_t count,
                            bool writing) {
      move_in_boxes({offset, host, dtype_, writing, count / size, size, size});
    };
    move_in_spans(move, {.access = access, .word = size});
  }

 private:
  void move_in_boxes(const BlockMove& move) const {
    std::vector<Slice> box;
    for (std::size_t k = 0; k < shape_.size(); ++k) {
      const std::int64_t start = move.offset / strides_[k] % shape_[k];
      box.push_back({start, start + 1});
    }
    Dims shape = Dims::filled(shape_.size(), 1);
    Dims host_strides = Dims::filled(shape_.size(), 0);
    for (std::size_t axis = move.shape.size(); axis-- > 0;) {
      // It runs along the outermost axis whose steps make up its own.
      std::size_t k = 0;
      while (move.strides[axis] % strides_[k] != 0 || (shape_[k] == 1 && k + 1 < shape_.size()))
        ++k;
      const std::int64_t start = box[k].start.value_or(0);
      const std::int64_t step = move.strides[axis] / strides_[k];
      const std::int64_t fitting = shape[k] == 1 ? ceil_div(shape_[k] - start, step) : 1;
      if (move.shape[axis] > fitting) {
        divide(move, axis, fitting, shape[k] == 1 && shape_[k] % step == 0 ? shape_[k] / step : 0);
        return;
      }
      box[k] = {start, start + ((move.shape[axis] - 1) * step) + 1, step};
      shape[k] = move.shape[axis];
      host_strides[k] = move.host_strides[axis];
    }
    const Array host =
        backend("native").wrap(move.host, dtype_, true, shape, {.strides = host_strides});
    storage_.shape.empty() ? access_({}, host[0], move.writing) : access_(box, host, move.writing);
  }

  /// For an axis of which only `fitting` elements lie in the first line of the array. `per_line` is
  /// how many lie in each later one, or 0 if that varies.
  void divide(const BlockMove& move, std::size_t axis, std::int64_t fitting,
              std::int64_t per_line) const {
    const std::int64_t count = move.shape[axis];
    std::int64_t cut = per_line > 1 ? fitting : count / 2;
    if (per_line > 1 && fitting == per_line && count >= 2 * per_line) {
      cut = count / per_line * per_line;
      BlockMove lines = move;
      lines.shape = splice(move.shape, axis, 1, {count / per_line, per_line});
      lines.strides = splice(move.strides, axis, 0, per_line * move.strides[axis]);
      lines.host_strides = splice(move.host_strides, axis, 0, per_line * move.host_strides[axis]);
      move_in_boxes(lines);
    } else {
      move_in_boxes(move.part(axis, 0, cut));
    }
    if (cut < count) move_in_boxes(move.part(axis, cut, count - cut));
  }

  Backing storage_;
  Dims shape_;
  Dims strides_;
  Dims chunks_;  ///< Empty if it has none.
  DType dtype_;
  BoxAccess access_;
};

}  // namespace
}  // namespace disk

Array open_sliceable(const Dims& shape, DType dtype, corewise::disk::Mode mode, BoxAccess access,
                     std::string identity, const Dims& chunks) {
  check_shape("open", shape, dtype);
  Dims within;
  for (std::size_t k = 0; chunks.size() == shape.size() && k < shape.size(); ++k)
    within.push_back(std::max<std::int64_t>(std::min(chunks[k], shape[k]), 1));
  return disk::array_over(std::make_shared<disk::Sliceable>(shape, dtype, std::move(access),
                                                            std::move(identity), within),
                          dtype, shape, false, mode == corewise::disk::Mode::update);
}

}  // namespace corewise::detail
