#include "backends/native/simd/workbench.hpp"

#include <cstddef>
#include <cstdint>

namespace corewise::detail::native::COREWISE_ISA {
namespace {

std::int64_t parts_of(const Items& items) { return kind(items.dtype) == 'c' ? 2 : 1; }

std::int64_t reals_in(const Items& items) {
  const CoreMap core(items, false);
  return core.rows * core.columns * parts_of(items);
}

Packing packing_of(const Items& items) {
  if (is_packed(items, false)) return Packing::rows;
  return is_packed(items, true) ? Packing::columns : Packing::other;
}

/// Each local copy of an operand has its padding and a few spare rows.
std::int64_t slots_for(const Run& run, int width, int copies_of_first) {
  std::int64_t slots = 0;
  for (std::size_t i = 0; i < run.operand_count; ++i) {
    const CoreMap core(run.operands[i], false);
    const std::int64_t pitch = core.columns + (width == 1 && core.columns > 16 ? 48 : 2);
    slots += (core.rows + 4) * pitch * parts_of(run.operands[i]) * (i == 0 ? copies_of_first : 1);
  }
  return slots;
}

template <class T>
std::int64_t bytes_for_moves(const Run& run, int width) {
  std::int64_t reals = 0;
  for (std::size_t i = 0; width > 1 && i < run.operand_count; ++i)
    reals += reals_in(run.operands[i]);
  return reals * std::int64_t{sizeof(typename Port<T>::Move)};
}

}  // namespace

template <class T>
void Workbench<T>::allocate(int width, int copies) {
  slots = slots_for(run, width, copies);
  const std::int64_t bytes =
      (slots * width * std::int64_t{sizeof(T)}) + bytes_for_moves<T>(run, width);
  workspace_ = scratch_.emplace(bytes).template as<T>();
  if (width == 1) return;
  Prefetcher& prefetcher = prefetcher_.emplace();
  auto* moves = reinterpret_cast<typename Port<T>::Move*>(workspace_ + (slots * width));
  for (std::size_t i = 0; i < run.operand_count; ++i) {
    ports[i].attach(run.operands[i], width, moves, prefetcher);
    moves += reals_in(run.operands[i]);
    prefetcher.add(run.operands[i], width);
    packing[i] = packing_of(run.operands[i]);
  }
}

template class Workbench<float>;
template class Workbench<double>;

}  // namespace corewise::detail::native::COREWISE_ISA
