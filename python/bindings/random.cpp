#include <cstdint>
#include <functional>
#include <optional>

#include "binder.hpp"

namespace corewise::python {
namespace {

using random::Generator;

/// A method as a function of its generator.
template <auto Method>
constexpr auto as_function = []<class... Parameters>(Array (Generator::*)(Parameters...)) {
  return +[](Generator* rng, Parameters... given) { return (rng->*Method)(given...); };
}(Method);

}  // namespace

// clang-format off
void bind_random(nb::module_& module) {
  nb::class_<Generator>(module, "Generator")
      .def_prop_ro("device", &Generator::device)
      .def_prop_ro("seed", &Generator::seed)
      .def_prop_ro("position", &Generator::position)
      .def_prop_ro("spawned", &Generator::spawned)
      .def("restore", [](Generator& self, std::uint64_t seed, std::uint64_t position) { self = Generator(self.device(), seed, position); })
      .def("spawn", [](Generator& self, std::int64_t count) {
        nb::list children;
        for (const Generator& child : self.spawn(count)) children.append(child);
        return children;
      });
  module.def("with_key_source", [](const nb::callable& source, const nb::callable& calls) {
    const auto first_key = [&](const std::function<std::uint64_t()>& take) {
      return from<std::uint64_t>(call_python(source, nb::make_tuple(nb::cpp_function([take] { return take(); }))));
    };
    nb::object result;
    detail::with_key_source(first_key, [&] { result = call_python(calls, nb::tuple()); });
    return result;
  });
  const Binder def(module, Binder::Results::values);
  def("generator", +[](Device device, std::uint64_t seed, std::uint64_t position) { return Generator(device, seed, position); });
  def("unseeded_generator", +[](Device device) { return random::default_rng(device); });

  nb::module_ draws = module.def_submodule("draws");
  const Binder draw(draws, Binder::Results::values);
  draw("choice", +[](Generator* rng, const Input& population, const Dims& size, bool replace, const OptionalArray& p, Integer axis) { return rng->choice(population, size, {replace, p, axis}); });
  draw("beta", as_function<&Generator::beta>);
  draw("binomial", as_function<&Generator::binomial>);
  draw("chisquare", as_function<&Generator::chisquare>);
  draw("dirichlet", as_function<&Generator::dirichlet>);
  draw("exponential", as_function<&Generator::exponential>);
  draw("f", as_function<&Generator::f>);
  draw("gamma", as_function<&Generator::gamma>);
  draw("geometric", as_function<&Generator::geometric>);
  draw("gumbel", as_function<&Generator::gumbel>);
  draw("hypergeometric", as_function<&Generator::hypergeometric>);
  draw("integers", as_function<&Generator::integers>);
  draw("laplace", as_function<&Generator::laplace>);
  draw("logistic", as_function<&Generator::logistic>);
  draw("lognormal", as_function<&Generator::lognormal>);
  draw("logseries", as_function<&Generator::logseries>);
  draw("multinomial", as_function<&Generator::multinomial>);
  draw("multivariate_hypergeometric", as_function<&Generator::multivariate_hypergeometric>);
  draw("multivariate_normal", as_function<&Generator::multivariate_normal>);
  draw("negative_binomial", as_function<&Generator::negative_binomial>);
  draw("noncentral_chisquare", as_function<&Generator::noncentral_chisquare>);
  draw("noncentral_f", as_function<&Generator::noncentral_f>);
  draw("normal", as_function<&Generator::normal>);
  draw("pareto", as_function<&Generator::pareto>);
  draw("permutation", as_function<&Generator::permutation>);
  draw("permuted", as_function<&Generator::permuted>);
  draw("poisson", as_function<&Generator::poisson>);
  draw("power", as_function<&Generator::power>);
  draw("random", as_function<&Generator::random>);
  draw("rayleigh", as_function<&Generator::rayleigh>);
  draw("standard_cauchy", as_function<&Generator::standard_cauchy>);
  draw("standard_exponential", as_function<&Generator::standard_exponential>);
  draw("standard_gamma", as_function<&Generator::standard_gamma>);
  draw("standard_normal", as_function<&Generator::standard_normal>);
  draw("standard_t", as_function<&Generator::standard_t>);
  draw("triangular", as_function<&Generator::triangular>);
  draw("uniform", as_function<&Generator::uniform>);
  draw("vonmises", as_function<&Generator::vonmises>);
  draw("wald", as_function<&Generator::wald>);
  draw("weibull", as_function<&Generator::weibull>);
  draw("zipf", as_function<&Generator::zipf>);
}

}  // namespace corewise::python
