// hermitian_function: V f(w) Vᴴ. Eigenvectors have no derivative where eigenvalues are repeated,
// but this does. So the first derivatives have a rule, and so have theirs. Further ones go through
// `eigh`, and are NaN at such a point.

#include <algorithm>
#include <corewise/corewise.hpp>
#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "bodies/bodies.hpp"
#include "bodies/matrix_functions/divided_differences.hpp"
#include "transform/rules/rules.hpp"

namespace corewise {
namespace detail::bodies {
namespace {

using transform::chained, transform::plus;
using Spectrum = linalg::EighResult;

constexpr const char* own_name = "hermitian_function";

/// The user's function of one eigenvalue. The traced arrays that it closes over become parameters,
/// so that a rule can differentiate for them.
class EigenvalueFunction {
 public:
  EigenvalueFunction(const std::function<Array(const Array&)>& f, DType dtype, Arrays& parameters) {
    const Arrays like{backend("native").empty({}, dtype)};
    const auto recording = transform::record(own_name, like, [&](Span w) {
      const Array value = as_strong(f(w[0]));
      if (value.ndim() != 0)
        fail<ValueError>(own_name, "f must give one number for one eigenvalue, got shape ",
                         value.shape());
      return Arrays{
          value.astype(is_inexact(value.dtype()) ? promote_types(value.dtype(), dtype) : dtype)};
    });
    function::InputTypes types;
    std::vector<Dims> shapes;
    for (const Array& input : transform::inputs_for(recording, like)) {
      if (!shapes.empty()) parameters.push_back(as_strong(input));
      types.add(as_strong(input));
      shapes.push_back(input.shape());
    }
    operation_ = std::make_shared<const Operation>(
        function::specialized(own_name, types, shapes, [&](Span inputs) {
          return transform::evaluate(recording.trace, inputs, transform::Purpose::function);
        }).operation);
  }

  /// The function of the matrix, or its derivative along one or two directions. Those are read from
  /// their lower triangles, and any that is undefined does not count.
  Array of_matrix(const Spectrum& spectrum, Span parameters, Arrays directions = {}) const {
    const auto& [w, v] = spectrum;
    const auto f = [&](const Array& x) {
      Inputs inputs{x};
      inputs.insert(inputs.end(), parameters.begin(), parameters.end());
      return function::call_traced(*operation_, inputs)[0];
    };
    std::erase_if(directions, [](const Array& direction) { return !direction.defined(); });
    if (directions.empty()) return matmul(v * f(w), adjoint(v));
    for (Array& e : directions) e = matmul(matmul(adjoint(v), transform::mirrored(e, false)), v);
    const DividedDifferences differences(f, w);
    const Array inner = directions.size() == 1 ? chained(directions[0], differences.first())
                                               : coupled(differences, directions[0], directions[1]);
    return matmul(matmul(v, inner), adjoint(v));
  }

 private:
  /// The sum over k of f[wᵢ, wₖ, wⱼ] (aᵢₖ bₖⱼ + bᵢₖ aₖⱼ), a term at a time to spare memory.
  static Array coupled(const DividedDifferences& differences, const Array& a, const Array& b) {
    const auto add_term = [&](const Array& k, const Array& total) {
      const auto path = [&](const Array& from, const Array& to) {
        return take(from, k[newaxis], 1, IndexMode::clip) * take(to, k, 0, IndexMode::clip);
      };
      return total + chained(path(a, b) + path(b, a), differences.second(k));
    };
    const DType dtype = promote_types(a.dtype(), differences.first().dtype());
    return corewise::fori_loop(0, a.shape(0), add_term, zeros_like(a, dtype));
  }

