#include "backends/native/runtime/loop.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <ratio>
#include <string>
#include <utility>
#include <vector>

#include "backends/native/runtime/crowding.hpp"
#include "backends/native/runtime/feeder.hpp"
#include "backends/native/runtime/packer.hpp"
#include "backends/native/runtime/thread_pool.hpp"
#include "backends/native/runtime/walk.hpp"
#include "core/shape.hpp"
#include "dispatch/failure_log.hpp"

namespace corewise::detail::native {
namespace {

class LoopKernel final : public Kernel {
 public:
  LoopKernel(const Request& request, Loop loop)
      : feed_(request, std::move(loop)), packer_(request, feed_), threaded_(request.threaded) {}

  void run(const Call& call) const override {
    const std::int64_t items = element_count(call.geometry.loop_shape);
    const std::int64_t pieces = pieces_for(items);
    if (pieces == 1 && call.geometry.loop_shape.size() <= 1 && feed_.run_directly(call, items))
      return;
    if (packer_.suits(call.geometry)) {
      const std::int64_t rows = call.geometry.loop_shape[0];
      const std::int64_t share = ceil_div(rows, pieces);
      const auto run_piece = [&](std::int64_t piece) {
        packer_.run(call, piece * share, std::min(rows, (piece + 1) * share));
      };
      pieces == 1 ? run_piece(0) : parallel_for(ceil_div(rows, share), run_piece);
      return;
    }

    const std::vector<FailedItem> failures = run_walk(call, pieces);
    if (!failures.empty()) FailureLog::append(*call.failures, failures);
  }

 private:
  std::vector<FailedItem> run_walk(const Call& call, std::int64_t pieces) const {
    const Walk walk(call.geometry, feed_.loop.granule, pieces);
    const std::int64_t share = ceil_div(walk.size(), pieces);
    std::vector<FailedItem> failures;
    std::mutex reporting;
    const auto run_stretches = [&](std::int64_t begin, std::int64_t end) {
      if (pieces > 1) checkpoint();
      Feeder feeder(feed_, call, walk);
      walk.visit(begin, std::min(end, walk.size()), std::ref(feeder));
      if (feeder.failures().empty()) return;
      const std::scoped_lock lock(reporting);
      failures.insert(failures.end(), feeder.failures().begin(), feeder.failures().end());
    };

    std::int64_t done = 0;
    if (feed_.loop.cost == 0 && pieces > 1) {
      const auto start = std::chrono::steady_clock::now();
      run_stretches(0, done = share);
      const std::chrono::duration<double, std::nano> took =
          std::chrono::steady_clock::now() - start;
      if (took.count() * static_cast<double>(ceil_div(walk.size(), share)) < worth_threads) {
        run_stretches(done, walk.size());
        return failures;
      }
    }
    parallel_for(ceil_div(walk.size() - done, share), [&](std::int64_t piece) {
      run_stretches(done + (piece * share), done + ((piece + 1) * share));
    });
    return failures;
  }

  /// Several for each thread, so that one slow core does not hold up the call.
  std::int64_t pieces_for(std::int64_t items) const {
    const double work = feed_.loop.cost * static_cast<double>(items);
    if (!threaded_ || items == 1 || (work != 0 && work < worth_threads)) return 1;
    const std::int64_t threads = available_threads();
    if (threads == 1) return 1;
    const bool uneven = items < 2 * threads && items % threads != 0;
    if (feed_.loop.shares_items && uneven && feed_.loop.cost > 20 * worth_threads) return 1;
    const double most = (feed_.loop.is_slow_to_start ? 1.0 : 16.0) * static_cast<double>(threads);
    return static_cast<std::int64_t>(work == 0 ? most : std::min(most, 4 * work / worth_threads));
  }

  Feed feed_;
  Packer packer_;
  bool threaded_;
};

}  // namespace

Accepted accept(const Request& request, Loop loop, std::string description) {
  if (loop.gathers_lanes) avoid_crowding(request.geometry, loop);
  return {.kernel = std::make_shared<LoopKernel>(request, std::move(loop)),
          .description = std::move(description)};
}

}  // namespace corewise::detail::native
