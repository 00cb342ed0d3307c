// sqrtm and logm, on the complex Schur form. The logarithm takes roots until the triangle is near
// the identity, and then a Padé approximant (Al-Mohy and Higham, 2012).

#include <array>
#include <cmath>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "bodies/matrix_functions/matrix_functions.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail::bodies {
namespace {

using transform::quietly;

constexpr std::string_view needs_complex =
    "real with a negative eigenvalue, and must be converted to complex for a complex result";

/// a = z t zᴴ. For a derivative z is held fixed, which no function of a matrix minds, and so t
/// changes in all its entries. Nothing then depends on the gaps between eigenvalues.
class Triangle {
 public:
  Triangle(const Array& a, Use use)
      : noise(column_norm(a) * (2 * finfo(a.dtype()).eps * static_cast<double>(a.shape(0)))),
        is_diagonal(backend("native").eye(a.shape(0), bool_)),
        is_real_(!is_complex(a.dtype())) {
    const Array fixed = stop_gradient(a);
    const auto [t, z] = linalg::schur(fixed, linalg::SchurOutput::complex, quietly);
    upper_ = t;
    z_ = z;
    values = diagonal(t);
    if (use == Use::derivative) change_ = matmul(matmul(adjoint(z), a - fixed), z);
    if (is_real_) return;
    // Rounding must not scatter equal eigenvalues to both sides of the negative axis.
    const Array reach = minimum(noise, -real(values) * std::sqrt(finfo(a.dtype()).eps));
    values = where(abs(imag(values)) <= reach, real(values), values);
  }

  /// With `values` on its diagonal.
  Array matrix() const { return transform::plus(where(is_diagonal, values, upper_), change_); }

  /// Of a real matrix: whether an eigenvalue is negative, or a pair is within rounding of that.
  Array has_negative_value() const {
    const Array coupling = concat({abs(diagonal(upper_, 1)), zeros_like(noise)[newaxis]});
    return any((real(values) < 0) & (imag(values) >= 0) &
               (square(imag(values) / noise) <= coupling / noise));
  }

  /// From a function of t to that of a.
  Array restored(const Array& f) const {
    const Array left = matmul(z_, f);
    if (!is_real_) return matmul(left, adjoint(z_));
    return matmul(real(left), real(z_).mT()) + matmul(imag(left), imag(z_).mT());
  }

  Array noise;  ///< What rounding can make of a zero.
  Array is_diagonal;
  Array values;

 private:
  bool is_real_;
  Array upper_;
  Array z_;
  Array change_;  ///< Zero, with the derivative of t.
};

Array root_of_triangle(const Array& t, const Input& noise) {
  return execute(builtin("triangular_root"), {t, noise});
}

Array square_root(const Array& a, Use use) {
  const bool is_real = !is_complex(a.dtype());
  Triangle t(a, use);
  // A positive semidefinite matrix has a real root, though rounding may make a zero negative.
  if (is_real) {
    const Array size = maximum(-real(t.values), abs(imag(t.values)));
    t.values = where((real(t.values) < 0) & (size <= t.noise), 0, t.values);
  }
  Array root = t.restored(root_of_triangle(t.matrix(), t.noise));
  if (use == Use::derivative) return root;
  if (is_real) root = required(~t.has_negative_value(), needs_complex, root);
  // Near a matrix that has no root, a huge one comes out whose square has no correct digit.
  const Array residual = column_norm(matmul(root, root) - a);
  return required(residual <= column_norm(a) * std::cbrt(finfo(a.dtype()).eps),
                  "not finite, or without a principal square root", root);
}

/// log(I + x) is the integral of x / (I + s x) for s from 0 to 1. Gauss's rule of 7 points is the
/// Padé approximant, and is exact to float64 for a norm up to this.
constexpr double reach_of_rule = 0.25;

Array logarithm_near_identity(const Array& x, const Array& is_diagonal, Use use) {
  // On the interval from -1 to 1, where the nodes are symmetric.
  constexpr auto nodes_and_weights = std::to_array<std::pair<double, double>>({
      {0.9491079123427585, 0.1294849661688697},
      {0.7415311855993945, 0.27970539148927664},
      {0.4058451513773972, 0.3818300505051189},
      {0, 512.0 / 1225},
  });
  std::vector<double> nodes;
  std::vector<double> weights;
  for (const auto& [node, weight] : nodes_and_weights) {
    for (int side = node == 0 ? 1 : -1; side <= 1; side += 2) {
      nodes.push_back((1 + (side * node)) / 2);
      weights.push_back(weight / 2);
    }
  }
  const auto add_term = [&](const Array& total, const std::array<Array, 2>& point) {
    const Array shifted = (point[0] * x) + is_diagonal;
    const Array term = use == Use::value ? linalg::solve_triangular(shifted, x, {}, quietly)
                                         : linalg::solve(shifted, x, quietly);
    return std::pair{total + (point[1] * term), std::tuple{}};
  };
  const auto table = [&](const std::vector<double>& numbers) {
    return backend("native").array(numbers).astype(real_dtype(x.dtype()));
  };
  return scan(add_term, zeros_like(x), std::array{table(nodes), table(weights)}).first;
}

Array logarithm(const Array& a, Use use) {
  const Triangle t(a, use);
  // Rounding can hide a zero eigenvalue that elimination still finds.
  const Array is_regular = all(t.values != 0) & (abs(linalg::slogdet(stop_gradient(a)).sign) > 0);
  using State = std::array<Array, 2>;  // A root of t, and how many were taken.
  const auto is_far = [&](const State& state) {
    return is_regular & (column_norm(state[0] - t.is_diagonal) > reach_of_rule);
  };
  const auto take_root = [](const State& state) {
    return State{root_of_triangle(state[0], 0), state[1] + 1};
  };
  const auto most = static_cast<std::int64_t>(std::log2(finfo(a.dtype()).max)) + 16;
  const auto [root, count] =
      while_loop(is_far, take_root, State{t.matrix(), zeros_like(t.noise)}, most);
  const Array rough =
      logarithm_near_identity(root - t.is_diagonal, t.is_diagonal, use) * exp2(count);
  // Each root has cost the diagonal a bit.
  const Array mended = where(t.is_diagonal, (rough - stop_gradient(rough)) + log(t.values), rough);
  Array result = t.restored(mended);
  if (use == Use::derivative) return result;
  result = required(is_regular & all(isfinite(result)),
                    "singular or not finite, and has no logarithm", result);
  return is_complex(a.dtype()) ? result : required(~t.has_negative_value(), needs_complex, result);
}

}  // namespace

Operation square_root_row() {
  return matrix_function("sqrtm", "The principal square root of a matrix, in its own dtype.",
                         square_root);
}

Operation logarithm_row() {
  return matrix_function("logm", "The principal logarithm of a matrix, in its own dtype.",
                         logarithm);
}

}  // namespace corewise::detail::bodies
