#pragma once

// Derivatives of functions of flat lists of arrays, and the way there from typed functions.

#include <array>
#include <concepts>
#include <corewise/detail/callables.hpp>
#include <corewise/detail/trees.hpp>
#include <corewise/function.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace corewise::detail {

struct Returned {
  Inputs results;
  Inputs aux = {};  ///< What is only passed along.
};
using DifferentiableBody = std::function<Returned(std::span<const Array>)>;

struct Derived {
  Arrays results;
  Arrays aux;
  Arrays derivatives;
};

struct JacobianKind {
  enum class Mode : std::uint8_t { gradient, forward, reverse };
  std::string name;  ///< For messages.
  Mode mode;
  bool holomorphic = false;
  bool with_results = false;
};

/// The derivatives are those of the first result for each argument, then those of the second.
COREWISE_API Derived jacobians(const JacobianKind& kind, const DifferentiableBody& body,
                               const Inputs& arguments);
COREWISE_API Derived jvp(const DifferentiableBody& body, const Inputs& primals,
                         const Inputs& tangents);
/// It has no derivatives yet. The function gives them, for cotangents of the results.
COREWISE_API std::pair<Derived, FusedCall> vjp(const DifferentiableBody& body,
                                               const Inputs& primals);

/// From two lists of arrays to a third.
using FlatRule = std::function<Inputs(std::span<const Array>, std::span<const Array>)>;

/// Calls the function. `rule` gives the results' tangents from the arguments and theirs.
COREWISE_API Arrays with_jvp(const std::string& name, const TracedBody& function, FlatRule rule,
                             std::span<const Array> arguments);
/// `forward` gives the results and then residuals. `backward` gives the arguments' cotangents from
/// those residuals and the results'.
COREWISE_API Arrays with_vjp(const std::string& name, const TracedBody& function,
                             TracedBody forward, FlatRule backward,
                             std::span<const Array> arguments);

/// `call`, with the parameters of `F` if those are known, so that `gufunc` can count them.
template <class F, class Call>
auto with_parameters_of(Call call) {
  if constexpr (Concrete<F>) {
    return [&]<class Result, class... Parameters>(Prototype<Result, Parameters...>) {
      return [call = std::move(call)](const std::remove_cvref_t<Parameters>&... arguments) {
        return call(arguments...);
      };
    }(PrototypeOf<F>{});
  } else {
    return call;
  }
}

/// Calls a function on trees that are made of traced arrays, and remembers the tree that it
/// returns.
template <bool HasAux, class Function, class Primals>
class FlatCall {
 public:
  FlatCall(const Function& function, const Primals& primals)
      : function_(function), primals_(primals) {}

  DifferentiableBody body() {
    return [this](std::span<const Array> arrays) -> Returned {
      returned_.emplace(function_(rebuilt(primals_, arrays)));
      if constexpr (HasAux) return {leaves_of(result()), leaves_of(aux())};
      return {leaves_of(result())};
    };
  }

  // NOLINTBEGIN(bugprone-unchecked-optional-access): the body has been traced
  const auto& result() const {
    if constexpr (HasAux) {
      return std::get<0>(*returned_);
    } else {
      return *returned_;
    }
  }
  const auto& aux() const { return std::get<1>(*returned_); }
  // NOLINTEND(bugprone-unchecked-optional-access)

 private:
  const Function& function_;
  const Primals& primals_;
  std::optional<std::remove_cvref_t<std::invoke_result_t<const Function&, Rebuilt<Primals>>>>
      returned_;
};

/// Argument `I`, or what stands for it if it is among those `Chosen`.
template <std::size_t I, std::size_t... Chosen>
decltype(auto) argument(const auto& given, const auto& stand_ins) {
  constexpr std::array<std::size_t, sizeof...(Chosen)> chosen{Chosen...};
  constexpr auto place = [&] {
    std::size_t k = 0;
    while (k < chosen.size() && chosen[k] != I) ++k;
    return k;
  }();
  if constexpr (place < chosen.size()) {
    return std::get<place>(stand_ins);
  } else {
    return std::get<I>(given);
  }
}

/// False only for a number of arrays that `F` does not take, by which `gufunc` counts the inputs
/// of a generic function's derivative.
template <class F, class... Arguments>
concept MayTake =
    !(std::same_as<Arguments, const Array&> && ...) || std::is_invocable_v<const F&, Arguments...>;

/// The function that gives the derivatives of `f`: alone or after its value, and with what it
/// passes along as JAX places that.
template <bool WithValue, bool HasAux, std::size_t... Chosen, class F>
auto derivative_of(F f, JacobianKind kind) {
  if constexpr (sizeof...(Chosen) == 0) {
    return derivative_of<WithValue, HasAux, 0>(std::move(f), std::move(kind));
  } else {
    kind.with_results = WithValue;
    return with_parameters_of<F>(
        [f = std::move(f), kind]<class... Arguments>(const Arguments&... arguments)
          requires MayTake<F, const Arguments&...>
        {
          const auto given = std::tie(arguments...);
          const auto primals = std::make_tuple(std::get<Chosen>(given)...);
          const auto of_primals = [&](const auto& stand_ins) {
            return [&]<std::size_t... I>(std::index_sequence<I...>) {
              return f(argument<I, Chosen...>(given, stand_ins)...);
            }(std::index_sequence_for<decltype(arguments)...>{});
          };
          FlatCall<HasAux, decltype(of_primals), decltype(primals)> call(of_primals, primals);
          const Derived found = jacobians(kind, call.body(), leaves_of(primals));
          TreeBuilder<> blocks{NextArray(found.derivatives)};
          const auto of_one_result = [&] {
            if constexpr (sizeof...(Chosen) == 1) {
              return blocks.like(std::get<0>(primals));
            } else {
              return blocks.like(primals);
            }
          };
          auto derivative = TreeBuilder(of_one_result).like(call.result());
          if constexpr (WithValue && HasAux) {
            return std::pair{std::pair{found.results[0], rebuilt(call.aux(), found.aux)},
                             derivative};
          } else if constexpr (WithValue) {
            return std::pair{found.results[0], derivative};
          } else if constexpr (HasAux) {
            return std::pair{derivative, rebuilt(call.aux(), found.aux)};
          } else {
            return derivative;
          }
        });
  }
}

/// Numbers become arrays where the others lie.
COREWISE_API Arrays as_arrays(const Inputs& inputs);

Arrays arrays_of(const Tree auto& tree) { return as_arrays(leaves_of(tree)); }

template <std::size_t N>
std::array<Array, N> as_std_array(std::span<const Array> arrays) {
  return rebuilt(std::array<Array, N>{}, arrays);
}

}  // namespace corewise::detail
