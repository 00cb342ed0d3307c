#include "backends/native/runtime/feeder.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/shape.hpp"
#include "dispatch/failure_log.hpp"

namespace corewise::detail::native {
namespace {

Items items_of(const Layout& layout, std::byte* data, std::int64_t step) {
  return {.data = data,
          .step = step,
          .dtype = layout.dtype,
          .rank = layout.core_shape.size(),
          .shape = layout.core_shape.data(),
          .strides = layout.core_strides.data()};
}

}  // namespace

Feed::Feed(const Request& request, Loop given)
    : loop(std::move(given)), variant(request.primitive.variant) {
  rounding.append(request.dtypes);
  // A few milliseconds, yet enough items to share the factorisation of a broadcast matrix.
  // Loops in lanes have no checkpoints of their own, which would cost them registers.
  const double fewest = loop.granule > 1 ? 1024 : 4096;
  const double items = loop.cost > 0 ? std::max(fewest, 4e6 / loop.cost) : fewest;
  longest_run = round_up(static_cast<std::int64_t>(items), loop.granule);
  if (loop.dtypes.empty()) loop.dtypes = rounding;
  for (std::size_t i = loop.converts_input ? 1 : 0; i < rounding.size(); ++i) {
    const Layout& layout = request.geometry.layouts[i];
    const std::uint32_t bit = 1U << i;
    if (layout.dtype != loop.dtypes[i] || layout.dtype != rounding[i]) buffered |= bit;
    if (!is_row_major(layout.core_shape, layout.core_strides, layout.dtype))
      buffered |= bit & loop.contiguous;
    if (layout.core_shape.empty()) adjacent |= bit & loop.contiguous;
  }
}

bool Feed::run_directly(const Call& call, std::int64_t count) const {
  const std::span layouts(call.geometry.layouts);
  std::array<Items, 4> items;
  if (call.geometry.masked || layouts.size() > items.size() || count > longest_run) return false;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i == layouts.size()) break;
    const std::int64_t step = layouts[i].loop_strides.empty() ? 0 : layouts[i].loop_strides[0];
    if (needs_buffer(call, i, step)) return false;
    items[i] = items_of(layouts[i], call.addresses[i].host(), step);
  }
  std::vector<FailedItem> failures;
  loop.body({.operands = items.data(),
             .operand_count = layouts.size(),
             .count = count,
             .extent = count,
             .variant = variant,
             .failures = call.failures != nullptr ? &failures : nullptr});
  if (!failures.empty()) FailureLog::append(*call.failures, failures);
  return true;
}

Feeder::Feeder(const Feed& feed, const Call& call, const Walk& walk)
    : feed_(feed),
      call_(call),
      walk_(walk),
      compacts_(call.geometry.masked && feed.loop.granule > 1),
      capacity_(feed.longest_run) {
  for (std::size_t i = 0; i < call.geometry.operands(); ++i) {
    const Layout& layout = call.geometry.layouts[i];
    const std::int64_t step = walk.steps()[i];
    items_.push_back(items_of(layout, nullptr, step));
    if (!feed.needs_buffer(call, i, step) && !(compacts_ && step != 0)) continue;

    const DType dtype = feed.loop.dtypes[i];
    const bool input = i < call.geometry.inputs;
    const bool repeated = ((feed.adjacent >> i) & 1U) != 0;
    check_shape("buffer", layout.core_shape, dtype);
    stages_.push_back({.operand = i,
                       .transfer = input ? Transfer(layout.dtype, feed.rounding[i], dtype)
                                         : Transfer(dtype, feed.rounding[i], layout.dtype),
                       .shared = step == 0 && !repeated,
                       .item_bytes = element_count(layout.core_shape) * itemsize(dtype),
                       .core_strides = row_major_strides(layout.core_shape, dtype)});
    // Two items stand for any number: what merges for them merges for all.
    Stage& stage = stages_.back();
    stage.shape = splice(layout.core_shape, 0, 0, 2);
    stage.strides = {splice(layout.core_strides, 0, 0, step),
                     splice(stage.core_strides, 0, 0, stage.item_bytes)};
    collapse(stage.shape, stage.strides);
    stage.shape[0] /= 2;
  }
  if (!stages_.empty()) plan_stages();
}

