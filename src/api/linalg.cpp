// The functions of linalg that are composed of others.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "api/compose.hpp"

namespace corewise::linalg {
namespace {

using detail::element_count;
using detail::fail;

void check_matrices(std::string_view function, const Array& a, bool square) {
  if (a.ndim() >= 2 && (!square || a.shape(-1) == a.shape(-2))) return;
  throw LinAlgError(detail::text(function, ": wants a ", square ? "square " : "",
                                 "matrix or a stack of them, got shape ", a.shape()),
                    {});
}

double usual_rtol(const Array& a, DType dtype) {
  return static_cast<double>(std::max(a.shape(-1), a.shape(-2))) * finfo(dtype).eps;
}

/// As one step, whose derivative needs none of the singular vectors.
Array traced_pinv(const Array& a, const Cutoff& cutoff) {
  const DType dtype = detail::real_dtype(detail::as_inexact(a.dtype()));
  const auto each = [&](const Input& tolerance) {
    return detail::as_setting(tolerance, a.device()).astype(dtype);
  };
  return detail::execute(detail::builtin("pinv"),
                         {a, each(cutoff.atol.value_or(-inf)),
                          each(cutoff.rtol.value_or(cutoff.atol ? 0 : usual_rtol(a, dtype)))});
}

/// Which of the singular values of `a` are above the cutoff.
Array significant(const Array& a, const Array& values, const Cutoff& cutoff) {
  const auto each = [&](const Input& tolerance) {
    return detail::as_setting(tolerance, a.device())[{ellipsis, newaxis}];
  };
  if (cutoff.atol && !cutoff.rtol) return values > each(*cutoff.atol);
  const double usual = usual_rtol(a, values.dtype());
  const Array relative =
      each(cutoff.rtol.value_or(usual)) * max(values, {.axis = -1, .keepdims = true, .initial = 0});
  return values > (cutoff.atol ? maximum(relative, each(*cutoff.atol)) : relative);
}

Dims slice_of(const Dims& shape, std::int64_t begin, std::int64_t end) {
  Dims part;
  part.append(std::span(shape).subspan(begin, end - begin));
  return part;
}

/// The cheapest order for a chain of matrices, by dynamic programming over its stretches.
class ProductOrder {
 public:
  explicit ProductOrder(std::vector<Array> matrices)
      : matrices_(std::move(matrices)), best_(matrices_.size() * matrices_.size()) {
    const auto rows = [&](std::size_t i) { return static_cast<double>(matrices_[i].shape(0)); };
    for (std::size_t last = 1; last < matrices_.size(); ++last) {
      const auto columns = static_cast<double>(matrices_[last].shape(1));
      for (std::size_t first = last; first-- > 0;) {
        Choice& choice = best(first, last) = {.cost = inf};
        for (std::size_t cut = first + 1; cut <= last; ++cut) {
          const double cost = best(first, cut - 1).cost + best(cut, last).cost +
                              (rows(first) * rows(cut) * columns);
          if (cost < choice.cost) choice = {.cost = cost, .cut = cut};
        }
      }
    }
  }

  Array product(std::size_t first, std::size_t last) {
    if (first == last) return matrices_[first];
    const std::size_t cut = best(first, last).cut;
    return matmul(product(first, cut - 1), product(cut, last));
  }

 private:
  struct Choice {
    double cost = 0;
    std::size_t cut = 0;
  };

  Choice& best(std::size_t first, std::size_t last) {
    return best_[(first * matrices_.size()) + last];
  }

