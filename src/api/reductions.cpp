// Reductions and scans by a binary ufunc.

#include <algorithm>
#include <corewise/detail/host_views.hpp>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "api/compose.hpp"
#include "api/host/kernels.hpp"
#include "api/pieces.hpp"
#include "operation/engine.hpp"
#include "operation/families.hpp"
#include "operation/mistakes.hpp"
#include "operation/promotion.hpp"
#include "table/primitives.hpp"

namespace corewise {
namespace detail {
namespace {

/// One use of a ufunc to combine elements.
struct Folding {
  std::string_view name;  ///< For messages: "sum".
  const Operation& ufunc;

  /// As asked for, else the promotion of `x` and `out`, else the ufunc's own choice, but that sums
  /// and products widen small integers.
  DType dtype_for(const Array& x, std::optional<DType> asked, const Array& out) const {
    if (asked) return *asked;
    if (ufunc.promotion == Promotion::logical) return bool_;
    if (out.defined()) return promote_types(x.dtype(), out.dtype());
    if (is_one_of(ufunc.computation.ufunc, UfuncId::add, UfuncId::multiply)) {
      return is_inexact(x.dtype()) ? x.dtype() : kind(x.dtype()) == 'u' ? uint64 : int64;
    }
    return ufunc.loops[choose_loop(ufunc, {{x, x}}, {})][0];
  }

  /// What stands for no elements. Cast from its own dtype, so that -1 means all bits.
  Array neutral(const Array& x, DType dtype, std::optional<Scalar> initial) const {
    if (initial) return backend(x.device()).full({}, *initial, dtype);
    if (ufunc.identity()) return as_array(*ufunc.identity(), x.device(), dtype);
    return {};
  }

  Array masked(const Array& x, DType dtype, const ReduceOptions& options) const {
    const Array& mask = options.where;
    if (mask.dtype() != bool_)
      fail<TypeError>(name, "where must be a bool array, got ", mask.dtype());
    if (try_broadcast(mask.shape(), x.shape()) != x.shape()) {
      fail<ValueError>(name, "where of shape ", mask.shape(), " does not broadcast to ", x.shape());
    }
    // The reorderable ufuncs without an identity are those that a repeated element cannot sway.
    const Array filler = neutral(x, dtype, ufunc.identity() ? std::nullopt : options.initial);
    const bool takes_any_order = !has_kernel() || is_reorderable(ufunc.computation.ufunc);
    if (!filler.defined() || !takes_any_order) {
      fail<ValueError>(name, takes_any_order ? "needs initial to take where"
                                             : "depends on the order, so it takes no where");
    }
    return where(mask, x, filler, {.dtype = dtype, .casting = Casting::unsafe});
  }

  bool has_kernel() const { return ufunc.computation.id == PrimitiveId::map; }

  /// For a ufunc that has only a body. Each round takes in what lies twice as far back.
  Array scan_by_doubling(const Array& x, std::int64_t axis, const Array& out) const {
    copyto(out, x, Casting::unsafe);
    for (std::int64_t reach = 1; reach < x.shape(axis); reach *= 2) {
      const Array later = along(out, axis, Slice{reach});
      execute(ufunc, {along(out, axis, Slice{0, -reach}), later}, {.out = later});
    }
    return out;
  }

  /// Likewise. Each round combines the two halves of an axis.
  Array reduce_by_halving(Array x, const Dims& axes) const {
    x = x.copy();
    for (const std::int64_t axis : axes) {
      for (std::int64_t n = x.shape(axis); n > 1; n = x.shape(axis)) {
        const Array front = along(x, axis, Slice{0, n / 2});
        execute(ufunc, {front, along(x, axis, Slice{-(n / 2)})}, {.out = front});
        x = along(x, axis, Slice{0, n - (n / 2)});
      }
    }
    return x.copy();
  }

  Array scan(const Array& x, std::int64_t axis, DType dtype, const Array& out) const {
    if (!has_kernel()) return scan_by_doubling(x, axis, out.defined() ? out : empty_like(x, dtype));
    return execute(scan_of(name, ufunc), {x},
                   {.out = out.defined() ? out : empty_like(x, dtype),
                    .axis = axis,
                    .signature = {dtype, dtype},
                    .casting = Casting::unsafe});
  }

  /// From first to last along one axis, as the end of a scan.
  Array in_order(const Array& x, const Dims& axes, DType dtype,
                 const ReduceOptions& options) const {
    if (axes.size() > 1) {
      fail<ValueError>(name, "depends on the order, so it reduces one axis at most, got ", axes);
    }
    const std::int64_t axis = axes.empty() ? 0 : axes[0];
    Array elements = asarray(axes.empty() ? x[newaxis] : x, dtype);
    if (options.initial) {
      const Dims slice = splice(elements.shape(), axis, 1, 1);
      elements = concat({broadcast_to(neutral(x, dtype, options.initial), slice), elements}, axis);
    }
    return along(scan(elements, axis, dtype, {}), axis, -1).copy();
  }

