// The functions that are not gufuncs, with every argument by position. The package adds keywords,
// defaults and documentation.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "module.hpp"

namespace corewise::python {
namespace {

/// What stands in for a parameter while the function runs.
template <class T>
using Argument =
    std::conditional_t<std::is_same_v<T, Input>, Operand,
                       std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>>;

class Binder {
 public:
  enum class Results : std::uint8_t {
    arrays,
    values,  ///< One without dimensions stands for one of NumPy's scalars.
    views,   ///< Of the first argument. If it is handed back whole, so is its object.
  };

  Binder(nb::module_& module, Results results) : module_(module), results_(results) {}

  template <class Result, class... Parameters>
  void operator()(const char* name, Result (*function)(Parameters...)) const {
    module_.def(name, [name, function, results = results_](const nb::args& given) {
      auto arguments = naming(name, [&] {
        if (given.size() != sizeof...(Parameters)) refuse("every argument", given);
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
          return std::tuple{from<Argument<std::decay_t<Parameters>>>(given[I])...};
        }(std::index_sequence_for<Parameters...>{});
      });
      const Held* const viewed = results == Results::views ? held_by(given[0]) : nullptr;
      if constexpr (std::is_same_v<std::tuple_element_t<0, decltype(arguments)>, Array>) {
        if (viewed != nullptr) std::get<0>(arguments) = viewable(*viewed);
      }
      if constexpr (std::is_void_v<Result>) {
        std::apply(function, arguments);
      } else {
        const Result result = std::apply(function, arguments);
        if constexpr (std::is_same_v<Result, Array>) {
          if (viewed != nullptr && &result.state() == &viewed->array.state())
            return nb::borrow(given[0]);
        }
        return to_python(result, results == Results::values);
      }
    });
  }

 private:
  template <class T>
  static nb::object to_python(const T& value, bool scalars) {
    if constexpr (std::is_same_v<T, Array>) {
      if (!value.defined()) return nb::none();
      return scalars ? make_value(value) : make_ndarray(value);
    } else if constexpr (std::is_same_v<T, std::vector<Array>>) {
      nb::list arrays;
      for (const Array& array : value) arrays.append(to_python(array, scalars));
      return nb::tuple(arrays);
    } else if constexpr (std::is_same_v<T, DType>) {
      return nb::borrow(dtype_object(value));
    } else if constexpr (std::is_same_v<T, Dims>) {
      return tuple_of(value);
    } else {
      return nb::cast(value);
    }
  }

  nb::module_& module_;
  Results results_;
};

using Integer = std::int64_t;
using MaybeDType = std::optional<DType>;
using MaybeOperand = std::optional<Operand>;

std::optional<Input> maybe_input(const MaybeOperand& operand) {
  return operand ? std::optional<Input>(*operand) : std::nullopt;
}

/// For a value that is stored or used as a float, and so may be an integer past 64 bits.
std::optional<Input> maybe_float(const MaybeOperand& operand) {
  return operand ? std::optional(operand->input()) : std::nullopt;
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
  def("linspace", +[](Namespace on, Scalar start, Scalar stop, Integer count, MaybeDType dtype, bool endpoint) { return on.linspace(start, stop, count, {dtype, endpoint}); });
  def("logspace", +[](Namespace on, const Operand& start, const Operand& stop, Integer count, MaybeDType dtype, bool endpoint, const Operand& base) { return on.logspace(start.input(), stop.input(), count, {dtype, endpoint, base.input()}); });
  def("load", +[](Namespace on, const std::string& path) { return on.load(path); });
  def("save", save);
  def("empty_like", empty_like);
  def("tril", tril);
  def("triu", triu);
  def("diag", diag);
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
  def("fill_diagonal", +[](const Destination& x, const Input& values) { fill_diagonal(x, values); });
  def("broadcast_shapes", broadcast_shapes);
  def("where", +[](const Input& condition, const Input& x, const Input& y) { return where(condition, x, y); });
  def("broadcast_arrays", broadcast_arrays);
  def("concat", concat);
  def("stack", stack);
  def("hstack", hstack);
  def("vstack", vstack);
  def("column_stack", column_stack);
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
  def("quantile", quantile);
  def("percentile", percentile);
  def("sort", sort);
  def("argsort", argsort);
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
  def("interp", +[](const Array& x, const Array& xp, const Array& fp, const MaybeOperand& left, const MaybeOperand& right) { return interp(x, xp, fp, {maybe_input(left), maybe_input(right)}); });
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
  def("nanquantile", nanquantile);
  def("nanpercentile", nanpercentile);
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
  def("at", +[](const Gufunc* f, const Destination& x, nb::handle key, const MaybeOperand& value) { f->at(x, Key(key).selectors, maybe_input(value)); });
}

void bind_random(const Binder& def) {
  using random::Generator;
  using Size = const std::optional<Dims>&;
  def("generator", +[](Device device, std::uint64_t seed, std::uint64_t position) { return Generator(device, seed, position); });
  def("unseeded_generator", +[](Device device) { return random::default_rng(device); });
  def("random", +[](Generator* g, const Dims& size, DType dtype) { return g->random(size, dtype); });
  def("standard_normal", +[](Generator* g, const Dims& size, DType dtype) { return g->standard_normal(size, dtype); });
  def("uniform", +[](Generator* g, const Input& low, const Input& high, Size size) { return g->uniform(low, high, size); });
  def("normal", +[](Generator* g, const Input& loc, const Input& scale, Size size) { return g->normal(loc, scale, size); });
  def("integers", +[](Generator* g, const Input& low, const Input& high, Size size, DType dtype, bool endpoint) { return g->integers(low, high, size, dtype, endpoint); });
  def("permutation", +[](Generator* g, Integer count) { return g->permutation(count); });
}

}  // namespace

void bind_functions(nb::module_& module) {
  nb::class_<random::Generator>(module, "Generator")
      .def_prop_ro("device", &random::Generator::device)
      .def_prop_ro("seed", &random::Generator::seed)
      .def_prop_ro("position", &random::Generator::position);
  module.def("with_key_source", [](const nb::callable& source, const nb::callable& calls) {
    const auto first_key = [&](const std::function<std::uint64_t()>& take) {
      return from<std::uint64_t>(call_python(source, nb::make_tuple(nb::cpp_function([take] { return take(); }))));
    };
    nb::object result;
    detail::with_key_source(first_key, [&] { result = call_python(calls, nb::tuple()); });
    return result;
  });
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
  bind_random(values);
}

}  // namespace corewise::python