  std::shared_ptr<const Operation> operation_;
};

/// `function` of only those arguments where `chosen` has an array, and their values.
std::pair<DifferentiableBody, Inputs> restricted(const TracedBody& function, Span x, Span chosen) {
  Inputs values;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (chosen[i].defined()) values.emplace_back(x[i]);
  }
  const auto body = [=](Span varying) {
    Arrays all(x.begin(), x.end());
    for (std::size_t i = 0, k = 0; i < all.size(); ++i)
      all[i] = chosen[i].defined() ? varying[k++] : all[i];
    const Arrays results = function(all);
    return Returned{{results.begin(), results.end()}};
  };
  return {body, values};
}

/// The change of the function's results, for those tangents that are defined. Empty if none is.
Arrays change_of(const TracedBody& function, Span x, Span dx) {
  const auto [body, values] = restricted(function, x, dx);
  Inputs tangents;
  std::ranges::copy_if(dx, std::back_inserter(tangents), &Array::defined);
  return values.empty() ? Arrays{} : detail::jvp(body, values, tangents).derivatives;
}

/// A first derivative, from the spectrum and `rest`, which is the parameters and then the seeds.
/// With `along` it must give that derivative's own, as the matrix moves in that direction.
using FirstDerivative = std::function<Arrays(const Spectrum&, Span rest, const Array& along)>;

/// Calls it as one step, whose derivative for the matrix needs none of the spectrum.
Arrays with_second_derivative(const FirstDerivative& first, const Array& a,
                              const Spectrum& spectrum, Span rest) {
  constexpr std::size_t before_rest = 3;
  const auto value = [first](Span x) { return first({x[1], x[2]}, x.subspan(before_rest), {}); };
  const auto push = [first](Span x, Span y, Span dx) {
    const Spectrum own = linalg::eigh(x[0], transform::quietly);
    Arrays dy = dx[0].defined() ? first(own, x.subspan(before_rest), dx[0]) : Arrays(y.size());
    const auto of_rest = [&](Span varying) { return first(own, varying, {}); };
    for (std::size_t i = 0;
         const Array& more : change_of(of_rest, x.subspan(before_rest), dx.subspan(before_rest))) {
      dy[i] = plus(dy[i], more);
      ++i;
    }
    return dy;
  };
  Arrays arguments{a, spectrum.eigenvalues, spectrum.eigenvectors};
  arguments.insert(arguments.end(), rest.begin(), rest.end());
  return call_with_rule(own_name, value, {.push = push}, arguments);
}

// In both rules, `x` is the matrix and the parameters, and `y` the result and the spectrum.

Arrays push_hermitian(const EigenvalueFunction& f, Span x, Span y, Span dx) {
  Arrays rest(x.begin() + 1, x.end());
  std::ranges::copy_if(dx, std::back_inserter(rest), &Array::defined);
  std::vector<bool> moves;
  for (const Array& tangent : dx) moves.push_back(tangent.defined());
  const auto first = [f, moves](const Spectrum& spectrum, Span own, const Array& along) {
    const Span parameters = own.first(moves.size() - 1);
    Arrays tangents;
    for (std::size_t k = parameters.size(); const bool is_given : moves)
      tangents.push_back(is_given ? own[k++] : Array{});
    const auto of_parameters = [&](Span p) { return Arrays{f.of_matrix(spectrum, p, {along})}; };
    const Arrays change = change_of(of_parameters, parameters, Span(tangents).subspan(1));
    return Arrays{plus(moves[0] ? f.of_matrix(spectrum, parameters, {tangents[0], along}) : Array{},
                       change.empty() ? Array{} : change[0])};
  };
  return {with_second_derivative(first, x[0], {y[1], y[2]}, rest)[0], {}, {}};
}

Arrays pull_hermitian(const EigenvalueFunction& f, Span y, Span x, Span dy) {
  const auto first = [f](const Spectrum& spectrum, Span own, const Array& along) {
    // The result to first order, as a function of a step from the matrix, and of the parameters.
    const Span parameters = own.first(own.size() - 1);
    const auto model = [&](Span z) {
      return Arrays{f.of_matrix(spectrum, parameters, {z[0], along}) +
                    f.of_matrix(spectrum, z.subspan(1), {along})};
    };
    Arrays point{zeros_like(spectrum.eigenvectors)};
    point.insert(point.end(), parameters.begin(), parameters.end());
    Arrays chosen = point;
    for (Array& z : chosen) z = is_inexact(z.dtype()) ? z : Array{};
    const auto [body, values] = restricted(model, point, chosen);
    return detail::vjp(body, values).second(Inputs{own.back()});
  };
  Arrays rest(x.begin() + 1, x.end());
  rest.push_back(dy[0]);
  const Arrays found = with_second_derivative(first, x[0], {y[1], y[2]}, rest);
  Arrays dx;
  for (std::size_t k = 0; const Array& input : x)
    dx.push_back(is_inexact(input.dtype()) ? found[k++] : Array{});
  return dx;
}

Arrays function_of_item(const std::function<Array(const Array&)>& given, const Array& matrix) {
  Arrays arguments{asarray(matrix, as_inexact(matrix.dtype()))};
  const EigenvalueFunction f(given, real_dtype(arguments[0].dtype()), arguments);
  const auto value = [&](Span x) {
    const Spectrum spectrum = linalg::eigh(x[0]);
    return Arrays{f.of_matrix(spectrum, x.subspan(1)), spectrum.eigenvalues, spectrum.eigenvectors};
  };
  const CustomRule rule{.push = std::bind_front(push_hermitian, f),
                        .pull = std::bind_front(pull_hermitian, f)};
  return {call_with_rule("", value, rule, arguments)[0]};
}

}  // namespace
}  // namespace detail::bodies

Array linalg::hermitian_function(const std::function<Array(const Array&)>& f, const Array& a,
                                 const Options& options) {
  using namespace detail;  // NOLINT(google-build-using-namespace)
  Operation operation = *define_traced(
      "(m,m)->(m,m)", [&](bodies::Span x) { return bodies::function_of_item(f, x[0]); },
      {.name = bodies::own_name});
  operation.promotion = Promotion::linalg;
  return execute(operation, {a}, options);
}

}  // namespace corewise
