#pragma once

#include <corewise/function.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace corewise {

/// The axis that `vmap` maps, for all arguments or results at once, or listed for each.
/// `std::nullopt` marks one that is the same for all items.
struct MappedAxes {
  using Axis = std::optional<std::int64_t>;

  MappedAxes(std::int64_t axis) : for_all(axis) {}
  MappedAxes(std::nullopt_t /*none*/) {}
  MappedAxes(std::initializer_list<Axis> axes) : listed(axes) {}
  explicit MappedAxes(std::vector<Axis> axes) : listed(std::move(axes)) {}

  Axis for_all;
  std::optional<std::vector<Axis>> listed;
};

namespace detail {

struct MappedResults {
  Arrays arrays;
  MappedAxes axes = 0;
  /// A call returns the tag of the trace that served it, by which a binding packs the arrays.
  std::size_t tag = 0;
};
using MappedBody = std::function<MappedResults(std::span<const Array>)>;
using MappedCall = std::function<MappedResults(std::span<const Input>)>;

COREWISE_API MappedCall vmap(std::string name, MappedBody body, MappedAxes in_axes);

}  // namespace detail

/// The function that applies `body` to each slice of its arguments along `in_axes`, and stacks the
/// results along `out_axes`, in one kernel. As for `gufunc`, the body is traced once for each set
/// of dtypes and shapes.
///
///     auto distances = vmap(vmap(distance, {std::nullopt, 0}), {0, std::nullopt});
template <class F, class Body = detail::TraceableFor<F>>
auto vmap(F body, MappedAxes in_axes = 0, MappedAxes out_axes = 0) {
  auto with_axes = [traced = Body::wrap(std::move(body)),
                    axes = std::move(out_axes)](std::span<const Array> arguments) {
    return detail::MappedResults{traced(arguments), axes};
  };
  return Body::typed([call = detail::vmap("vmap", std::move(with_axes), std::move(in_axes))](
                         std::span<const Input> inputs) { return call(inputs).arrays; });
}

}  // namespace corewise