  Array reduce(const Array& given, const ReduceOptions& options) const {
    const Dims axes = selected_axes(name, options.axis, given.shape().size());
    const Dims shape = reduced_shape(given.shape(), axes, options.keepdims);
    check_out(name, options.out, shape);
    const DType dtype = dtype_for(given, options.dtype, options.out);
    const Array x = options.where.defined() ? masked(given, dtype, options) : given;

    Array result;
    if (element_count(pick(x.shape(), axes)) == 0) {
      const Array start = neutral(x, dtype, options.initial);
      if (!start.defined()) {
        fail<ValueError>(name, "needs at least one element, got shape ", x.shape(), " with axes ",
                         axes);
      }
      result = broadcast_to(start, shape).copy();
    } else if (!has_kernel()) {
      result = reduce_by_halving(asarray(x, dtype), axes).reshape(shape);
      if (options.initial)
        execute(ufunc, {neutral(x, dtype, options.initial), result}, {.out = result});
    } else if (!is_reorderable(ufunc.computation.ufunc)) {
      result = in_order(x, axes, dtype, options).reshape(shape);
    } else {
      result = execute(reduction_of(name, ufunc, axes.size()), {x},
                       {.out = options.initial ? Array{} : options.out,
                        .axes = {axes, options.keepdims ? axes : Dims{}},
                        .keepdims = options.keepdims,
                        .signature = {dtype, dtype},
                        .casting = Casting::unsafe});
      if (!options.initial) return result;
      execute(ufunc, {neutral(x, dtype, options.initial), result}, {.out = result});
    }
    return delivered(result, options.out);
  }