  std::vector<Array> matrices_;
  std::vector<Choice> best_;
};

}  // namespace

Array pinv(const Array& a, const Cutoff& cutoff) {
  check_matrices("pinv", a, cutoff.hermitian);
  const auto inverted = [&](const Array& values, const Array& vectors) {
    const Array counts = expand_dims(significant(a, abs(values), cutoff), -2);
    return where(counts, vectors / expand_dims(values, -2), 0);
  };
  if (cutoff.hermitian) {
    const auto [values, vectors] = eigh(a);
    return matmul(inverted(values, vectors), detail::adjoint(vectors));
  }
  if (detail::is_traced(a)) return traced_pinv(a, cutoff);
  const auto [u, values, vh] = svd(a, false);
  return matmul(inverted(values, detail::adjoint(vh)), detail::adjoint(u));
}

Array matrix_rank(const Array& a, const Cutoff& cutoff) {
  if (a.ndim() < 2) return any(a).astype(int64);
  const Array values = cutoff.hermitian ? abs(eigvalsh(a)) : svdvals(a);
  return count_nonzero(significant(a, values, cutoff), {.axis = -1});
}

Array matrix_power(const Array& a, std::int64_t n) {
  check_matrices("matrix_power", a, true);
  if (n == 0)
    return broadcast_to(backend(a.device()).eye(a.shape(-1), a.dtype()), a.shape()).copy();
  if (n == 1) return a.copy();
  Array result;
  Array square = n < 0 ? inv(a) : a;
  for (auto rest = n < 0 ? -static_cast<std::uint64_t>(n) : n;; square = matmul(square, square)) {
    if (rest % 2 == 1) result = result.defined() ? matmul(result, square) : square;
    rest /= 2;
    if (rest == 0) return result;
  }
}

Array cond(const Array& a, NormOrder p) {
  const bool spectral = p.kind == NormOrder::Kind::number && std::abs(p.p) == 2;
  check_matrices("cond", a, !spectral);
  if (a.shape(-1) == 0 || a.shape(-2) == 0) {
    throw LinAlgError(detail::text("cond: wants a matrix that is not empty, got shape ", a.shape()),
                      {});
  }
  Array ratio;
  if (spectral) {
    const Array values = svdvals(a);
    ratio = values[{ellipsis, p.p > 0 ? 0 : -1}] / values[{ellipsis, p.p > 0 ? -1 : 0}];
  } else {
    // The nuclear norm refuses the NaN that stands for the inverse of a singular matrix.
    const Array inverse = inv(a, {.errors = Errors::nan});
    const Array finite = all(isfinite(inverse), {.axis = {-2, -1}});
    const Array usable = where(expand_dims(finite, {-2, -1}), inverse, 0);
    ratio = where(finite, matrix_norm(a, {.ord = p}) * matrix_norm(usable, {.ord = p}), nan);
  }
  return where(isnan(ratio) & ~any(isnan(a), {.axis = {-2, -1}}), inf, ratio);
}

Array tensorsolve(const Array& a, const Array& b, const Dims& axes) {
  const Dims last = detail::normalize_axes("tensorsolve", axes, a.shape().size());
  const Array moved =
      permute_dims(a, detail::splice(last, 0, 0, detail::other_axes(last, a.shape().size())));
  const Dims unknowns = slice_of(moved.shape(), std::min(b.ndim(), a.ndim()), a.ndim());
  const std::int64_t n = element_count(unknowns);
  if (b.size() != n ||
      element_count(slice_of(moved.shape(), 0, a.ndim() - std::ssize(unknowns))) != n) {
    throw LinAlgError(detail::text("tensorsolve: wants as many unknowns as equations, got shapes ",
                                   a.shape(), " and ", b.shape()),
                      {});
  }
  return solve(moved.reshape({n, n}), b.reshape(n)).reshape(unknowns);
}

Array tensorinv(const Array& a, std::int64_t ind) {
  if (ind < 1) fail<ValueError>("tensorinv", "ind must be at least 1, got ", ind);
  const Dims first = slice_of(a.shape(), 0, std::min(ind, a.ndim()));
  const Dims second = slice_of(a.shape(), std::ssize(first), a.ndim());
  const Array matrix = a.reshape({element_count(first), element_count(second)});
  check_matrices("tensorinv", matrix, true);
  return inv(matrix).reshape(detail::splice(first, 0, 0, second));
}

Array multi_dot(const std::vector<Array>& arrays) {
  constexpr std::size_t longest = 1000;  // Finding the order takes the cube of this.
  if (arrays.size() < 2 || arrays.size() > longest) {
    fail<ValueError>("multi_dot", "wants 2 to ", longest, " arrays, got ", arrays.size());
  }
  if (arrays.size() == 2) return dot(arrays[0], arrays[1]);
  std::vector<Array> matrices = arrays;
  const bool from_vector = arrays.front().ndim() == 1;
  const bool to_vector = arrays.back().ndim() == 1;
  if (from_vector) matrices.front() = expand_dims(arrays.front(), 0);
  if (to_vector) matrices.back() = expand_dims(arrays.back(), 1);
  for (const Array& matrix : matrices) {
    if (matrix.ndim() == 2) continue;
    throw LinAlgError(detail::text("multi_dot: wants matrices, got shape ", matrix.shape()), {});
  }
  const Array product = ProductOrder(std::move(matrices)).product(0, arrays.size() - 1);
  return product[{from_vector ? Index(0) : Slice{}, to_vector ? Index(0) : Slice{}}];
}

Array cross(const Array& x1, const Array& x2, std::int64_t axis) {
  for (const Array& x : {x1, x2}) {
    if (x.shape(detail::axis_of("cross", x, axis)) != 3)
      fail<ValueError>("cross", "wants 3 elements along axis ", axis, ", got shape ", x.shape());
  }
  return corewise::cross(x1, x2, axis);
}

Array outer(const Array& x1, const Array& x2) {
  if (x1.ndim() != 1 || x2.ndim() != 1) {
    fail<ValueError>("outer", "wants two vectors, got shapes ", x1.shape(), " and ", x2.shape());
  }
  return corewise::outer(x1, x2);
}

Array diagonal(const Array& x, std::int64_t offset) {
  return corewise::diagonal(x, offset, -2, -1);
}

Array trace(const Array& x, std::int64_t offset, std::optional<DType> dtype) {
  return corewise::trace(x, offset, -2, -1, dtype);
}

}  // namespace corewise::linalg
