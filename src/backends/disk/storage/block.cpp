#include "backends/disk/storage/block.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "core/byte_order.hpp"
#include "core/long_call.hpp"

namespace corewise::detail::disk {
namespace {

/// An access takes about as long as copying so many bytes.
constexpr std::int64_t cost_of_access = 2048;
/// The longest span that passes through a buffer, which then stays in the processor's cache.
constexpr std::int64_t longest_span = 256 << 10;

void move_through_buffer(const BlockMove& move, const Bytes& bytes, std::int64_t extent) {
  // Whole words, and the elements aligned as they are in the block.
  const std::int64_t begin = move.offset / bytes.word * bytes.word;
  const Array span =
      backend("native").empty(round_up(move.offset + extent, bytes.word) - begin, uint8);
  auto* const data = reinterpret_cast<std::byte*>(span.data<std::uint8_t>());
  const Array elements = backend("native").wrap(data + (move.offset - begin), move.dtype, true,
                                                move.shape, {.strides = move.strides});
  const bool overwrites =
      move.writing && elements.c_contiguous() && elements.nbytes() == span.size();
  if (!overwrites) {
    bytes.access(begin, data, span.size(), false);
    if (bytes.swapped) swap_words(data, span.size(), bytes.word);
  }
  if (!move.writing) {
    copyto(move.host_array(), elements);
    return;
  }
  copyto(elements, move.host_array());
  if (bytes.swapped) swap_words(data, span.size(), bytes.word);
  bytes.access(begin, data, span.size(), true);
}

}  // namespace

BlockMove BlockMove::part(std::size_t axis, std::int64_t first, std::int64_t count) const {
  BlockMove piece = *this;
  piece.offset += first * strides[axis];
  piece.host += first * host_strides[axis];
  piece.shape[axis] = count;
  if (count != 1) return piece;
  for (Dims* dims : {&piece.shape, &piece.strides, &piece.host_strides})
    *dims = splice(*dims, axis, 1, {});
  return piece;
}

Array BlockMove::host_array() const {
  return backend("native").wrap(host, dtype, true, shape, {.strides = host_strides});
}

void transfer(const Array& view, const Array& host, bool writing) {
  if (view.size() == 0) return;
  BlockMove move{.offset = view.state().offset,
                 .host = address_of(host.state()).host(),
                 .dtype = view.dtype(),
                 .writing = writing,
                 .shape = view.shape(),
                 .strides = view.strides(),
                 .host_strides = host.strides()};
  for (std::size_t axis = 0; axis < move.shape.size(); ++axis) {
    if (move.strides[axis] >= 0) continue;
    move.offset += (move.shape[axis] - 1) * std::exchange(move.strides[axis], -move.strides[axis]);
    move.host +=
        (move.shape[axis] - 1) * std::exchange(move.host_strides[axis], -move.host_strides[axis]);
  }
  Dims order = axis_range(move.shape.size());
  std::ranges::sort(order, std::greater{}, [&](std::int64_t axis) { return move.strides[axis]; });
  move.shape = pick(move.shape, order);
  std::array strides{pick(move.strides, order), pick(move.host_strides, order)};
  collapse(move.shape, strides);
  move.strides = strides[0];
  move.host_strides = strides[1];
  block_of(view).move(move);
}

void move_in_spans(const BlockMove& move, const Bytes& bytes) {
  const std::int64_t size = itemsize(move.dtype);
  const std::int64_t useful = element_count(move.shape) * size;
  const std::int64_t extent = extent_of(move.shape, move.strides, move.dtype).end;
  const bool has_rows = !move.shape.empty() && move.strides.back() == size;
  const std::int64_t row = has_rows ? move.shape.back() * size : size;
  const bool rows_match = (!has_rows || move.host_strides.back() == size) && !bytes.swapped &&
                          (move.offset | row | (row == useful ? 0 : size) |
                           reinterpret_cast<std::intptr_t>(move.host)) %
                                  bytes.word ==
                              0;
  if (row == useful && rows_match) {
    bytes.access(move.offset, move.host, useful, move.writing);
    return;
  }
  // Gaps between long rows are not read even where that would be quicker, so that the bytes read
  // stay close to those wanted.
  const bool is_sparse =
      extent - useful > ((useful / row) - 1) * (row < 128 ? cost_of_access : row / 16);
  const bool by_rows = is_sparse || (rows_match && row >= 2 * cost_of_access);
  if (!by_rows && extent <= longest_span) {
    move_through_buffer(move, bytes, extent);
    return;
  }
  const std::int64_t inner = extent - ((move.shape[0] - 1) * move.strides[0]);
  const std::int64_t step =
      by_rows || inner >= longest_span ? 1 : 1 + ((longest_span - inner) / move.strides[0]);
  for (std::int64_t first = 0; first < move.shape[0]; first += step) {
    if (step > 1 || first % 256 == 255) LongCall::poll();
    move_in_spans(move.part(0, first, std::min(step, move.shape[0] - first)), bytes);
  }
}

}  // namespace corewise::detail::disk
