// The disk back end's one provider. It takes whatever the back end that computes the tiles takes,
// and chooses the rule that cuts the work into tiles.

#include "backends/disk/disk.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "api/array_call.hpp"
#include "backends/disk/chunks.hpp"
#include "backends/disk/job.hpp"
#include "backends/disk/memory.hpp"
#include "backends/disk/rules/rules.hpp"
#include "backends/disk/settings.hpp"
#include "backends/disk/storage/block.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::disk {
namespace {

using CoreRule = void (*)(const TiledCall& call);

/// The rule that cuts the cores of all items at once, if there is one and it pays.
CoreRule core_rule_for(const TiledCall& call, bool fits) {
  const PrimitiveId id = call.computation().id;
  if (call.mask.defined() && id != PrimitiveId::scatter) return nullptr;
  switch (id) {
    case PrimitiveId::reduce: return stream_reduction;
    case PrimitiveId::scan: return stream_scan;
    case PrimitiveId::locate: return stream_location;
    case PrimitiveId::search: return fits ? nullptr : search_in_pieces;
    case PrimitiveId::scatter: return scatter_elements;
    case PrimitiveId::gather: {
      // Reading all of a source pays only if it is small, and much of it is wanted.
      const bool is_sparse = call[0].nbytes() > std::min(room() / 4, 64 * element_count(call.loop));
      return is_sparse ? gather_elements : nullptr;
    }
    default: return nullptr;
  }
}

class DiskKernel final : public Kernel {
 public:
  DiskKernel(const Request& request, Device device, std::shared_ptr<const Kernel> direct)
      : operation_(operation_for(request)),
        rule_(rule_for(parsed(request.primitive), request.geometry)),
        footprint_(request),
        device_(device),
        direct_(std::move(direct)) {}

  void run(const Call& call) const override {
    const bool fits = footprint_.total() <= static_cast<double>(room());
    if (fits && run_in_cache(call)) return;
    const DiskJob job(operation_.name);
    ArrayCall arrays(call, Device("disk").backend());
    const std::optional<Operation> parted = follow_chunks(arrays);
    const TiledCall tiled{std::move(arrays), parted ? *parted : operation_, footprint_};
    for (std::size_t i = tiled.inputs(); i < tiled.operands.size(); ++i)
      block_of(tiled[i]).prepare_to_change();
    run_in_tiles(tiled, fits);
  }

  std::string describe() const {
    const PrimitiveId id = operation_.computation.id;
    const bool is_cut =
        row_of(id).family == Family::fold ||
        is_one_of(id, PrimitiveId::search, PrimitiveId::gather, PrimitiveId::scatter);
    if (is_cut || footprint_.total() <= static_cast<double>(room()))
      return "in tiles, unless all is in the cache";
    if (rule_ != nullptr) return "each item in tiles, by a rule for cores that do not fit";
    return text("it will fail, since one item needs ",
                static_cast<std::int64_t>(std::min(footprint_.total(), 9e18)), " bytes");
  }

 private:
  /// Does nothing, and returns false, unless all operands are in the cache.
  bool run_in_cache(const Call& call) const {
    if (device_ != corewise::disk::get_tile_device() || !device_.backend().memory->is_host())
      return false;
    SmallVector<Buffer, 4> pins;
    SmallVector<Address, 4> addresses;
    for (std::size_t i = 0; const Address& address : call.addresses) {
      addresses.push_back(address);
      if (call.geometry.layouts[i++].on_host) continue;
      pins.push_back(static_cast<DiskBlock*>(address.block)->pin());
      if (!pins.back()) return false;
      addresses.back().block = pins.back().get();
    }
    direct_->run({call.geometry, addresses, call.in_place, call.failures});
    return true;
  }

  /// Gives the operation for the new cores, if it has changed those.
  std::optional<Operation> follow_chunks(ArrayCall& call) const {
    const PrimitiveId id = operation_.computation.id;
    if (is_one_of(id, PrimitiveId::search, PrimitiveId::gather, PrimitiveId::scatter) ||
        !part_chunked_axes(call, id == PrimitiveId::reduce)) {
      return std::nullopt;
    }
    Dims ranks;
    for (const Array& x : call.operands) ranks.push_back(x.ndim() - std::ssize(call.loop));
    return operation_on(ranks, operation_.inputs(), operation_.loops[0], operation_);
  }

  void run_in_tiles(const TiledCall& call, bool fits) const {
    if (const CoreRule rule = core_rule_for(call, fits)) return rule(call);
    if (rule_ != nullptr && !fits) return apply_to_each_item(call, rule_);
    stream_items(call);
  }

  Operation operation_;
  ItemRule rule_;
  Footprint footprint_;
  Device device_;
  std::shared_ptr<const Kernel> direct_;  ///< The tile device's kernel for the same request.
};

Answer prepare(const Request& request) {
  // Each step of a traced function has a rule for cores that do not fit, but a program has none.
  if (request.has_alternative && Footprint(request).total() > static_cast<double>(room()))
    return Declined{"one item does not fit in the memory limit"};
  const Device device = corewise::disk::get_tile_device();
  for (const Provider& provider : device.backend().providers) {
    Answer answer = provider.prepare(request);
    auto* const accepted = std::get_if<Accepted>(&answer);
    if (accepted == nullptr) continue;
    const auto kernel = std::make_shared<DiskKernel>(request, device, accepted->kernel);
    accepted->description = text(kernel->describe(), ", on ", device.name(), " by ", provider.name,
                                 ": ", accepted->description);
    accepted->kernel = kernel;
    return answer;
  }
  return Declined{text(device.name(), ", which computes the tiles, has no kernel for it")};
}

}  // namespace

Backend open() {
  return {
      .details = text("files, with tiles computed on ", corewise::disk::get_tile_device().name()),
      .memory = new DiskMemory,
      .providers = {{"tiles", prepare}}};
}

}  // namespace corewise::detail::disk
