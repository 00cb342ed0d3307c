#pragma once

// `{.axis = 1}` for each function that takes its axis as a plain argument.
//
// These overloads are templates, so that braces without a name, such as `{}` or `{0, 1}`, still go
// to the plain function. Any further arguments follow as they do there.
//
// A program that passes one of these functions as a value defines COREWISE_NO_NAMED_AXIS, which
// leaves the overloads out.

#ifndef COREWISE_NO_NAMED_AXIS

#include <corewise/contraction.hpp>
#include <corewise/editing.hpp>
#include <corewise/fft.hpp>
#include <corewise/linalg.hpp>
#include <corewise/manipulation.hpp>
#include <corewise/nans.hpp>
#include <corewise/searching.hpp>
#include <corewise/sorting.hpp>
#include <corewise/special.hpp>
#include <corewise/statistics.hpp>
#include <cstdint>
#include <vector>

namespace corewise::detail {

// Each calls `f` with the members of the options in order.

auto with_members(const auto& options, const auto& f) { return f(options.axis); }
auto with_members(const SortOptions& options, const auto& f) {
  return f(options.axis, options.descending);
}
auto with_members(const SearchOptions& options, const auto& f) {
  return f(options.axis, options.keepdims);
}
auto with_members(const StatisticOptions& options, const auto& f) {
  return f(options.axis, options.keepdims);
}

using ArrayList = std::vector<Array>;
using Ranks = std::vector<std::int64_t>;

}  // namespace corewise::detail

// The arguments after `Named` are the types of the parameters that come before the axis. The
// parentheses around the name keep `linalg::cross` apart from `cross`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define COREWISE_FORWARD(name, ...) \
  return detail::with_members(      \
      options, [&](const auto&... named) { return (name)(__VA_ARGS__, named..., rest...); })
#define COREWISE_SECOND(name, Named, A)                              \
  template <class... Rest>                                           \
  auto name(const A& a, const Named& options, const Rest&... rest) { \
    COREWISE_FORWARD(name, a);                                       \
  }
#define COREWISE_THIRD(name, Named, A, B)                                        \
  template <class... Rest>                                                       \
  auto name(const A& a, const B& b, const Named& options, const Rest&... rest) { \
    COREWISE_FORWARD(name, a, b);                                                \
  }
#define COREWISE_FOURTH(name, Named, A, B, C)                                                \
  template <class... Rest>                                                                   \
  auto name(const A& a, const B& b, const C& c, const Named& options, const Rest&... rest) { \
    COREWISE_FORWARD(name, a, b, c);                                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace corewise {

COREWISE_SECOND(argmax, SearchOptions, Array)
COREWISE_SECOND(argmin, SearchOptions, Array)
COREWISE_SECOND(nanargmax, SearchOptions, Array)
COREWISE_SECOND(nanargmin, SearchOptions, Array)
COREWISE_SECOND(ptp, StatisticOptions, Array)
COREWISE_SECOND(median, StatisticOptions, Array)
COREWISE_SECOND(nanmedian, StatisticOptions, Array)
COREWISE_THIRD(quantile, StatisticOptions, Array, Input)
COREWISE_THIRD(percentile, StatisticOptions, Array, Input)
COREWISE_THIRD(nanquantile, StatisticOptions, Array, Input)
COREWISE_THIRD(nanpercentile, StatisticOptions, Array, Input)
COREWISE_SECOND(sort, SortOptions, Array)
COREWISE_SECOND(argsort, SortOptions, Array)
COREWISE_SECOND(lexsort, AxisOption, detail::ArrayList)
COREWISE_SECOND(stack, AxisOption, detail::ArrayList)
COREWISE_THIRD(partition, AxisOption, Array, detail::Ranks)
COREWISE_THIRD(argpartition, AxisOption, Array, detail::Ranks)
COREWISE_SECOND(concat, OptionalAxis, detail::ArrayList)
COREWISE_SECOND(concatenate, OptionalAxis, detail::ArrayList)
COREWISE_SECOND(unstack, AxisOption, Array)
COREWISE_SECOND(rollaxis, AxisOption, Array)
COREWISE_THIRD(split, AxisOption, Array, Cuts)
COREWISE_THIRD(array_split, AxisOption, Array, Cuts)
COREWISE_THIRD(cross, AxisOption, Array, Array)
COREWISE_THIRD(take_along_axis, AxisOption, Array, Array)
COREWISE_FOURTH(put_along_axis, AxisOption, Array, Array, Input)
COREWISE_THIRD(append, OptionalAxis, Array, Array)
COREWISE_THIRD(take, OptionalAxis, Array, Array)
COREWISE_THIRD(compress, OptionalAxis, Array, Array)
COREWISE_THIRD(repeat, OptionalAxis, Array, Input)
COREWISE_THIRD(delete_, OptionalAxis, Array, Input)
COREWISE_FOURTH(insert, OptionalAxis, Array, Input, Input)
COREWISE_SECOND(packbits, OptionalAxis, Array)
COREWISE_SECOND(unpackbits, OptionalAxis, Array)
COREWISE_SECOND(squeeze, AxesOption, Array)
COREWISE_SECOND(flip, AxesOption, Array)
COREWISE_THIRD(roll, AxesOption, Array, Dims)
COREWISE_THIRD(sliding_window_view, AxesOption, Array, Dims)
COREWISE_FOURTH(trim_zeros, AxesOption, Array, bool, bool)

template <class = void>
Array expand_dims(const Array& x, AxisOption options) {
  return expand_dims(x, Dims(options.axis));
}

namespace linalg {
COREWISE_THIRD(cross, AxisOption, Array, Array)
}  // namespace linalg

namespace fft {
COREWISE_SECOND(fftshift, AxesOption, Array)
COREWISE_SECOND(ifftshift, AxesOption, Array)
}  // namespace fft

namespace special {
COREWISE_SECOND(softmax, AxesOption, Array)
COREWISE_SECOND(log_softmax, AxesOption, Array)
}  // namespace special

}  // namespace corewise

#undef COREWISE_FORWARD
#undef COREWISE_SECOND
#undef COREWISE_THIRD
#undef COREWISE_FOURTH

#endif
