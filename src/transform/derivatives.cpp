// The transformations: each traces its function, and goes through that trace with its own seeds.

#include <algorithm>
#include <corewise/derivatives.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "function/tracing/loop_state.hpp"
#include "operation/promotion.hpp"
#include "transform/reverse.hpp"

namespace corewise::detail {
namespace transform {
namespace {

using Span = std::span<const Array>;

/// A function, traced at one point.
struct AtPoint {
  AtPoint(std::string own_name, const DifferentiableBody& body, const Inputs& given)
      : name(std::move(own_name)), arguments(as_arrays(given)) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (is_inexact(arguments[i].dtype())) continue;
      fail<TypeError>(name, "wants floats or complex numbers to differentiate for, but array ", i,
                      " of those is ", arguments[i].dtype(),
                      "; convert it, as with 2.0 for 2, or choose others with argnums");
    }
    Recording recording = record(
        name, arguments,
        [&](Span stand_ins) {
          auto [all, aux] = body(stand_ins);
          results = all.size();
          all.insert(all.end(), aux.begin(), aux.end());
          return as_arrays(all);
        },
        Serves::only_these);
    inputs = inputs_for(recording, arguments);
    trace = std::move(recording.trace);
  }

  const Layout& result(std::size_t i) const { return trace.results[i].layout; }
  std::size_t auxiliary() const { return trace.results.size() - results; }

  std::string name;
  Arrays arguments;
  Arrays inputs;  ///< Of the trace.
  Trace trace;
  std::size_t results = 0;  ///< The trace has `aux` after them.
};

/// Records `work` into the function that is being traced, or else traces it and runs that. Each
/// array that it gives has elements of its own.
Arrays carried_out(const AtPoint& function, const Arrays& more, const auto& work) {
  Arrays operands = function.inputs;
  operands.insert(operands.end(), more.begin(), more.end());
  const TracedBody body = [&](Span all) {
    Arrays results = work(all.first(function.inputs.size()), all.last(more.size()));
    std::set<const void*> taken;
    for (const Array& x : all) taken.insert(x.state().buffer.get());
    for (Array& x : results) {
      if (!tracer().is_whole_temporary(x) || !taken.insert(x.state().buffer.get()).second)
        x = tracer().copy_of(x, x.dtype());
    }
    return results;
  };
  if (function::Tracer::current() != nullptr) return body(operands);
  const Inputs inputs(operands.begin(), operands.end());
  // Only a kernel runs the rounds of a loop quickly.
  const bool has_rounds = std::ranges::any_of(function.trace.steps, &Step::is_loop);
  return has_rounds ? function::run_as_one_item(function.name, body, inputs)
                    : fuse(function.name, body)(inputs);
}

/// From the derivatives, then any results, and then `aux`.
Derived sorted_out(const AtPoint& function, const Arrays& all, bool with_results) {
  const auto aux = all.end() - static_cast<std::ptrdiff_t>(function.auxiliary());
  const auto results = aux - static_cast<std::ptrdiff_t>(with_results ? function.results : 0);
  return {{results, aux}, {aux, all.end()}, {all.begin(), results}};
}

/// Reverse mode with JAX's cotangents, which are the conjugates of ours.
Differentiated pulled_from(const AtPoint& function, Span inputs, Arrays seeds, Pulling pulling) {
  const auto iterates = [](const Step& call) {
    return call.operation->computation.row().family == Family::iterative;
  };
  pulling.has_probe = any_call(function.trace.steps, iterates);
  for (Array& seed : seeds) {
    seed = conjugated(seed);
    if (!pulling.has_probe || !seed.defined()) continue;
    const Array is_used = any(seed != 0, {.axis = 0, .keepdims = true});
    seed = concat({seed, where(is_used, nan, 0, {.dtype = seed.dtype()})});
  }
  Differentiated found = pull_back(function.trace, inputs,
                                   std::vector(function.arguments.size(), true), seeds, pulling);
  for (Array& g : found.derivatives)
    g = conjugated(pulling.has_probe && g.defined() ? g[Slice{0, -1}] : g);
  return found;
}

/// For arrays of these shapes: a direction for each of all their elements.
struct UnitVectors {
  void add(const Dims& shape, DType dtype) {
    starts.push_back(count);
    count += element_count(shape);
    arrays.emplace_back(shape, dtype);
  }

