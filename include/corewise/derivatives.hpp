#pragma once

// Derivatives, as functions from function to function. The names and conventions are JAX's.
//
// A function that is differentiated is traced, as the body of a gufunc is, and at each call: put
// the derivative in `gufunc`, `vmap` or `fuse` to trace it once. Arguments and results may be
// trees, as in control.hpp. The template arguments choose the arguments to differentiate, by
// default the first: for one the derivative is a tree like it, and for several a tuple of those.

#include <corewise/detail/derivatives.hpp>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

namespace corewise {

struct DerivativeOptions {
  /// Promises that a function from complex numbers to complex numbers has a complex derivative.
  bool holomorphic = false;
};

/// Says that the function returns a pair, whose second member is not differentiated.
struct HasAux {};

/// The gradient of a function that gives a real scalar. For a complex argument it is ∂/∂x - i ∂/∂y,
/// the conjugate of PyTorch's. With `HasAux` the result is `{gradient, aux}`.
///
///     auto stress = gufunc("(3,3),()->(3,3)", grad(energy));
template <std::size_t... Argnums, class F>
auto grad(F f, DerivativeOptions options = {}) {
  return detail::derivative_of<false, false, Argnums...>(
      std::move(f), {"grad", detail::JacobianKind::Mode::gradient, options.holomorphic});
}

template <std::size_t... Argnums, class F>
auto grad(F f, HasAux /*unused*/, DerivativeOptions options = {}) {
  return detail::derivative_of<false, true, Argnums...>(
      std::move(f), {"grad", detail::JacobianKind::Mode::gradient, options.holomorphic});
}

/// Gives `{value, gradient}`, or with `HasAux` `{{value, aux}, gradient}`.
template <std::size_t... Argnums, class F>
auto value_and_grad(F f, DerivativeOptions options = {}) {
  return detail::derivative_of<true, false, Argnums...>(
      std::move(f), {"value_and_grad", detail::JacobianKind::Mode::gradient, options.holomorphic});
}

template <std::size_t... Argnums, class F>
auto value_and_grad(F f, HasAux /*unused*/, DerivativeOptions options = {}) {
  return detail::derivative_of<true, true, Argnums...>(
      std::move(f), {"value_and_grad", detail::JacobianKind::Mode::gradient, options.holomorphic});
}

/// The Jacobian, with the result's axes and then the argument's, by forward mode. That suits few
/// inputs.
template <std::size_t... Argnums, class F>
auto jacfwd(F f, DerivativeOptions options = {}) {
  return detail::derivative_of<false, false, Argnums...>(
      std::move(f), {"jacfwd", detail::JacobianKind::Mode::forward, options.holomorphic});
}

template <std::size_t... Argnums, class F>
auto jacfwd(F f, HasAux /*unused*/, DerivativeOptions options = {}) {
  return detail::derivative_of<false, true, Argnums...>(
      std::move(f), {"jacfwd", detail::JacobianKind::Mode::forward, options.holomorphic});
}

/// The same by reverse mode, which suits few outputs.
template <std::size_t... Argnums, class F>
auto jacrev(F f, DerivativeOptions options = {}) {
  return detail::derivative_of<false, false, Argnums...>(
      std::move(f), {"jacrev", detail::JacobianKind::Mode::reverse, options.holomorphic});
}

template <std::size_t... Argnums, class F>
auto jacrev(F f, HasAux /*unused*/, DerivativeOptions options = {}) {
  return detail::derivative_of<false, true, Argnums...>(
      std::move(f), {"jacrev", detail::JacobianKind::Mode::reverse, options.holomorphic});
}

/// Another name for `jacrev`.
template <std::size_t... Argnums, class F, class... Aux>
auto jacobian(F f, Aux... aux) {
  return jacrev<Argnums...>(std::move(f), aux...);
}

/// The second derivatives: `jacfwd` of `jacrev`.
template <std::size_t... Argnums, class F>
auto hessian(F f, DerivativeOptions options = {}) {
  return jacfwd<Argnums...>(jacrev<Argnums...>(std::move(f), options), options);
}

template <std::size_t... Argnums, class F>
auto hessian(F f, HasAux aux, DerivativeOptions options = {}) {
  return jacfwd<Argnums...>(jacrev<Argnums...>(std::move(f), aux, options), aux, options);
}

/// `{f(primals...), its change along the tangents}`, for two tuples of one structure.
template <class F, detail::TupleLike Primals, detail::TupleLike Tangents>
auto jvp(const F& f, const Primals& primals, const Tangents& tangents) {
  const auto of_primals = [&](const auto& stand_ins) { return std::apply(f, stand_ins); };
  detail::FlatCall<false, decltype(of_primals), Primals> call(of_primals, primals);
  const detail::Derived found =
      detail::jvp(call.body(), detail::leaves_of(primals), detail::leaves_of(tangents));
  return std::pair{detail::rebuilt(call.result(), found.results),
                   detail::rebuilt(call.result(), found.derivatives)};
}

/// `{f(primals...), pull}`, where `pull` takes a cotangent of that result, and gives a tuple with
/// one for each primal.
template <class F, detail::Tree... Primals>
auto vjp(const F& f, const Primals&... primals) {
  const std::tuple<Primals...> given{primals...};
  const auto of_primals = [&](const auto& stand_ins) { return std::apply(f, stand_ins); };
  detail::FlatCall<false, decltype(of_primals), std::tuple<Primals...>> call(of_primals, given);
  auto found = detail::vjp(call.body(), detail::leaves_of(given));
  return std::pair{detail::rebuilt(call.result(), found.first.results),
                   [given, pull = std::move(found.second)](const detail::Tree auto& cotangent) {
                     return detail::rebuilt(given, pull(detail::leaves_of(cotangent)));
                   }};
}

/// A copy that every derivative takes for a constant.
COREWISE_API Array stop_gradient(const Array& x);

/// `f`, with a derivative of one's own for both modes. `rule(primals, tangents)` takes two
/// std::arrays and gives `{results, their tangents}`, which must be linear in `tangents`.
template <class F, class Rule, class Body = detail::TraceableFor<F>>
auto custom_jvp(F f, Rule rule) {
  const detail::FlatRule flat = [rule = std::move(rule)](std::span<const Array> x,
                                                         std::span<const Array> dx) {
    return detail::leaves_of(std::get<1>(
        rule(detail::as_std_array<Body::inputs>(x), detail::as_std_array<Body::inputs>(dx))));
  };
  return detail::with_parameters_of<F>([body = Body::wrap(std::move(f)), flat](const auto&... x) {
    return Body::bundle(detail::with_jvp("custom_jvp", body, flat, detail::Arrays{x...}));
  });
}

/// `f`, with a derivative of one's own for reverse mode. `forward(arguments...)` gives
/// `{results, residuals}`, and `backward(residuals, cotangents)` a cotangent for each argument.
template <class F, class Forward, class Backward, class Body = detail::TraceableFor<F>>
auto custom_vjp(F f, Forward forward, Backward backward) {
  return detail::with_parameters_of<F>([body = Body::wrap(std::move(f)),
                                        forward = std::move(forward),
                                        backward = std::move(backward)](const auto&... x) {
    using Both = detail::Rebuilt<decltype(forward(x...))>;
    const auto like = std::make_shared<Both>();  // A vector among the residuals has a length.
    const auto keep = [forward, like](std::span<const Array> own) {
      const auto both = std::apply(forward, detail::as_std_array<Body::inputs>(own));
      detail::Arrays arrays = detail::arrays_of(both);
      *like = detail::rebuilt(both, detail::Arrays(arrays.size()));
      return arrays;
    };
    const auto pull = [backward, like](std::span<const Array> kept, std::span<const Array> dy) {
      return detail::leaves_of(backward(detail::rebuilt(std::get<1>(*like), kept),
                                        detail::rebuilt(std::get<0>(*like), dy)));
    };
    return Body::bundle(detail::with_vjp("custom_vjp", body, keep, pull, detail::Arrays{x...}));
  });
}

}  // namespace corewise
