#pragma once

// Differences and integrals of sampled values. derivatives.hpp differentiates functions.

#include <corewise/array.hpp>
#include <corewise/axes.hpp>
#include <corewise/constants.hpp>
#include <cstdint>
#include <optional>
#include <vector>

namespace corewise {

struct GradientOptions {
  /// For each axis a step, or a vector of coordinates. One step may serve all. By default 1.
  std::vector<Input> spacing = {};
  Axes axis = {};
  /// Of the one-sided differences at the ends: 1 or 2.
  std::int64_t edge_order = 1;
};

/// The derivative along each axis, by central differences of the second order.
COREWISE_API std::vector<Array> gradient(const Array& f, const GradientOptions& options = {});

struct TrapezoidOptions {
  /// The coordinates. Without them, the samples are `dx` apart.
  Array x = {};
  Input dx = 1.0;
  std::int64_t axis = -1;
};

/// The integral of the broken line through the samples.
COREWISE_API Array trapezoid(const Array& y, const TrapezoidOptions& options = {});

/// `diff` of the flattened array, between the elements of `to_begin` and those of `to_end`.
COREWISE_API Array ediff1d(const Array& x, const Array& to_end = {}, const Array& to_begin = {});

struct UnwrapOptions {
  /// Smaller jumps stay. It is half the period at least.
  std::optional<Input> discont = {};
  std::int64_t axis = -1;
  Input period = 2 * pi;
};

/// Adds whole periods, so that no neighbours differ by more than half of one.
COREWISE_API Array unwrap(const Array& phases, const UnwrapOptions& options = {});

}  // namespace corewise
