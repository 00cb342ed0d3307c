#include "transform/rules/rules.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "api/array_call.hpp"
#include "transform/reverse.hpp"

namespace corewise::detail::transform {
namespace {

Array without_broadcast_items(const Array& x, std::size_t loop_rank) {
  Dims shape = x.shape();
  for (std::size_t axis = 0; axis < loop_rank; ++axis) {
    if (x.strides()[axis] == 0) shape[axis] = 1;
  }
  return view_of(x, shape, x.strides());
}

Array input_of(const Frame& frame, const Step& call, std::size_t i) {
  const Place& place = call.places[i];
  const DType dtype = call.operation->loops[0][i];
  if (place.is_number()) {
    const Array number = backend("native").full({}, place.number, place.layout.dtype).astype(dtype);
    return with_unit_axes(number, call.loop_shape.size(), 0);
  }
  const Array x = without_broadcast_items(frame.operand(call, place), call.loop_shape.size());
  return x.dtype() == dtype ? x : packed(x, x.shape(), dtype);
}

Rule rule_at(const Site& site) {
  const Rule rule = rule_of(site.computation.id);
  if (rule.push != nullptr) return rule;
  fail<TypeError>(tracer().name(), site.step.operation->name, site.step.line.empty() ? "" : " at ",
                  site.step.line, " has no derivative: ", rule.reason);
}

/// The rule is linear in the tangents, so its transpose is its own derivative in reverse.
Arrays transposed(const Rule& rule, const Site& site, const Arrays& dy, const Wanted& wanted) {
  Arrays zeros;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i]) zeros.push_back(traced_full(joined(1, site.x[i].shape()), 0, site.x[i].dtype()));
  }
  Site forward = site;
  forward.is_pulling = forward.has_zeros = false;
  Arrays cotangents;
  const std::string name(tracer().name());
  const Recording linear = record(name, zeros, [&](std::span<const Array> tangents) {
    Arrays dx(wanted.size());
    for (std::size_t i = 0, k = 0; i < dx.size(); ++i) dx[i] = wanted[i] ? tangents[k++] : Array{};
    Arrays results;
    for (std::size_t i = 0; const Array& result : rule.push(forward, dx)) {
      if (const Array& g = dy[i++]; g.defined() && result.defined()) {
        results.push_back(broadcast_to(result, splice(g.shape(), 0, 1, 1)));
        cotangents.push_back(expand_dims(g, 1));
      }
    }
    return results;
  });
  const bool is_ours = site.computation.id != PrimitiveId::program;
  const Arrays found =
      pull_back(linear.trace, inputs_for(linear, zeros), Wanted(zeros.size(), true), cotangents,
                {.purpose = is_ours ? Purpose::own_rule : Purpose::users_rule,
                 .has_zeros = site.has_zeros,
                 .has_probe = site.has_probe})
          .derivatives;
  Arrays dx(wanted.size());
  for (std::size_t i = 0, k = 0; i < dx.size(); ++i) {
    if (const Array g = wanted[i] ? found[k++] : Array{}; g.defined()) dx[i] = squeeze(g, 1);
  }
  return dx;
}

Arrays by_rule(const Rule& rule, const Site& site, const Arrays& dy, const Wanted& wanted) {
  const Arrays dx = rule.pull != nullptr ? rule.pull(site, dy, wanted) : Arrays{};
  return dx.empty() ? transposed(rule, site, dy, wanted) : dx;
}

/// Whether any element of each item is true, for each direction.
Array in_item(const Array& flags, std::size_t loop_rank) {
  const Dims core = other_axes(axis_range(1 + loop_rank), flags.shape().size());
  return core.empty() ? flags : any(flags, {.axis = core});
}

/// The flags of all items that share each one of the input's, with axes for its core.
Array over_input(const Array& flags, const Array& dx) {
  Dims shared;
  for (std::int64_t axis = 1; axis < flags.ndim(); ++axis) {
    if (dx.shape(axis) == 1 && flags.shape(axis) != 1) shared.push_back(axis);
  }
  return spread_over_cores(shared.empty() ? flags : any(flags, {.axis = shared, .keepdims = true}),
                           dx);
}

Array either(const Array& a, const Array& b) { return a.defined() ? a | b : b; }

/// For a routine, whose every output depends on all its inputs. An item that reaches no result must
/// give zeros, even if it has failed; and one that uses an output without a derivative, NaN.
Arrays pulled_by_item(const Rule& rule, Site site, Arrays dy, const Wanted& wanted) {
  const bool has_probe = std::exchange(site.has_probe, false);
  const Arrays undefined = rule.undefined != nullptr ? rule.undefined(site) : Arrays(dy.size());
  Array is_used;
  Array is_spoiled;
  for (std::size_t i = 0; i < dy.size(); ++i) {
    if (!dy[i].defined()) continue;
    const Array reaches = (has_probe ? dy[i][Slice{-1}] : dy[i]) != 0;
    is_used = either(is_used, in_item(reaches, site.loop_rank()));
    if (undefined[i].defined())
      is_spoiled = either(is_spoiled, in_item(reaches & undefined[i], site.loop_rank()));
    if (has_probe) dy[i] = dy[i][Slice{0, -1}];
  }
  Arrays dx = by_rule(rule, site, dy, wanted);
  for (Array& g : dx) {
    if (!g.defined()) continue;
    const Array counts = over_input(is_used, g);
    if (is_spoiled.defined())
      g = g * where(over_input(is_spoiled, g), nan, 1, {.dtype = real_dtype(g.dtype())});
    if (has_probe) {
      const Array probe = traced_full(splice(g.shape(), 0, 1, 1), nan, g.dtype());
      g = where(counts, concat({g, probe}), 0);
    } else if (site.has_zeros) {
      // A cotangent may be zero by chance. What is finite stays, for the next derivative.
      g = where(counts | isfinite(g), g, 0);
    }
  }
  return dx;
}

}  // namespace