  Arrays seeds() const {
    Arrays all;
    for (std::size_t i = 0; const auto& [shape, dtype] : arrays)
      all.push_back(unit_vectors(count, starts[i++], shape, dtype));
    return all;
  }

  /// The directions of array i, in its shape.
  Array part(const Array& derivative, std::size_t i) const {
    const Dims& shape = arrays[i].first;
    return derivative[Slice{starts[i], starts[i] + element_count(shape)}].reshape(
        splice(derivative.shape(), 0, 1, shape));
  }

  std::vector<std::pair<Dims, DType>> arrays;
  Dims starts;
  std::int64_t count = 0;
};

void check_dtypes(const JacobianKind& kind, const AtPoint& function) {
  const bool is_forward = kind.mode == JacobianKind::Mode::forward;
  const auto check = [&](DType dtype, bool must_be_real, std::string_view what) {
    if (!is_inexact(dtype))
      fail<TypeError>(kind.name, "wants results that are floats, got ", dtype,
                      "; pass others as aux");
    if (kind.holomorphic && !is_complex(dtype))
      fail<TypeError>(kind.name, "holomorphic wants complex ", what, ", got ", dtype);
    if (!kind.holomorphic && must_be_real && is_complex(dtype)) {
      fail<TypeError>(kind.name, "wants real ", what, ", got ", dtype, "; use ",
                      is_forward ? "jacrev" : "jacfwd", " or take the parts, or say holomorphic");
    }
  };
  for (const Array& x : function.arguments) check(x.dtype(), is_forward, "arguments");
  for (std::size_t i = 0; i < function.results; ++i)
    check(function.result(i).dtype, !is_forward, "results");
}

void check_scalar(const AtPoint& function) {
  constexpr std::string_view advice = "; sum them, say has_aux, or use jacobian";
  if (function.results != 1)
    fail<TypeError>(function.name, "wants one scalar result, got ", function.results, " arrays",
                    advice);
  if (const Dims& shape = function.result(0).core_shape; !shape.empty())
    fail<TypeError>(function.name, "wants a scalar result, got elements of shape ", shape, advice);
}

Arrays jacobian_blocks(const JacobianKind& kind, const AtPoint& function, Span inputs) {
  const bool is_forward = kind.mode == JacobianKind::Mode::forward;
  UnitVectors units;
  for (std::size_t i = 0; i < (is_forward ? function.arguments.size() : function.results); ++i) {
    is_forward ? units.add(inputs[i].shape(), inputs[i].dtype())
               : units.add(function.result(i).core_shape, function.result(i).dtype);
  }
  const Differentiated found =
      is_forward
          ? push_forward(function.trace, inputs, units.seeds(),
                         {Purpose::function, units.count > 1, function.auxiliary()})
          : pulled_from(function, inputs, units.seeds(), {Purpose::function, units.count > 1});
  Arrays all;
  for (std::size_t i = 0; i < function.results; ++i) {
    for (std::size_t j = 0; j < function.arguments.size(); ++j) {
      const Layout& result = function.result(i);
      const Dims shape = joined(result.core_shape, inputs[j].shape());
      const Array& derivative = found.derivatives[is_forward ? i : j];
      if (!derivative.defined()) {
        all.push_back(traced_full(shape, 0, is_forward ? result.dtype : inputs[j].dtype()));
        continue;
      }
      const Array block = units.part(derivative, is_forward ? j : i);
      const Dims first = axis_range(is_forward ? inputs[j].shape().size() : 0);
      all.push_back(permute_dims(block, joined(other_axes(first, shape.size()), first)));
    }
  }
  const std::size_t left_out = kind.with_results ? 0 : function.results;
  all.insert(all.end(), found.results.begin() + static_cast<std::ptrdiff_t>(left_out),
             found.results.end());
  return all;
}

/// A tangent or cotangent that the user gave, on the device.
Array checked_like(const AtPoint& function, std::string_view what, std::size_t i,
                   const Input& given, const Dims& shape, DType dtype) {
  const Array x =
      as_array(given, function.inputs.empty() ? default_device() : function.inputs[0].device());
  if (x.shape() != shape)
    fail<ValueError>(function.name, what, ' ', i, " must have shape ", shape, ", got ", x.shape());
  if (is_complex(x.dtype()) && !is_complex(dtype))
    fail<TypeError>(function.name, what, ' ', i, " must be real, as ", dtype, " is, got ",
                    x.dtype());
  return asarray(x, dtype);
}

void check_count(const AtPoint& function, std::string_view what, std::size_t got,
                 std::size_t wanted) {
  if (got != wanted) fail<ValueError>(function.name, "wants ", wanted, ' ', what, ", got ", got);
}

Arrays with_direction(Span arrays) {
  Arrays rows;
  for (const Array& x : arrays) rows.push_back(is_inexact(x.dtype()) ? x[newaxis] : Array{});
  return rows;
}

}  // namespace
}  // namespace transform

