// The disk back end's one provider. It takes whatever the back end that computes the tiles takes,
// and chooses the rule that cuts the work into tiles.

#include "backends/disk/disk.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>

#include "api/array_call.hpp"
#include "backends/disk/job.hpp"
#include "backends/disk/memory.hpp"
#include "backends/disk/rules/rules.hpp"
#include "backends/disk/settings.hpp"
#include "backends/disk/storage/block.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::disk {
namespace {

class DiskKernel final : public Kernel {
 public:
  DiskKernel(const Request& request, Device device, std::shared_ptr<const Kernel> direct)
      : operation_(operation_for(request)),
        rule_(rule_for(parsed(request.primitive), request.geometry)),
        appetite_(request),
        device_(device),
        direct_(std::move(direct)) {}

  void run(const Call& call) const override {
    const bool fits = appetite_.total() <= static_cast<double>(room());
    if (fits && run_in_cache(call)) return;
    const Job job(operation_.name);
    const Task task{{call, Device("disk").backend()}, operation_, appetite_};
    for (std::size_t i = task.inputs(); i < task.operands.size(); ++i)
      block_of(task[i]).prepare_to_change();
    choose(task, fits);
  }

  std::string describe() const {
    const PrimitiveId id = operation_.computation.id;
    const bool is_cut =
        row_of(id).family == Family::fold ||
        is_one_of(id, PrimitiveId::search, PrimitiveId::gather, PrimitiveId::scatter);
    if (is_cut || appetite_.total() <= static_cast<double>(room()))
      return "in tiles, unless all is in the cache";
    if (rule_ != nullptr) return "each item in tiles, by a rule for cores that do not fit";
    return text("it will fail, since one item needs ",
                static_cast<std::int64_t>(std::min(appetite_.total(), 9e18)), " bytes");
  }

 private:
  /// False unless all of the operands are there.
  bool run_in_cache(const Call& call) const {
    if (device_ != corewise::disk::get_tile_device() || !device_.backend().memory->is_host())
      return false;
    SmallVector<Buffer, 4> pins;
    SmallVector<Address, 4> addresses;
    for (std::size_t i = 0; const Address& address : call.addresses) {
      addresses.push_back(address);
      if (call.geometry.layouts[i++].on_host) continue;
      pins.push_back(static_cast<Block*>(address.block)->pin());
      if (!pins.back()) return false;
      addresses.back().block = pins.back().get();
    }
    direct_->run({call.geometry, addresses, call.in_place, call.failures});
    return true;
  }

  void choose(const Task& task, bool fits) const {
    const PrimitiveId id = operation_.computation.id;
    const bool is_plain = !task.mask.defined();
    // Reading all of a source pays only if it is small, and much of it is wanted.
    const auto is_sparse = [&] {
      return task.operands[0].nbytes() > std::min(room() / 4, 64 * element_count(task.loop));
    };
    if (id == PrimitiveId::scatter) return scatter_elements(task);
    if (id == PrimitiveId::gather && is_plain && is_sparse()) return gather_elements(task);
    if (id == PrimitiveId::reduce && is_plain) return stream_reduction(task);
    if (id == PrimitiveId::scan && is_plain) return stream_scan(task);
    if (id == PrimitiveId::locate && is_plain) return stream_location(task);
    if (id == PrimitiveId::search && is_plain && !fits) return search_in_pieces(task);
    if (rule_ != nullptr && !fits) return apply_to_each_item(task, rule_);
    stream_items(task);
  }

  Operation operation_;
  ItemRule rule_;
  Appetite appetite_;
  Device device_;
  std::shared_ptr<const Kernel> direct_;  ///< That device's own, for the same request.
};

Answer prepare(const Request& request) {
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
