#include "backend/native/feeder.hpp"

#include <algorithm>
#include <array>

#include "core/shape.hpp"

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

bool Feed::needs_buffer(const Call& call, std::size_t operand, std::int64_t step) const {
  const Layout& layout = call.geometry.layouts[operand];
  if (operand == 0 && loop.converts_input) return false;
  if (layout.dtype != loop.dtypes[operand] || layout.dtype != rounding[operand]) return true;
  if (call.in_place && !loop.reads_first && operand >= call.geometry.inputs) return true;
  if (((loop.contiguous >> operand) & 1U) == 0) return false;
  if (!layout.core_shape.empty()) {
    return !is_row_major(layout.core_shape, layout.core_strides, layout.dtype);
  }
  return step != itemsize(layout.dtype) && !call.geometry.loop_shape.empty();
}

bool Feed::run_directly(const Call& call, std::int64_t count) const {
  constexpr std::size_t most_operands = 4;
  const auto& layouts = call.geometry.layouts;
  if (call.geometry.masked || layouts.size() > most_operands) return false;
  std::array<Items, most_operands> items;
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    const std::int64_t step = layouts[i].loop_strides.empty() ? 0 : layouts[i].loop_strides[0];
    if (needs_buffer(call, i, step)) return false;
    items[i] = items_of(layouts[i], call.addresses[i].host(), step);
  }
  loop.body({.operands = items.data(),
             .operand_count = layouts.size(),
             .count = count,
             .extent = count,
             .variant = variant,
             .failures = call.failures});
  return true;
}

Feeder::Feeder(const Feed& feed, const Call& call, const Walk& walk)
    : feed_(feed),
      call_(call),
      walk_(walk),
      compacts_(call.geometry.masked && feed.loop.granule > 1) {
  for (std::size_t i = 0; i < call.geometry.operands(); ++i) {
    const Layout& layout = call.geometry.layouts[i];
    const std::int64_t step = walk.steps()[i];
    items_.push_back(items_of(layout, nullptr, step));
    if (!feed.needs_buffer(call, i, step) && !(compacts_ && step != 0)) continue;

    const DType dtype = feed.loop.dtypes[i];
    const bool input = i < call.geometry.inputs;
    const bool repeated = layout.core_shape.empty() && ((feed.loop.contiguous >> i) & 1U) != 0;
    check_shape("buffer", layout.core_shape, dtype);
    stages_.push_back({.operand = i,
                       .transfer = input ? Transfer(layout.dtype, feed.rounding[i], dtype)
                                         : Transfer(dtype, feed.rounding[i], layout.dtype),
                       .shared = step == 0 && !repeated,
                       .item_bytes = element_count(layout.core_shape) * itemsize(dtype),
                       .core_strides = row_major_strides(layout.core_shape, dtype)});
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
  auto* next = buffers_.emplace(total).as<std::byte>();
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

  const std::size_t earlier_failures = failures_.size();
  feed_.loop.body({.operands = items_.data(),
                   .operand_count = items_.size(),
                   .count = count,
                   .extent = walk_.extent(),
                   .variant = feed_.variant,
                   .failures = call_.failures != nullptr ? &failures_ : nullptr});

  for (const Stage& stage : stages_) {
    if (stage.operand >= call_.geometry.inputs) move_items(stage, start_of(stage.operand), spans);
  }
  for (std::int64_t& failure : std::span(failures_).subspan(earlier_failures)) {
    const Span* span = spans.data();
    for (; failure >= span->count; ++span) failure -= span->count;
    failure = stretch.position + ((span->first + failure) * walk_.position_step());
  }
}

/// Into the buffer for an input, out of it for an output.
void Feeder::move_items(const Stage& stage, std::byte* first, std::span<const Span> spans) const {
  const Layout& layout = call_.geometry.layouts[stage.operand];
  const bool input = stage.operand < call_.geometry.inputs;
  const std::int64_t step = walk_.steps()[stage.operand];
  std::byte* buffer = stage.buffer;
  for (const Span& span : spans) {
    std::byte* home = first + (span.first * step);
    if (layout.core_shape.empty()) {
      input ? stage.transfer(home, step, buffer, stage.item_bytes, span.count)
            : stage.transfer(buffer, stage.item_bytes, home, step, span.count);
    } else {
      Dims shape = splice(layout.core_shape, 0, 0, span.count);
      std::array strides{splice(layout.core_strides, 0, 0, step),
                         splice(stage.core_strides, 0, 0, stage.item_bytes)};
      collapse(shape, strides);
      if (shape.empty()) strides[0] = strides[1] = shape = 1;
      input ? stage.transfer(home, strides[0].data(), buffer, strides[1].data(), shape.data(),
                             shape.size())
            : stage.transfer(buffer, strides[1].data(), home, strides[0].data(), shape.data(),
                             shape.size());
    }
    buffer += span.count * stage.item_bytes;
  }
}

}  // namespace corewise::detail::native