Rule rule_of(PrimitiveId primitive) {
  using enum PrimitiveId;
  switch (primitive) {
    case map:
    case copy: return map_rule;
    case reduce: return reduce_rule;
    case scan: return scan_rule;
    case sort: return sort_rule;
    case gather: return gather_rule;
    case scatter: return scatter_rule;
    case matmul: return product_rule;
    case solve:
    case lu_solve:
    case solve_triangular: return solve_rule;
    case inv: return inv_rule;
    case det: return det_rule;
    case slogdet: return slogdet_rule;
    case lstsq: return lstsq_rule;
    case lu_factor: return lu_rule;
    case cholesky: return cholesky_rule;
    case qr: return qr_rule;
    case eigh:
    case eigvalsh: return eigh_rule;
    case eig: return eig_rule;
    case svd: return svd_rule;
    case schur: return schur_rule;
    case triangular_root: return triangular_root_rule;
    case triangular_sylvester: return triangular_sylvester_rule;
    case fft: return fourier_rule;
    case program: return call_rule;
    case iota:
    case locate:
    case argsort:
    case search:
    case nonzero: return {.reason = "it gives integers"};
    case add_product:
    case subtract_product:
    case lu_panel: return {.reason = "only back ends call it"};
    case user:
    case foreign:
      return {.reason = "it is compiled code that cannot be traced; give it one with custom_jvp"};
  }
  return {};
}

Site run_active(Frame& frame, const Step& call, const Activity& is_active, bool is_pulling) {
  Site site{.step = call,
            .computation = call.operation->computation,
            .x = {},
            .mask = frame.mask_of(call),
            .purpose = frame.purpose,
            .is_pulling = is_pulling};
  for (std::size_t i = 0; i < call.input_count(); ++i) site.x.push_back(input_of(frame, call, i));
  if (call.operation->updates() && !is_linear_scatter(site.computation)) {
    const Place& output = call.outputs()[0];
    site.x.push_back(without_broadcast_items(
        view(frame.values[output.base], output, call.loop_shape), site.loop_rank()));
  }
  // The factors do not change with the right-hand side, which may be all that varies.
  const Rule rule = rule_of(site.computation.id);
  if (rule.keep != nullptr && (is_active.passes(call, 0) || call.operation->trace))
    site.kept = rule.keep(site, {.where = site.mask, .errors = frame.errors_of(call)});
  if (site.kept.empty()) {
    frame.call(call);
  } else {
    frame.give_outputs(call, site.kept);
    site.kept.erase(site.kept.begin(), site.kept.begin() + std::ssize(call.outputs()));
  }
  for (std::size_t i = call.input_count(); const Place& output : call.outputs()) {
    const Array y = without_broadcast_items(frame.operand(call, output), site.loop_rank());
    const DType dtype = call.operation->loops[0][i++];
    site.y.push_back(y.dtype() == dtype ? y : packed(y, y.shape(), dtype));
  }
  return site;
}

Arrays pushed(const Site& site, const Arrays& dx) {
  const Rule rule = rule_at(site);
  Arrays dy = rule.push(site, dx);
  if (rule.undefined == nullptr) return dy;
  const Array moves = in_item(dx[0] != 0, site.loop_rank());
  for (std::size_t i = 0; const Array& undefined : rule.undefined(site)) {
    if (Array& t = dy[i++]; undefined.defined())
      t = t *
          where(spread_over_cores(moves, t) & undefined, nan, 1, {.dtype = real_dtype(t.dtype())});
  }
  return dy;
}

Arrays pulled(const Site& site, const Arrays& dy, const Wanted& wanted) {
  const Rule rule = rule_at(site);
  const bool is_routine =
      is_one_of(site.computation.row().family, Family::direct, Family::iterative) ||
      site.step.operation->derivative;
  return is_routine ? pulled_by_item(rule, site, dy, wanted) : by_rule(rule, site, dy, wanted);
}

Array plus(const Array& a, const Array& b) { return !a.defined() ? b : !b.defined() ? a : a + b; }
Array minus(const Array& a, const Array& b) { return !b.defined() ? a : !a.defined() ? -b : a - b; }

Array chained(const Input& derivative, const Input& factor) {
  return execute(builtin(UfuncId::chain_product), {derivative, factor});
}

Array absorbed(const Input& a, const Input& b) {
  return execute(builtin(UfuncId::absorbing_product), {a, b});
}

Array mirrored(const Array& a, bool upper) {
  const Array triangle = upper ? triu(a, 1) : tril(a, -1);
  return where(backend("native").eye(a.shape(-1), bool_), real(a), triangle + adjoint(triangle));
}

Array identity_like(const Array& a) {
  return with_unit_axes(backend("native").eye(a.shape(-1), a.dtype()), a.ndim() - 2, 0);
}

}  // namespace corewise::detail::transform
