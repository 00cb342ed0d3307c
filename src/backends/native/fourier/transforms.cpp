// Which method of the Fourier transform suits which request, and the tables that they keep.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "backends/native/fourier/bluestein.hpp"
#include "backends/native/fourier/by_item.hpp"
#include "backends/native/fourier/in_lanes.hpp"
#include "backends/native/providers.hpp"
#include "backends/native/runtime/loop.hpp"
#include "core/fork.hpp"
#include "core/text.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native {
namespace {

/// Tables can be several times as large as an item, so plans do not hold them. Only those of the
/// last few lengths are kept.
template <class Transforms>
std::shared_ptr<const Transforms> transforms_for(FourierProblem problem) {
  constexpr std::size_t most_kept = 32;
  constexpr std::int64_t most_elements = 1 << 21;  // In all but the newest.
  using Entry = std::pair<FourierProblem, std::shared_ptr<const Transforms>>;
  static auto& recent = *new std::list<Entry>;  // The destructors of statics may still compute.
  std::unique_lock lock(brief_mutex());
  if (const auto found = std::ranges::find(recent, problem, &Entry::first); found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
    return found->second;
  }
  lock.unlock();
  auto made = std::make_shared<const Transforms>(problem);
  std::list<Entry> expired;  // Freed once the lock is released.
  lock.lock();
  auto end = recent.begin();
  for (std::int64_t elements = 0, kept = 1; end != recent.end(); ++end) {
    elements += end->first.n;
    if (elements > most_elements || std::cmp_greater(++kept, most_kept)) break;
  }
  expired.splice(expired.begin(), recent, end, recent.end());
  recent.emplace_front(problem, made);
  lock.unlock();
  return made;
}

/// For a length with small factors.
bool suits_lanes(const Request& request, FourierProblem problem, std::int64_t lanes) {
  const std::int64_t n = problem.complex_length();
  const std::int64_t rows = rows_for_four_steps(n, lanes);
  if (rows == 1 || n <= 64) return true;
  const Geometry& geometry = request.geometry;
  if (geometry.loop_shape.empty() || geometry.loop_shape.back() < lanes) return false;
  const Layout& input = geometry.layouts[0];
  if (std::abs(input.loop_strides.back()) < std::abs(input.core_strides[0])) return n <= 1 << 14;
  return n <= (problem.is_real ? 512 : 256) ||
         (n <= 1024 && (rows % lanes != 0 || n / rows % lanes != 0));
}

template <class Transforms>
Answer accept_transforms(const Request& request, FourierProblem problem, Loop loop,
                         std::string_view method) {
  loop.body = [problem](const Run& run) { (*transforms_for<Transforms>(problem))(run); };
  return accept(request, std::move(loop), text(instruction_set().name, ", ", method));
}

template <class T>
Answer prepare_in(const Request& request) {
  const auto& layouts = request.geometry.layouts;
  const bool gives_reals = !is_complex(request.dtypes[1]);
  const FourierProblem problem{.n = layouts[gives_reals ? 1 : 0].core_shape[0],
                               .is_real = gives_reals || !is_complex(request.dtypes[0])};
  const std::int64_t n = problem.complex_length();
  const auto elements = static_cast<double>(n);
  Loop loop{.body = {},
            .cost = 1 + (0.25 * elements * std::log2(2 * elements)),
            .contiguous = 0b11,
            .reads_first = true,
            .shares_items = true};
  if (algorithm::largest_radix_of(n) > algorithm::largest_radix) {
    loop.cost *= 5;
    return accept_transforms<TransformsByItem<T, Bluestein>>(request, problem, loop,
                                                             "as a convolution");
  }
  if (!suits_lanes(request, problem, lanes_of<T>()))
    return accept_transforms<TransformsByItem<T, FourStep>>(request, problem, loop,
                                                            "in four steps");
  loop.granule = 4 * lanes_of<T>();
  loop.contiguous = 0;
  loop.shares_items = false;
  return accept_transforms<TransformsInLanes<T>>(request, problem, loop, "one in each lane");
}

}  // namespace

Answer prepare_fourier(const Request& request) {
  if (id_of(request) != PrimitiveId::fft) return {};
  return real_dtype(request.dtypes[0]) == float32 ? prepare_in<float>(request)
                                                  : prepare_in<double>(request);
}

}  // namespace corewise::detail::native
