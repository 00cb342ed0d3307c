// Whole items, tile by tile: the one mechanism behind every ufunc and gufunc.

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "backends/disk/rules/rules.hpp"
#include "backends/disk/settings.hpp"
#include "backends/disk/tiling.hpp"
#include "ir/program.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::disk {

Array TiledCall::compute(std::span<const Array> tiles) const {
  Array result;
  execute(operation, std::vector<Input>(tiles.begin(), tiles.end()), {.casting = Casting::unsafe},
          {&result, 1});
  return result;
}

Footprint::Footprint(const Request& request) {
  const ir::Program* const program =
      id_of(request) == PrimitiveId::program ? request.program.get() : nullptr;
  for (std::size_t i = 0; i < request.dtypes.size(); ++i) {
    const Layout& layout = request.geometry.layouts[i];
    const auto elements = static_cast<double>(element_count(layout.core_shape));
    const bool is_converted = layout.dtype != request.dtypes[i] || layout.dtype == float16;
    tiles += elements * static_cast<double>(itemsize(layout.dtype));
    const double computed = elements * static_cast<double>(itemsize(request.dtypes[i]));
    // A program has one copy at most of what all its items share.
    if (program != nullptr &&
        std::ranges::count(layout.loop_strides, 0) == std::ssize(layout.loop_strides)) {
      tiles += is_converted ? computed : 0;
      continue;
    }
    workspace += computed * (row_of(id_of(request)).workspace + (is_converted ? 2 : 0));
  }
  if (program == nullptr) return;
  for (ir::Id id = 0; const ir::Local& local : program->locals)
    workspace += program->is_external(id++) || local.table ? 0 : static_cast<double>(local.bytes());
  lanes = 16;
}

void stream_items(const TiledCall& call) {
  const Footprint& item = call.footprint;
  const bool has_reduced_form =
      is_one_of(call.computation().id, PrimitiveId::svd, PrimitiveId::qr) &&
      call.operands[call.inputs()].size() > call.operands[0].size();
  require_room(call.name(), item.total(),
               has_reduced_form ? "for one item, unless its factors are reduced" : "for one item");
  Arrays all = call.operands;
  if (call.mask.defined()) all.push_back(call.mask);
  // Each lane of each thread works on an item of its own, if there are that many.
  const double at_once = item.lanes * get_num_threads();
  const auto available = static_cast<double>(room());
  // Two items take the workspace of a whole vector of them, but one alone takes only its own.
  const double each =
      item.lanes > 1 && item.lanes * item.workspace > 2 * available ? available : item.workspace;
  const Tiling tiling(call.loop, all,
                      2 * at_once * item.total() <= available
                          ? Tiling::Wishes{.room = available - (at_once * item.workspace)}
                          : Tiling::Wishes{.room = available, .bytes_each = each});

  // An output is read only if a mask keeps some of it.
  Arrays read = all;
  if (!call.mask.defined()) read.resize(call.inputs());
  tiling.run(read, [&](const Box& box, const Arrays& tiles) {
    Options options{.where = call.mask.defined() ? tiles.back() : Array{},
                    .casting = Casting::unsafe,
                    .errors = call.failures != nullptr ? Errors::raise : Errors::nan};
    Writes writes;
    for (std::size_t i = call.inputs(); i < call.operands.size(); ++i) {
      const Array view = box.cut(call.operands[i]);
      writes.push_back({view, call.mask.defined() ? tiles[i] : tile_for(view)});
      options.out.push_back(writes.back().tile);
    }
    const std::vector<Input> inputs(tiles.begin(), tiles.begin() + call.inputs());
    Arrays results(writes.size());
    call.report(execute_with_flags(call.operation, inputs, options, results), box.start);
    return writes;
  });
}

}  // namespace corewise::detail::disk
