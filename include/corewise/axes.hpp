#pragma once

#include <corewise/dims.hpp>
#include <cstdint>
#include <initializer_list>
#include <optional>

namespace corewise {

/// One axis, several, or by default all of them.
struct Axes {
  Axes() = default;
  Axes(std::int64_t axis) : listed(axis) {}
  Axes(std::initializer_list<std::int64_t> axes) : listed(axes) {}
  Axes(const Dims& axes) : listed(axes) {}

  std::optional<Dims> listed;
};

// With these, a function or a method takes `{.axis = 1}` where it has no other options.

struct AxisOption {
  std::int64_t axis;
};

struct OptionalAxis {
  std::optional<std::int64_t> axis = {};  ///< Without one, the array is flattened.
};

struct AxesOption {
  Axes axis = {};
};

struct SearchOptions {
  std::optional<std::int64_t> axis = {};
  bool keepdims = false;
};

struct StatisticOptions {
  Axes axis = {};
  bool keepdims = false;
};

struct SortOptions {
  std::int64_t axis = -1;
  bool descending = false;
};

/// Which end of a run of equal elements `searchsorted` finds.
enum class Side : std::uint8_t { left, right };

}  // namespace corewise
