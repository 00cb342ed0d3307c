// The functions that are not gufuncs.

#include <optional>
#include <string>
#include <vector>

#include "binder.hpp"

namespace corewise::python {
namespace {

template <auto Quantile>
Array with_optional_weights(const Array& x, const Input& q, const Axes& axis, bool keepdims,
                            QuantileMethod method, const OptionalArray& weights) {
  return Quantile(x, q, axis, keepdims, method, weights);
}

// clang-format off
void bind_creation(const Binder& def) {
  def("adopt", +[](nb::handle object, Device device, bool may_copy) { const auto scope = use(device); return adopt(object, may_copy); });
  def("stack_opaque", +[](nb::handle lists, MaybeDType dtype) { return adopt(lists, true, dtype); });
  def("holds_opaque", +[](nb::handle object) { return holds_opaque(object); });
  def("empty", +[](Namespace on, const Dims& shape, DType dtype, Order order) { return on.empty(shape, dtype, order); });
  def("zeros", +[](Namespace on, const Dims& shape, DType dtype, Order order) { return on.zeros(shape, dtype, order); });
  def("ones", +[](Namespace on, const Dims& shape, DType dtype, Order order) { return on.ones(shape, dtype, order); });
  def("eye", +[](Namespace on, Integer rows, Integer columns, Integer k, DType dtype) { return on.eye(rows, columns, k, dtype); });
  def("arange", +[](Namespace on, Scalar start, Scalar stop, Scalar step, MaybeDType dtype) { return on.arange(start, stop, step, dtype); });
  def("linspace", +[](Namespace on, const Operand& start, const Operand& stop, Integer count, MaybeDType dtype, bool endpoint, Integer axis) { return on.linspace(start.input(), stop.input(), count, {dtype, endpoint, axis}); });
  def("geomspace", +[](Namespace on, const Operand& start, const Operand& stop, Integer count, MaybeDType dtype, bool endpoint, Integer axis) { return on.geomspace(start.input(), stop.input(), count, {dtype, endpoint, axis}); });
  def("logspace", +[](Namespace on, const Operand& start, const Operand& stop, Integer count, MaybeDType dtype, bool endpoint, const Operand& base, Integer axis) { return on.logspace(start.input(), stop.input(), count, {dtype, endpoint, base.input(), axis}); });
  def("tri", +[](Namespace on, Integer rows, MaybeInteger columns, Integer k, DType dtype) { return on.tri(rows, columns, k, dtype); });
  def("indices", +[](Namespace on, const Dims& shape, DType dtype) { return on.indices(shape, dtype); });
  def("tril_indices", +[](Namespace on, Integer rows, Integer k, MaybeInteger columns) { return on.tril_indices(rows, k, columns); });
  def("triu_indices", +[](Namespace on, Integer rows, Integer k, MaybeInteger columns) { return on.triu_indices(rows, k, columns); });
  def("diag_indices", +[](Namespace on, Integer n, Integer ndim) { return on.diag_indices(n, ndim); });
  def("bartlett", +[](Namespace on, Integer length) { return on.bartlett(length); });
  def("blackman", +[](Namespace on, Integer length) { return on.blackman(length); });
  def("hamming", +[](Namespace on, Integer length) { return on.hamming(length); });
  def("hanning", +[](Namespace on, Integer length) { return on.hanning(length); });
  def("kaiser", +[](Namespace on, Integer length, double beta) { return on.kaiser(length, beta); });
  def("load", +[](Namespace on, const std::string& path) { return on.load(path); });
  def("save", save);
  def("empty_like", empty_like);
  def("tril", tril);
  def("triu", triu);
  def("diag", diag);
  def("diagflat", diagflat);
  def("meshgrid", meshgrid);
}

void bind_dtypes(const Binder& def) {
  def("dtype", +[](DType dtype) { return dtype; });
  def("can_cast", can_cast);
  def("isdtype", isdtype);
  def("result_type", +[](const std::vector<Operand>& operands) {
    std::vector<Input> inputs;
    for (const Operand& operand : operands) inputs.push_back(operand.is_huge ? Input(0) : operand.input());
    return result_type(inputs);
  });
  def("finfo", +[](DType dtype) {
    const FloatInfo info = finfo(dtype);
    return nb::make_tuple(info.bits, info.eps, info.max, info.min, info.smallest_normal, info.smallest_subnormal, dtype_object(info.dtype));
  });
  def("iinfo", +[](DType dtype) {
    const IntegerInfo info = iinfo(dtype);
    return nb::make_tuple(info.bits, info.max, info.min, dtype_object(info.dtype));
  });
}

void bind_views(const Binder& def) {
  def("transpose", transpose);
  def("matrix_transpose", matrix_transpose);
  def("swapaxes", swapaxes);
  def("moveaxis", moveaxis);
  def("expand_dims", expand_dims);
  def("squeeze", squeeze);
  def("flip", flip);
  def("flipud", flipud);
  def("fliplr", fliplr);
  def("atleast_1d", atleast_1d);
  def("atleast_2d", atleast_2d);
  def("atleast_3d", atleast_3d);
  def("rollaxis", rollaxis);
  def("rot90", rot90);
  def("hsplit", hsplit);
  def("vsplit", vsplit);
  def("dsplit", dsplit);
  def("trim_zeros", trim_zeros);
  def("real_if_close", real_if_close);
  def("array_split", array_split);
  def("split", split);
  def("unstack", unstack);
  def("view_as", view_as);
  def("broadcast_to", broadcast_to);
  def("diagonal", diagonal);
  def("sliding_window_view", sliding_window_view);
  def("reshape", reshape);
  def("ravel", ravel);
  def("real", real);
  def("imag", imag);
  def("nan_to_num", +[](const Array& x, bool copy, const Operand& nan, const MaybeOperand& posinf, const MaybeOperand& neginf) { return nan_to_num(x, {copy, nan.input(), maybe_float(posinf), maybe_float(neginf)}); });
}

void bind_manipulation(const Binder& def) {
  def("copy", copy);
  def("astype", +[](const Array& x, DType dtype, Casting casting) { return x.astype(dtype, casting); });
  def("to_device", +[](const Array& x, Device device) { return x.to_device(device); });
  def("copyto", +[](const Destination& to, const Input& from, Casting casting) { copyto(to, from, casting); });
  def("fill_diagonal", +[](const Destination& x, const Input& values, bool wrap) { fill_diagonal(x, values, wrap); });
  def("broadcast_shapes", broadcast_shapes);
  def("where", +[](const Input& condition, const Input& x, const Input& y) { return where(condition, x, y); });
  def("broadcast_arrays", broadcast_arrays);
  def("concat", concat);
  def("stack", stack);
  def("hstack", hstack);
  def("vstack", vstack);
  def("column_stack", column_stack);
  def("dstack", dstack);
  def("block", block);
  def("resize", resize);
  def("append", append);
  def("ix_", ix_);
  def("repeat", repeat);
  def("tile", tile);
  def("roll", roll);
  def("pad", pad);
  def("take_along_axis", take_along_axis);
}

void bind_computations(const Binder& def) {
  def("sum", sum);
  def("prod", prod);
  def("max", max);
  def("min", min);
  def("all", all);
  def("any", any);
  def("count_nonzero", count_nonzero);
  def("cumulative_sum", cumulative_sum);
  def("cumulative_prod", cumulative_prod);
  def("cumsum", cumsum);
  def("cumprod", cumprod);
  def("mean", mean);
  def("var", var);
  def("std", std);
  def("ptp", ptp);
  def("median", median);
  def("average", +[](const Array& x, const Axes& axis, const OptionalArray& weights, bool keepdims) { return average(x, {axis, weights, keepdims}); });
  def("cov", cov);
  def("corrcoef", corrcoef);
  def("quantile", with_optional_weights<quantile>);
  def("percentile", with_optional_weights<percentile>);
  def("sort", sort);
  def("argsort", argsort);
  def("lexsort", lexsort);
  def("sort_complex", sort_complex);
  def("partition", partition);
  def("argpartition", argpartition);
  def("ravel_multi_index", ravel_multi_index);
  def("union1d", union1d);
  def("setxor1d", setxor1d);
  def("setdiff1d", setdiff1d);
  def("isneginf", isneginf);
  def("isposinf", isposinf);
  def("isreal", isreal);
  def("iscomplex", iscomplex);
  def("array_equiv", array_equiv);
  def("kron", kron);
  def("cross_product", cross);
  def("intersect1d", +[](const Array& a, const Array& b, bool assume_unique) {
    const Intersection found = intersect1d(a, b, assume_unique);
    return std::vector{found.values, found.first_indices, found.second_indices};
  });
  def("argmax", argmax);
  def("argmin", argmin);
  def("flatnonzero", flatnonzero);
  def("nonzero", nonzero);
  def("argwhere", argwhere);
  def("unravel_index", unravel_index);
  def("isin", isin);
  def("take", take);
  def("round", round);
  def("angle", angle);
  def("array_equal", array_equal);
  def("dot", dot);
  def("inner", inner);
  def("vdot", vdot);
  def("outer", outer);
  def("einsum", einsum);
  def("trace", trace);
  def("diff", +[](const Array& x, Integer n, Integer axis, const OptionalArray& prepend, const OptionalArray& append) { return diff(x, {n, axis, prepend, append}); });
  def("bincount", +[](const Array& x, const OptionalArray& weights, Integer minlength) { return bincount(x, {weights, minlength}); });
  def("interp", +[](const Array& x, const Array& xp, const Array& fp, const MaybeOperand& left, const MaybeOperand& right, std::optional<double> period) { return interp(x, xp, fp, {maybe_input(left), maybe_input(right), period}); });
  def("searchsorted", +[](const Array& x, const Input& values, Side side, const OptionalArray& sorter) { return searchsorted(x, values, side, sorter); });
  def("clip", +[](const Array& x, const MaybeOperand& low, const MaybeOperand& high) { return clip(x, maybe_input(low), maybe_input(high)); });
  def("isclose", +[](const Input& a, const Input& b, const Input& rtol, const Input& atol, bool equal_nan) { return isclose(a, b, rtol, atol, equal_nan); });
  def("tensordot", +[](const Array& a, const Array& b, Integer count) { return tensordot(a, b, count); });
  def("tensordot_axes", +[](const Array& a, const Array& b, const Dims& a_axes, const Dims& b_axes) { return tensordot(a, b, a_axes, b_axes); });
  def("unique", +[](const Array& x, bool index, bool inverse, bool counts, std::optional<Integer> axis, bool equal_nan) {
    const UniqueResult found = unique(x, {index, inverse, counts, axis, equal_nan});
    return std::vector{found.values, found.indices, found.inverse_indices, found.counts};
  });
}

void bind_editing(const Binder& def) {
  def("insert", insert);
  def("compress", compress);
  def("extract", extract);
  def("select", select);
  def("packbits", packbits);
  def("unpackbits", unpackbits);
  def("delete", delete_);
  def("put", +[](const Destination& x, const Array& indices, const Input& values, IndexMode mode) { put(x, indices, values, mode); });
  def("putmask", +[](const Destination& x, const Array& mask, const Input& values) { putmask(x, mask, values); });
  def("place", +[](const Destination& x, const Array& mask, const Input& values) { place(x, mask, values); });
  def("put_along_axis", +[](const Destination& x, const Array& indices, const Input& values, Integer axis) { put_along_axis(x, indices, values, axis); });
}

void bind_sampled(const Binder& def) {
  def("choose", choose);
  def("convolve", convolve);
  def("correlate", correlate);
  def("sinc", sinc);
  def("i0", i0);
  def("digitize", digitize);
  def("gradient", +[](const Array& f, const std::vector<Input>& spacing, const Axes& axis, Integer order) { return gradient(f, {spacing, axis, order}); });
  def("trapezoid", +[](const Array& y, const OptionalArray& x, const Input& dx, Integer axis) { return trapezoid(y, {x, dx, axis}); });
  def("ediff1d", +[](const Array& x, const OptionalArray& to_end, const OptionalArray& to_begin) { return ediff1d(x, to_end, to_begin); });
  def("unwrap", +[](const Array& phases, const std::optional<Input>& discont, Integer axis, const Input& period) { return unwrap(phases, {discont, axis, period}); });
  def("histogram_bin_edges", +[](const Array& x, const Bins& bins, const BinRange& range, const OptionalArray& weights) { return histogram_bin_edges(x, {bins, range, false, weights}); });
  def("histogram", +[](const Array& x, const Bins& bins, const BinRange& range, bool density, const OptionalArray& weights) {
    const Histogram found = histogram(x, {bins, range, density, weights});
    return std::vector{found.counts, found.edges};
  });
  def("histogramdd", +[](const std::vector<Array>& coordinates, const std::vector<Bins>& bins, const std::vector<BinRange>& range, bool density, const OptionalArray& weights) {
    Histogramdd found = histogramdd(coordinates, {bins, range, density, weights});
    found.edges.push_back(found.counts);
    return found.edges;
  });
}

void bind_polynomials(const Binder& def) {
  def("polyval", polyval);
  def("vander", vander);
  def("poly", poly);
  def("roots", roots);
  def("polyadd", polyadd);
  def("polysub", polysub);
  def("polymul", polymul);
  def("polyder", polyder);
  def("polyint", +[](const Array& p, Integer order, const OptionalArray& constants) { return polyint(p, order, constants); });
  def("polydiv", +[](const Array& a, const Array& b) {
    const auto [quotient, rest] = polydiv(a, b);
    return std::vector{quotient, rest};
  });
  def("polyfit", +[](const Array& x, const Array& y, Integer degree, std::optional<double> rcond, const OptionalArray& weights, bool covariance) {
    const PolyfitResult fit = polyfit(x, y, degree, {rcond, weights, covariance});
    return std::vector{fit.coefficients, fit.residuals, fit.rank, fit.singular_values, fit.covariance};
  });
}

void bind_nans(const Binder& def) {
  def("nansum", nansum);
  def("nanprod", nanprod);
  def("nanmean", nanmean);
  def("nanvar", nanvar);
  def("nanstd", nanstd);
  def("nanmax", nanmax);
  def("nanmin", nanmin);
  def("nanargmax", nanargmax);
  def("nanargmin", nanargmin);
  def("nancumsum", nancumsum);
  def("nancumprod", nancumprod);
  def("nanmedian", nanmedian);
  def("nanquantile", with_optional_weights<nanquantile>);
  def("nanpercentile", with_optional_weights<nanpercentile>);
}

void bind_linalg(const Binder& def) {
  def("norm", linalg::norm);
  def("vector_norm", linalg::vector_norm);
  def("matrix_norm", linalg::matrix_norm);
  def("matrix_power", linalg::matrix_power);
  def("tensorsolve", linalg::tensorsolve);
  def("tensorinv", linalg::tensorinv);
  def("multi_dot", linalg::multi_dot);
  def("cross", linalg::cross);
  def("vector_outer", linalg::outer);
  def("cond", +[](const Array& a, std::optional<linalg::NormOrder> p) { return linalg::cond(a, p.value_or(2)); });
  def("pinv", +[](const Array& a, const MaybeOperand& rtol, bool hermitian) { return linalg::pinv(a, {{}, maybe_input(rtol), hermitian}); });
  def("matrix_rank", +[](const Array& a, const MaybeOperand& atol, const MaybeOperand& rtol, bool hermitian) { return linalg::matrix_rank(a, {maybe_input(atol), maybe_input(rtol), hermitian}); });
}

void bind_ufunc_methods(const Binder& def) {
  def("reduce", +[](const Gufunc* f, const Array& x, const ReduceOptions& options) { return f->reduce(x, options); });
  def("accumulate", +[](const Gufunc* f, const Array& x, const ScanOptions& options) { return f->accumulate(x, options); });
  def("reduceat", +[](const Gufunc* f, const Array& x, const Array& indices, const ScanOptions& options) { return f->reduceat(x, indices, options); });
  def("at", +[](const Gufunc* f, const Destination& x, nb::handle key, const MaybeOperand& value) { f->at(x, Key(key).selectors, maybe_input(value)); });
}

}  // namespace

void bind_functions(nb::module_& module) {
  const Binder arrays(module, Binder::Results::arrays);
  const Binder values(module, Binder::Results::values);
  bind_views(Binder(module, Binder::Results::views));
  bind_creation(arrays);
  bind_dtypes(arrays);
  bind_manipulation(arrays);
  bind_computations(values);
  bind_nans(values);
  bind_linalg(values);
  bind_ufunc_methods(values);
  bind_sampled(values);
  bind_polynomials(values);
  bind_editing(arrays);
}

}  // namespace corewise::python
