#include "backends/native/jit/compiled_routines.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "backends/native/jit/executable.hpp"
#include "core/memo.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "ir/cores.hpp"
#include "ir/simplify.hpp"

namespace corewise::detail::native {
namespace {

/// Nanoseconds in a precompiled routine that make it worth compiling.
constexpr double hot_routine = 1e8;
constexpr double time_between_polls = 2e6;
/// A shorter stack spends more on its last few items than it gains.
constexpr std::int64_t shortest_stack = 64;

/// Past it, as measured, the unrolled code outgrows the cache of decoded instructions. 0 if the
/// routine is never compiled.
std::int64_t largest_compiled_order(PrimitiveId primitive, bool is_complex) {
  switch (primitive) {
    case PrimitiveId::solve:
    case PrimitiveId::det: return is_complex ? 6 : 9;
    case PrimitiveId::inv: return is_complex ? 5 : 7;
    case PrimitiveId::cholesky: return is_complex ? 8 : 10;
    case PrimitiveId::matmul: return is_complex ? 4 : 8;
    default: return 0;
  }
}

bool is_worth_compiling(const Request& request, const Loop& loop) {
  const Geometry& geometry = request.geometry;
  const std::int64_t largest =
      largest_compiled_order(id_of(request), is_complex(request.dtypes[0]));
  const auto is_small = [&](const Layout& layout) {
    return std::ranges::all_of(layout.core_shape, [&](auto n) { return n > 0 && n <= largest; });
  };
  // A broadcast matrix is factored only once by the precompiled routine.
  return !geometry.masked && element_count(geometry.loop_shape) >= shortest_stack &&
         std::ranges::all_of(geometry.layouts, is_small) &&
         std::ranges::equal(geometry.layouts, loop.dtypes, {}, &Layout::dtype) &&
         packed_order(geometry, 0, loop.granule).has_value();
}

/// Failed items are rare, so the program only reports them, and leaves their outputs to
/// `Run::fail`.
ir::Program program_for(const Computation& computation, const Geometry& geometry) {
  ir::Builder builder({.locals = {},
                       .inputs = static_cast<ir::Id>(geometry.inputs),
                       .operands = static_cast<ir::Id>(geometry.operands()),
                       .can_fail = true,
                       .body = {}});
  std::vector<ir::Window> cores;
  for (const Layout& layout : geometry.layouts)
    cores.push_back(ir::new_window(layout.dtype, layout.core_shape));
  const ir::Window status = ir::new_window(uint8, {});
  status.write(0, {ir::add_routine(computation, cores, {})});
  return ir::simplify(builder.program(), INT32_MAX);
}

/// A routine for one order and placement. Writing its program takes milliseconds, so even that
/// waits until it is hot.
class CompiledRoutine {
 public:
  /// Calls that differ only in their loops share one, and so its heat.
  static std::shared_ptr<const CompiledRoutine> of(const Request& request,
                                                   const Placement& placement) {
    static auto& all =
        *new Memo<std::string, CompiledRoutine>;  // Statics may outlive it otherwise.
    const Variant variant = request.primitive.variant;
    std::string key = text(request.primitive.name, variant.upper ? " upper" : "",
                           variant.conjugate ? " conjugate " : " ", placement.fingerprint());
    for (const Layout& layout : request.geometry.layouts)
      key += text(' ', layout.dtype, layout.core_shape);
    return all.get(key, [&] { return std::make_shared<CompiledRoutine>(request, placement); });
  }

  CompiledRoutine(const Request& request, const Placement& placement)
      : computation_(parsed(request.primitive)),
        geometry_(request.geometry),
        placement_(placement) {}

  /// False if it cannot yet.
  bool run(const Run& run) const {
    if (!is_ready() || !executable_->runs_compiled()) return false;
    std::vector<FailedItem> failures;
    Run reporting = run;
    reporting.failures = &failures;
    executable_->run(reporting);
    for (const FailedItem& item : failures) run.fail(item.position, geometry_.inputs);
    return true;
  }

  /// Counts nanoseconds in the precompiled routine, and takes a step toward replacing it if they
  /// are enough.
  void warm(double time) const {
    if (heat_.fetch_add(time, std::memory_order_relaxed) + time < hot_routine) return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return;
    heat_ = hot_routine - time_between_polls;
    if (!executable_) {
      executable_ = Executable::of(
          std::make_shared<const ir::Program>(program_for(computation_, geometry_)), placement_);
    }
    const bool is_settled = executable_->hasten();
    state_.store(executable_->is_compiled() ? State::ready
                 : is_settled               ? State::failed
                                            : State::waiting,
                 std::memory_order_release);
  }

  std::string describe(bool with_source) const {
    if (state_ == State::failed) return "";
    if (!is_ready()) return ", until it is hot and compiled for this order";
    return text(", now compiled for this order", with_source ? '\n' + executable_->source() : "");
  }

 private:
  enum class State : std::uint8_t { waiting, ready, failed };

  bool is_ready() const { return state_.load(std::memory_order_acquire) == State::ready; }

  Computation computation_;
  Geometry geometry_;
  Placement placement_;
  mutable std::atomic<double> heat_ = 0;
  // Nobody ever waits for this lock, so a fork cannot leave a thread stuck on it.
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Executable> executable_;
  mutable std::atomic<State> state_ = State::waiting;
};

}  // namespace

Accepted accept_and_compile(const Request& request, Loop loop, std::string description) {
  if (!is_worth_compiling(request, loop))
    return accept(request, std::move(loop), std::move(description));
  const auto compiled =
      CompiledRoutine::of(request, with_packed_operands({}, request.geometry, loop.granule));
  loop.body = [compiled, precompiled = std::move(loop.body), cost = loop.cost](const Run& run) {
    if (compiled->run(run)) return;
    precompiled(run);
    compiled->warm(cost * static_cast<double>(run.count));
  };
  Accepted accepted = accept(request, std::move(loop), std::move(description));
  accepted.details = [compiled](bool with_source) { return compiled->describe(with_source); };
  return accepted;
}

}  // namespace corewise::detail::native
