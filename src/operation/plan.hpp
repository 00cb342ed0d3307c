#pragma once

#include <array>
#include <corewise/gufunc.hpp>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/shape.hpp"
#include "dispatch/backend.hpp"
#include "operation/operation.hpp"

namespace corewise::detail {

/// A call's arguments, with its arrays lined up as `Geometry::layouts` will be.
struct Arguments {
  Arguments(const Operation& operation, std::span<const Input> inputs, const Options& options);
  Arguments(const Arguments&) = delete;

  const Operation& operation;
  std::span<const Input> inputs;
  const Options& options;
  /// Inputs, outputs, then the mask if there is one. Null for a number or an output to allocate.
  std::span<const ArrayState* const> arrays;

 private:
  std::array<const ArrayState*, max_operands + 1> storage_;
};

/// Everything about a call that follows from dtypes, shapes, strides and keywords, and so can be
/// used again for other data.
struct Plan {
  struct Output {
    Dims shape;
    Dims strides;
  };

  const Backend* backend = nullptr;
  std::size_t loop = 0;  ///< Among the operation's.
  Geometry geometry;
  std::shared_ptr<const Kernel> kernel;  ///< Null if there is nothing to compute.
  bool is_composed = false;              ///< The kernel only calls other operations.
  bool is_long = false;                  ///< Worth a LongCall.
  bool is_flat = false;                  ///< As its back end's memory is.
  SmallVector<Output, 2> outputs;
  SmallVector<Extent, 4> extents;  ///< Of each entry of `Arguments::arrays`.
  Dims loop_shape;                 ///< As the caller sees it.
  Dims loop_order;                 ///< Its axes from outermost to innermost in `geometry`.
};

/// Compute follows data. Null entries have no say.
const Backend& backend_of(std::string_view function, std::span<const ArrayState* const> arrays);

/// Checks the call, and lays it out with the caller's own loop. It involves no back end.
Plan outline(const Arguments& arguments);

/// Checks the call and chooses its kernel, describing the choice in `log` if one is given.
std::shared_ptr<const Plan> make_plan(const Arguments& arguments, Explanation* log);

/// As `make_plan`, remembering this thread's recent plans.
std::shared_ptr<const Plan> cached_plan(const Arguments& arguments);

/// Makes all threads plan their traced functions anew, when a back end's limits have changed.
void replan_traced_functions();

}  // namespace corewise::detail
