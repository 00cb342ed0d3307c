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

}  // namespace corewise
