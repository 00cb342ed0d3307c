#include "function/running/long_maps.hpp"

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/shape.hpp"
#include "ir/program.hpp"

namespace corewise::detail::function {
namespace {

/// The arrays of a shorter map may be in registers anyway.
constexpr std::int64_t shortest_map = 65;
/// In instructions. An epilogue is written out for each entry of a tile.
constexpr std::int64_t longest_epilogue = 32;

/// A map reads one element of each input, and then writes one of each output.
bool is_long_map(const Step& step) {
  if (step.is_loop() || element_count(step.loop_shape) < shortest_map) return false;
  const Operation& operation = *step.operation;
  return operation.computation.row().family == Family::elementwise ||
         (operation.program && operation.signature.dimensions.empty());
}

bool has_storage(std::span<const Place> places, VariableId storage) {
  return std::ranges::count(places, storage, &Place::variable) != 0;
}

/// Whether the map only reads the storage, and only through that view.
bool reads_only_as(const Step& map, VariableId storage, const Place& view, const Dims& strides) {
  const auto fits = [&](const Place& place) {
    return place.variable != storage ||
           (place.offset == view.offset && place.layout.dtype == view.layout.dtype &&
            place.layout.loop_strides == strides);
  };
  return !has_storage(map.outputs(), storage) && std::ranges::all_of(map.places, fits);
}

}  // namespace

bool is_epilogue(const Step& product, const Step& map) {
  if (product.is_loop() || product.operation->computation.id != PrimitiveId::matmul ||
      product.condition() != nullptr || element_count(product.loop_shape) != 1) {
    return false;
  }
  if (!is_long_map(map) || map.raises) return false;
  const Place& entries = product.places[2];
  const auto& program = map.operation->program;
  const auto is_a_factor = [&](const Place& out) {
    return has_storage(product.places, out.variable);
  };
  return map.loop_shape == entries.layout.core_shape &&
         (!program || ir::length_of(*program) <= longest_epilogue) &&
         reads_only_as(map, entries.variable, entries, entries.layout.core_strides) &&
         std::ranges::none_of(map.outputs(), is_a_factor);
}

bool can_overwrite(const Step& map, VariableId input) {
  if (!is_long_map(map)) return false;
  const Place& out = map.outputs().back();
  return reads_only_as(map, input, out, out.layout.loop_strides);
}

}  // namespace corewise::detail::function