  Array accumulate(const Array& given, const ScanOptions& options) const {
    const Array x = given.ndim() == 0 ? given[newaxis] : given;
    if (!options.axis && x.ndim() > 1)
      fail<ValueError>(name, "needs an axis for shape ", x.shape());
    const std::int64_t axis = axis_of(name, x, options.axis.value_or(0));
    const DType dtype = dtype_for(x, options.dtype, options.out);
    const Dims shape =
        splice(x.shape(), axis, 1, x.shape(axis) + (options.include_initial ? 1 : 0));
    check_out(name, options.out, shape);
    if (!options.include_initial) return scan(x, axis, dtype, options.out);

    const Array start = neutral(x, dtype, {});
    if (!start.defined()) fail<ValueError>(name, "has no identity to include");
    Array out = options.out.defined() ? options.out : empty_beside(x, shape, dtype);
    scan(x, axis, dtype, along(out, axis, Slice{1}));
    along(out, axis, 0) = start;
    return out;
  }
};

/// Whether all the elements go into one number.
bool takes_all(const ReduceOptions& options) {
  return !options.axis.listed && !options.where.defined() && !options.keepdims;
}

bool are_defaults(const ReduceOptions& options) {
  return takes_all(options) && !options.out.defined() && !options.dtype && !options.initial;
}

/// `any` or `all`, which stops once an element has decided it.
Array decide(const Folding& folding, bool decisive, const Array& x, const ReduceOptions& options) {
  const auto is_decided = [&](const Array& part) {
    return folding.reduce(part, {}).item<bool>() == decisive;
  };
  if (are_defaults(options) && peek_on_host(x, decisive))
    return from_element(x.device(), bool_, &decisive);
  const std::optional<Slice> piece =
      takes_all(options) ? first_piece_where(x, is_decided) : std::nullopt;
  return folding.reduce(piece ? x.reshape(-1)[*piece] : x, options);
}

Folding folding_by(const Operation& ufunc, std::string_view method) {
  if (!ufunc.signature.dimensions.empty() || ufunc.inputs() != 2 || ufunc.operands() != 3) {
    fail<ValueError>(ufunc.name, method, " needs the signature (),()->(), got ",
                     ufunc.signature.text);
  }
  if (ufunc.computation.id != PrimitiveId::map && ufunc.reduces == Reduces::unset)
    fail<TypeError>(ufunc.name, method, " needs a built-in ufunc whose operands have one dtype");
  return {ufunc.name, ufunc};
}

}  // namespace

std::pair<std::int64_t, std::int64_t> extremes_of(const Array& x) {
  if (const auto found = extremes_on_host(x)) return *found;
  return {min(x).item<std::int64_t>(), max(x).item<std::int64_t>()};
}

}  // namespace detail

using detail::builtin;
using detail::Folding;
using detail::UfuncId;

Array Gufunc::reduce(const Array& x, const ReduceOptions& options) const {
  return detail::folding_by(operation(), "reduce").reduce(x, options);
}

Array Gufunc::accumulate(const Array& x, const ScanOptions& options) const {
  const Folding folding = detail::folding_by(operation(), "accumulate");
  if (x.ndim() == 0) detail::fail<TypeError>(name(), "accumulate needs an axis, got shape ()");
  ScanOptions along_axis = options;
  along_axis.axis = options.axis.value_or(0);
  return folding.accumulate(x, along_axis);
}

Array Gufunc::reduceat(const Array& x, const Array& indices, const ScanOptions& options) const {
  const Folding folding = detail::folding_by(operation(), "reduceat");
  if (x.ndim() == 0) detail::fail<TypeError>(name(), "reduceat needs an axis, got shape ()");
  detail::check_vector(name(), indices);
  const std::int64_t axis = detail::axis_of(name(), x, options.axis.value_or(0));
  const std::int64_t n = x.shape(axis);
  const Array starts = detail::as_positions(name(), detail::with_values(indices, name(), "repeat"));
  if (starts.size() != 0) {
    if (const auto [least, greatest] = detail::extremes_of(starts); least < 0 || greatest >= n)
      detail::fail<IndexError>(name(), "reduceat wants indices below ", n, ", got ",
                               to_string(starts));
  }
  const DType dtype = folding.dtype_for(x, options.dtype, options.out);
  if (operation().computation.ufunc == UfuncId::add && dtype == x.dtype() &&
      !options.out.defined()) {
    if (Array sums = detail::add_runs_on_host(x, starts); sums.defined()) return sums;
  }
  Array result = asarray(take(x, starts, axis), dtype);
  detail::check_out(name(), options.out, result.shape());
  const Array lengths = diff(starts, {.append = detail::as_array(n, starts.device())});

  // A run is worth a call of its own if it has so many elements.
  constexpr std::int64_t long_run = 1024;
  if (!folding.has_kernel() || x.size() >= long_run * starts.size()) {
    const auto sizes = lengths.to_vector<std::int64_t>();
    for (std::int64_t i = 0; const std::int64_t start : starts.to_vector<std::int64_t>()) {
      const Array run =
          detail::along(x, axis, Slice{start, start + std::max<std::int64_t>(sizes[i], 1)});
      folding.reduce(run, {.axis = axis, .dtype = dtype, .out = detail::along(result, axis, i++)});
    }
  } else {
    const Array further = maximum(lengths - 1, 0);
    const Array runs = repeat(backend(starts.device()).arange(starts.size()), further);
    const Array places = take(starts + 1 + further - cumsum(further), runs) +=
        backend(starts.device()).arange(runs.size());
    at(moveaxis(result, axis, 0), {runs}, asarray(take(moveaxis(x, axis, 0), places, 0), dtype));
  }
  return detail::delivered(result, options.out);
}

Array Gufunc::outer(const Array& a, const Array& b, const Options& options) const {
  if (signature() != "(),()->()") {
    detail::fail<ValueError>(name(), "outer needs the signature (),()->(), got ", signature());
  }
  return detail::execute(operation(), {detail::with_unit_axes(a, 0, b.ndim()), b}, options);
}

Array sum(const Array& x, const ReduceOptions& options) {
  return Folding{"sum", builtin(UfuncId::add)}.reduce(x, options);
}

Array prod(const Array& x, const ReduceOptions& options) {
  return Folding{"prod", builtin(UfuncId::multiply)}.reduce(x, options);
}

Array max(const Array& x, const ReduceOptions& options) {
  return Folding{"max", builtin(UfuncId::maximum)}.reduce(x, options);
}

Array min(const Array& x, const ReduceOptions& options) {
  return Folding{"min", builtin(UfuncId::minimum)}.reduce(x, options);
}

Array all(const Array& x, const ReduceOptions& options) {
  return detail::decide({"all", builtin(UfuncId::logical_and)}, false, x, options);
}

Array any(const Array& x, const ReduceOptions& options) {
  return detail::decide({"any", builtin(UfuncId::logical_or)}, true, x, options);
}

Array count_nonzero(const Array& x, const ReduceOptions& options) {
  if (const auto count = detail::are_defaults(options) ? detail::count_on_host(x) : std::nullopt)
    return detail::from_element(x.device(), int64, &*count);
  return Folding{"count_nonzero", builtin(UfuncId::add)}.reduce(asarray(x, bool_), options);
}

Array cumulative_sum(const Array& x, const ScanOptions& options) {
  return Folding{"cumulative_sum", builtin(UfuncId::add)}.accumulate(x, options);
}

Array cumulative_prod(const Array& x, const ScanOptions& options) {
  return Folding{"cumulative_prod", builtin(UfuncId::multiply)}.accumulate(x, options);
}

Array cumsum(const Array& x, const ScanOptions& options) {
  return Folding{"cumsum", builtin(UfuncId::add)}.accumulate(options.axis ? x : x.reshape(-1),
                                                             options);
}

Array cumprod(const Array& x, const ScanOptions& options) {
  return Folding{"cumprod", builtin(UfuncId::multiply)}.accumulate(options.axis ? x : x.reshape(-1),
                                                                   options);
}

}  // namespace corewise
