#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "api/compose.hpp"

namespace corewise::linalg {
namespace {

using detail::fail;

/// Where a norm is computed: float16 would overflow at once.
DType norm_dtype(DType dtype) {
  if (!detail::is_inexact(dtype)) return float64;
  return dtype == float16 ? float32 : detail::real_dtype(dtype);
}

Array magnitudes(const Array& x) {
  return abs(detail::is_complex(x.dtype()) ? x : asarray(x, norm_dtype(x.dtype())));
}

/// In the dtype and shape that the caller expects, from a result that has kept its axes.
Array finished(const Array& kept, const Array& x, const Dims& axes, bool keepdims) {
  const Array result = kept.reshape(detail::reduced_shape(x.shape(), axes, keepdims));
  return x.dtype() == float16 ? result.astype(float16) : result;
}

/// One pass and no temporary, where the axes can be read as one.
Array sum_of_squares(const Array& x, const Dims& axes) {
  const Dims others = detail::other_axes(axes, x.shape().size());
  const Dims length = detail::element_count(detail::pick(x.shape(), axes));
  const Array inner = permute_dims(x, detail::splice(axes, 0, 0, others));
  const Array lines = (others.empty() && inner.f_contiguous() ? inner.T() : inner)
                          .reshape(detail::splice(length, 0, 0, detail::pick(x.shape(), others)));
  const DType dtype = detail::is_complex(x.dtype()) ? x.dtype() : norm_dtype(x.dtype());
  return real(vecdot(lines, lines, {.dtype = dtype}))
      .reshape(detail::reduced_shape(x.shape(), axes, true));
}

/// (Σ |x|^p)^(1/p), with every term taken relative to the one that dominates.
Array scaled_norm(const Array& x, const Dims& axes, double p) {
  const Array sizes = magnitudes(x);
  const Array extreme = p > 0 ? max(sizes, {.axis = axes, .keepdims = true, .initial = 0})
                              : min(sizes, {.axis = axes, .keepdims = true, .initial = inf});
  const Array unit = where(isfinite(extreme) & (extreme > 0), extreme, 1);
  const Array total = sum(pow(sizes / unit, p), {.axis = axes, .keepdims = true});
  return unit * (p == 2 ? sqrt(total) : pow(total, 1 / p));
}

Array euclidean_norm(const Array& x, const Dims& axes) {
  const Array squares = sum_of_squares(x, axes);
  const FloatInfo range = finfo(squares.dtype());
  const Array safe = (squares > range.smallest_normal / range.eps) & (squares < inf);
  if (!detail::is_traced(safe) && all(safe)) return sqrt(squares);
  return where(safe, sqrt(squares), scaled_norm(x, axes, 2));
}

Array p_norm(const Array& x, const Dims& axes, double p) {
  ReduceOptions along{.axis = axes, .keepdims = true};
  if (p == 2) return euclidean_norm(x, axes);
  if (p == 1) return sum(magnitudes(x), along);
  if (p == 0) return count_nonzero(x, along).astype(norm_dtype(x.dtype()));
  if (p == -inf) return min(magnitudes(x), along);
  along.initial = 0;
  return p == inf ? max(magnitudes(x), along) : scaled_norm(x, axes, p);
}

std::string spelled(const NormOrder& order) {
  if (order.kind == NormOrder::Kind::number) return detail::text(order.p);
  return order.kind == NormOrder::Kind::nuclear ? "\"nuc\"" : "\"fro\"";
}

Array vector_norm_in(std::string_view function, const Array& x, const NormOptions& options) {
  const NormOrder order = options.ord.value_or(2);
  if (order.kind != NormOrder::Kind::number) {
    fail<ValueError>(function, "the order of a vector norm is a number, got ", spelled(order));
  }
  const Dims axes = detail::selected_axes(function, options.axis, x.shape().size());
  return finished(p_norm(x, axes, order.p), x, axes, options.keepdims);
}

Array matrix_norm_in(std::string_view function, const Array& x, const NormOptions& options) {
  const Dims listed = options.axis.listed.value_or(Dims{-2, -1});
  if (listed.size() != 2) fail<ValueError>(function, "a matrix has two axes, got ", listed);
  const Dims axes = detail::normalize_axes(function, listed, x.shape().size());
  const NormOrder order = options.ord.value_or("fro");
  const auto extreme = [&](const Array& values, std::int64_t axis) {
    return order.p > 0 ? max(values, {.axis = axis, .keepdims = true, .initial = 0})
                       : min(values, {.axis = axis, .keepdims = true});
  };
  Array kept;
  if (order.kind == NormOrder::Kind::frobenius) {
    kept = euclidean_norm(x, axes);
  } else if (order.kind == NormOrder::Kind::nuclear || std::abs(order.p) == 2) {
    const Array values = svdvals(moveaxis(x, axes, {-2, -1}));
    kept = order.kind == NormOrder::Kind::nuclear ? sum(values, {.axis = -1}) : extreme(values, -1);
  } else if (std::abs(order.p) == 1 || std::abs(order.p) == inf) {
    const std::size_t summed = std::abs(order.p) == 1 ? 0 : 1;
    kept = extreme(p_norm(x, axes[summed], 1), axes[1 - summed]);
  } else {
    fail<ValueError>(function,
                     "the order of a matrix norm is \"fro\", \"nuc\", ±1, ±2 or ±inf, got ",
                     spelled(order));
  }
  return finished(kept, x, axes, options.keepdims);
}

}  // namespace

NormOrder::NormOrder(std::string_view name)
    : kind(name == "nuc" ? Kind::nuclear : Kind::frobenius) {
  if (name != "fro" && name != "f" && name != "nuc") {
    fail<ValueError>("norm", "an order is a number, \"fro\" or \"nuc\", got \"", name, '"');
  }
}

Array vector_norm(const Array& x, const NormOptions& options) {
  return vector_norm_in("vector_norm", x, options);
}

Array matrix_norm(const Array& x, const NormOptions& options) {
  return matrix_norm_in("matrix_norm", x, options);
}

Array norm(const Array& x, const NormOptions& options) {
  const std::size_t count = options.axis.listed.value_or(x.shape()).size();
  if (count == 1 || (!options.ord && !options.axis.listed))
    return vector_norm_in("norm", x, options);
  if (count != 2) fail<ValueError>("norm", "wants one axis or two, got ", count);
  return matrix_norm_in("norm", x, options);
}

}  // namespace corewise::linalg
