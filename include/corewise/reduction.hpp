#pragma once

#include <corewise/array.hpp>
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

struct ReduceOptions {
  Axes axis = {};
  /// The dtype to accumulate in and return.
  std::optional<DType> dtype = {};
  Array out = {};
  bool keepdims = false;
};

/// Pairwise along every axis, and the same bits on any number of threads. Small integers and
/// bool accumulate in 64 bits, and float16 in float32.
COREWISE_API Array sum(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array prod(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array mean(const Array& x, const ReduceOptions& options = {});

/// NaN wins. Throws ValueError if there is nothing to choose from.
COREWISE_API Array max(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array min(const Array& x, const ReduceOptions& options = {});

COREWISE_API Array all(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array any(const Array& x, const ReduceOptions& options = {});

}  // namespace corewise
