#include "operation/reduce.hpp"

#include <corewise/errors.hpp>
#include <map>
#include <utility>

#include "core/per_thread.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "operation/engine.hpp"

namespace corewise::detail {
namespace {

Operation make_operation(const Reduction& reduction, std::size_t rank) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < rank; ++i) names.push_back(text('d', i));
  Operation operation{.name = std::string(reduction.name),
                      .signature = Signature(text('(', join(names), ")->()")),
                      .loops = {},
                      .primitive = {.name = "reduce", .function = reduction.function},
                      .unordered = true};
  for (const DTypes& loop : builtin(reduction.function).loops) {
    operation.loops.push_back({loop[0], loop[0]});
  }
  return operation;
}

const Operation& operation_for(const Reduction& reduction, std::size_t rank) {
  auto& known = per_thread<std::map<std::pair<std::string_view, std::size_t>, Operation>>();
  const std::pair key(reduction.name, rank);
  const auto found = known.find(key);
  if (found != known.end()) return found->second;
  return known.emplace(key, make_operation(reduction, rank)).first->second;
}

}  // namespace

Dims reduced_axes(std::string_view function, const Axes& axis, std::size_t ndim) {
  return axis.listed ? normalize_axes(function, *axis.listed, ndim) : axis_range(ndim);
}

Array reduce(const Reduction& reduction, const Array& x, DType usual,
             const ReduceOptions& options) {
  const Dims axes = reduced_axes(reduction.name, options.axis, x.shape().size());
  if (!reduction.has_identity && element_count(pick(x.shape(), axes)) == 0) {
    fail<ValueError>(reduction.name, "needs at least one element, got shape ", x.shape(),
                     " with axes ", axes);
  }
  if (options.out.defined()) {
    // Unlike a gufunc's, a reduction's `out` adds no loop dimensions.
    Dims shape = x.shape();
    for (const std::int64_t axis : axes) shape[axis] = 1;
    if (!options.keepdims) shape = pick(shape, other_axes(axes, shape.size()));
    if (options.out.shape() != shape) {
      fail<ValueError>(reduction.name, "out needs shape ", shape, ", got ", options.out.shape());
    }
    usual = promote_types(x.dtype(), options.out.dtype());
  }
  const DType dtype = options.dtype.value_or(usual);
  return execute(operation_for(reduction, axes.size()), {x},
                 {.out = options.out,
                  .axes = {axes, options.keepdims ? axes : Dims{}},
                  .keepdims = options.keepdims,
                  .signature = {dtype, dtype},
                  .casting = Casting::unsafe});
}

}  // namespace corewise::detail