void Feeder::plan_stages() {
  // Half of a first-level cache; or as much as a broadcast core, whose preparation by the loop
  // (a factorisation, say) is then spread over enough items.
  std::int64_t budget = 16 << 10;
  for (const Items& items : items_) {
    if (items.step != 0) continue;
    budget = std::max(
        budget, std::min<std::int64_t>(element_count({items.shape, items.rank}), 1 << 23) * 8);
  }
  std::int64_t bytes_per_item = 1;
  for (const Stage& stage : stages_) bytes_per_item += stage.shared ? 0 : stage.item_bytes;
  const std::int64_t granule = feed_.loop.granule;
  capacity_ = std::min(walk_.extent(), round_up(ceil_div(budget, bytes_per_item), granule));

  const auto bytes_for = [&](const Stage& stage) {
    return round_up(stage.item_bytes * (stage.shared ? 1 : capacity_), cache_line);
  };
  std::int64_t total = cache_line;
  for (const Stage& stage : stages_) total += bytes_for(stage);
  buffers_.acquire(total);
  auto* next = buffers_.as<std::byte>();
  for (Stage& stage : stages_) {
    stage.buffer = next;
    next += bytes_for(stage);
    Items& items = items_[stage.operand];
    items.step = stage.shared ? 0 : stage.item_bytes;
    items.dtype = feed_.loop.dtypes[stage.operand];
    items.strides = stage.core_strides.data();
  }
}

void Feeder::operator()(const Stretch& stretch) {
  if (call_.geometry.masked) {
    gather_selected(stretch);
    return;
  }
  for (Span span; span.first < stretch.count; span.first += span.count) {
    span.count = std::min(capacity_, stretch.count - span.first);
    run_batch(stretch, {&span, 1});
  }
}

void Feeder::gather_selected(const Stretch& stretch) {
  const std::byte* mask = call_.addresses.back().host() + stretch.offsets.back();
  const std::int64_t step = walk_.steps().back();
  const auto selected = [&](std::int64_t i) {
    return i < stretch.count && mask[i * step] != std::byte{};
  };
  std::int64_t room = capacity_;
  const auto flush = [&] {
    if (!selected_.empty()) run_batch(stretch, selected_);
    selected_.clear();
    room = capacity_;
  };
  for (std::int64_t i = 0; i < stretch.count;) {
    Span span{.first = i};
    while (span.count < room && selected(i + span.count)) ++span.count;
    i += std::max<std::int64_t>(span.count, 1);
    if (span.count == 0) continue;
    selected_.push_back(span);
    room -= span.count;
    if (room == 0 || !compacts_) flush();
  }
  flush();
}

void Feeder::run_batch(const Stretch& stretch, std::span<const Span> spans) {
  const auto start_of = [&](std::size_t i) {
    return call_.addresses[i].host() + stretch.offsets[i];
  };
  std::int64_t count = 0;
  for (const Span& span : spans) count += span.count;
  for (std::size_t i = 0; i < items_.size(); ++i) {
    items_[i].data = start_of(i) + (spans[0].first * walk_.steps()[i]);
  }
  for (Stage& stage : stages_) {
    items_[stage.operand].data = stage.buffer;
    std::byte* start = start_of(stage.operand);
    if (stage.operand >= call_.geometry.inputs || stage.holds == start) continue;
    if (walk_.steps()[stage.operand] != 0) {
      move_items(stage, start, spans);
    } else {
      move_items(stage, start, {{{.count = stage.shared ? 1 : capacity_}}});
      stage.holds = start;
    }
  }

  if (unchecked_ += count; unchecked_ >= feed_.longest_run) {
    unchecked_ = 0;
    checkpoint();
  }
  const std::size_t earlier_failures = failures_.size();
  feed_.loop.body({.operands = items_.data(),
                   .operand_count = items_.size(),
                   .count = count,
                   .extent = walk_.extent(),
                   .variant = feed_.variant,
                   .failures = call_.failures != nullptr ? &failures_ : nullptr});

  for (Stage& stage : stages_) {
    if (stage.operand >= call_.geometry.inputs) move_items(stage, start_of(stage.operand), spans);
  }
  for (FailedItem& item : std::span(failures_).subspan(earlier_failures)) {
    std::int64_t& failure = item.position;
    const Span* span = spans.data();
    for (; failure >= span->count; ++span) failure -= span->count;
    failure = stretch.position + ((span->first + failure) * walk_.position_step());
  }
}

/// Into the buffer for an input, out of it for an output.
void Feeder::move_items(Stage& stage, std::byte* first, std::span<const Span> spans) const {
  const bool input = stage.operand < call_.geometry.inputs;
  const std::int64_t per_item = stage.shape[0];
  std::byte* buffer = stage.buffer;
  for (const Span& span : spans) {
    std::byte* home = first + (span.first * walk_.steps()[stage.operand]);
    stage.shape[0] = span.count * per_item;
    stage.transfer(input ? home : buffer, stage.strides[input ? 0 : 1].data(),
                   input ? buffer : home, stage.strides[input ? 1 : 0].data(), stage.shape.data(),
                   stage.shape.size());
    buffer += span.count * stage.item_bytes;
  }
  stage.shape[0] = per_item;
}

}  // namespace corewise::detail::native
