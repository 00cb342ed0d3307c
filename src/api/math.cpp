// Functions composed from the ufuncs, the reductions and sorting.

#include <corewise/corewise.hpp>
#include <limits>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "operation/engine.hpp"
#include "operation/promotion.hpp"
#include "operation/reduce.hpp"

namespace corewise {
namespace {

using detail::fail;
using detail::reduce;

Array complex_part(const Array& x, std::int64_t which) {
  detail::ArrayState part = x.state();
  part.dtype = detail::real_dtype(part.dtype);
  if (x.size() != 0) part.offset += which * itemsize(part.dtype);
  return detail::make_array(std::move(part));
}

/// What `sum` and `prod` accumulate in.
DType widened(DType dtype) {
  if (detail::is_inexact(dtype)) return dtype;
  return kind(dtype) == 'u' ? uint64 : int64;
}

ReduceOptions as_truth(ReduceOptions options) {
  options.dtype = options.dtype.value_or(bool_);
  return options;
}

}  // namespace

DType result_type(std::initializer_list<Input> inputs) {
  if (inputs.size() == 0) fail<ValueError>("result_type", "needs at least one input");
  detail::SmallVector<detail::Typed, 4> operands;
  for (const Input& input : inputs) operands.push_back(detail::typed(input));
  return detail::common_dtype(operands);
}

Array clip(const Array& x, const Input& low, const Input& high) {
  return minimum(maximum(x, low), high);
}

Array real(const Array& x) { return complex_part(x, 0); }
Array imag(const Array& x) {
  return detail::is_complex(x.dtype()) ? complex_part(x, 1) : zeros_like(x);
}

Array sum(const Array& x, const ReduceOptions& options) {
  return reduce({"sum", "add"}, x, widened(x.dtype()), options);
}

Array prod(const Array& x, const ReduceOptions& options) {
  return reduce({"prod", "multiply"}, x, widened(x.dtype()), options);
}

Array max(const Array& x, const ReduceOptions& options) {
  return reduce({.name = "max", .function = "maximum", .has_identity = false}, x, x.dtype(),
                options);
}

Array min(const Array& x, const ReduceOptions& options) {
  return reduce({.name = "min", .function = "minimum", .has_identity = false}, x, x.dtype(),
                options);
}

Array all(const Array& x, const ReduceOptions& options) {
  return reduce({"all", "logical_and"}, x, bool_, as_truth(options));
}

Array any(const Array& x, const ReduceOptions& options) {
  return reduce({"any", "logical_or"}, x, bool_, as_truth(options));
}

Array mean(const Array& x, const ReduceOptions& options) {
  const DType result = options.dtype.value_or(detail::is_inexact(x.dtype()) ? x.dtype() : float64);
  const Dims axes = detail::reduced_axes("mean", options.axis, x.shape().size());
  const Array total = reduce({"mean", "add"}, x, result == float16 ? float32 : result,
                             {.axis = axes, .keepdims = options.keepdims});
  if (options.out.defined() && options.out.shape() != total.shape()) {
    fail<ValueError>("mean", "out needs shape ", total.shape(), ", got ", options.out.shape());
  }
  const auto count = static_cast<double>(detail::element_count(detail::pick(x.shape(), axes)));
  const Array out = options.out.defined() ? options.out : empty_like(total, result);
  return divide(total, count, {.out = out, .casting = Casting::unsafe});
}

Array sort(const Array& x, std::int64_t axis) {
  return detail::execute(detail::builtin("sort"), {x}, {.axis = axis});
}

Array argsort(const Array& x, std::int64_t axis) {
  return detail::execute(detail::builtin("argsort"), {x}, {.axis = axis});
}

Array searchsorted(const Array& sorted, const Input& values, Side side) {
  if (sorted.ndim() != 1)
    fail<ValueError>("searchsorted", "needs a vector, got shape ", sorted.shape());
  const char* name = side == Side::left ? "searchsorted" : "searchsorted_upper";
  // A number keeps its own precision here, as in NumPy, so that it is placed exactly.
  const Array sought =
      values.array() ? *values.array() : backend(sorted.device()).full({}, values.scalar());
  return detail::execute(detail::builtin(name), {sorted, sought});
}

Array median(const Array& x, std::optional<std::int64_t> axis) {
  if (!axis) return median(x.reshape({-1}), 0);
  detail::normalize_axis("median", *axis, x.shape().size());
  const Array sorted = sort(moveaxis(x, *axis, -1));
  const std::int64_t n = sorted.shape(-1);
  Array middle = mean(sorted[{ellipsis, Slice{(n - 1) / 2, (n / 2) + 1}}], {.axis = -1});
  if (n == 0) return middle;
  return where(isnan(sorted[{ellipsis, -1}]), std::numeric_limits<double>::quiet_NaN(), middle);
}

bool detail::is_upper(linalg::EighTriangle triangle) {
  if (triangle.UPLO == 'U' || triangle.UPLO == 'u') return true;
  if (triangle.UPLO == 'L' || triangle.UPLO == 'l') return false;
  fail<ValueError>("eigh", "UPLO must be 'L' or 'U', got '", triangle.UPLO, "'");
}

}  // namespace corewise