Arrays as_arrays(const Inputs& inputs) {
  Arrays arrays;
  const Device device = function::device_among(inputs);
  for (const Input& input : inputs) arrays.push_back(as_array(input, device));
  return arrays;
}

Derived jacobians(const JacobianKind& kind, const DifferentiableBody& body,
                  const Inputs& arguments) {
  using namespace transform;  // NOLINT(google-build-using-namespace)
  const AtPoint function(kind.name, body, arguments);
  if (kind.mode == JacobianKind::Mode::gradient) check_scalar(function);
  check_dtypes(kind, function);
  const Arrays all = carried_out(function, {}, [&](Span inputs, Span /*more*/) {
    return jacobian_blocks(kind, function, inputs);
  });
  return sorted_out(function, all, kind.with_results);
}

Derived jvp(const DifferentiableBody& body, const Inputs& primals, const Inputs& tangents) {
  using namespace transform;  // NOLINT(google-build-using-namespace)
  const AtPoint function("jvp", body, primals);
  check_count(function, "tangents", tangents.size(), primals.size());
  Arrays given;
  for (std::size_t i = 0; const Array& x : function.arguments) {
    given.push_back(checked_like(function, "tangent", i, tangents[i], x.shape(), x.dtype()));
    ++i;
  }
  const auto work = [&](Span inputs, Span seeds) {
    auto [results, all] = push_forward(function.trace, inputs, with_direction(seeds),
                                       {Purpose::function, false, function.auxiliary()});
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = or_zeros(all[i], joined(1, results[i].shape()), results[i].dtype())[0];
    all.insert(all.end(), results.begin(), results.end());
    return all;
  };
  return sorted_out(function, carried_out(function, given, work), true);
}

std::pair<Derived, FusedCall> vjp(const DifferentiableBody& body, const Inputs& primals) {
  using namespace transform;  // NOLINT(google-build-using-namespace)
  const auto function = std::make_shared<AtPoint>("vjp", body, primals);
  // The caller may change its arrays before it asks for cotangents.
  for (Array& x : function->inputs) x = x.copy();
  const Arrays results = carried_out(*function, {}, [&](Span inputs, Span /*more*/) {
    return evaluate(function->trace, inputs, Purpose::function);
  });
  const auto pull = [function](std::span<const Input> cotangents) {
    check_count(*function, "cotangents", cotangents.size(), function->results);
    Arrays given;
    for (std::size_t i = 0; i < cotangents.size(); ++i) {
      const Layout& like = function->result(i);
      given.push_back(
          checked_like(*function, "cotangent", i, cotangents[i], like.core_shape, like.dtype));
    }
    return carried_out(*function, given, [&](Span inputs, Span seeds) {
      Arrays all =
          pulled_from(*function, inputs, with_direction(seeds), {Purpose::again}).derivatives;
      for (std::size_t i = 0; i < all.size(); ++i)
        all[i] = or_zeros(all[i], joined(1, inputs[i].shape()), inputs[i].dtype())[0];
      return all;
    });
  };
  return {sorted_out(*function, results, true), pull};
}

}  // namespace corewise::detail
