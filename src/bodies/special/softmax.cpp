// Sums of exponentials. Each is a gufunc whose core is the axes that it sums over.

#include <algorithm>
#include <corewise/special.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "bodies/bodies.hpp"
#include "core/memo.hpp"

namespace corewise {
namespace detail::bodies {
namespace {

/// What to take from all of x so that none overflows. The results do not depend on it.
Array shift_for(const Array& x) {
  const Array largest = max(stop_gradient(real(x)), {.initial = -inf});
  return where(isfinite(largest), largest, 0);
}

/// The largest term is exactly 1, and leaving it out of the sum keeps the digits of the others.
Array log_of_sum(const Array& shifted) {
  if (is_complex(shifted.dtype())) return log(sum(exp(shifted)));
  const Array ones = (shifted == 0).astype(shifted.dtype());
  return log1p(sum(exp(shifted) - ones) + (sum(ones) - 1));
}

Arrays log_sum_exp(Span x) {
  const Array shift = shift_for(x[0]);
  return {log_of_sum(x[0] - shift) + shift};
}

/// The sum with weights, without its factor exp(shift), and the shift.
std::pair<Array, Array> weighted_sum(const Array& x, const Array& weights) {
  const Array shift = shift_for(where(weights == 0, -inf, x));
  // A term of weight zero must not be infinite, but should keep its derivative for the weight.
  const Array is_harmless = (weights != 0) | (real(x - shift) < 80);
  return {sum(weights * exp(where(is_harmless, x - shift, 0))), shift};
}

Arrays weighted_log_sum_exp(Span x) {
  const auto [total, shift] = weighted_sum(x[0], x[1]);
  return {log(total) + shift};
}

Arrays signed_log_sum_exp(Span x) {
  const auto [total, shift] = weighted_sum(x[0], x[1]);
  return {log(abs(total)) + shift, sign(total)};
}

Arrays normalized_exponentials(Span x) {
  const Array terms = exp(x[0] - max(stop_gradient(real(x[0])), {.initial = -inf}));
  return {terms / sum(terms)};
}

Arrays log_of_normalized(Span x) {
  const Array shifted = x[0] - shift_for(x[0]);
  return {shifted - log_of_sum(shifted)};
}

struct Summation {
  std::string_view name;
  Arrays (*body)(Span);
  std::string_view pattern;  ///< As for `linalg_loops`.
  bool keeps_core;
};

std::shared_ptr<const Operation> gufunc_for(const Summation& kind, std::size_t rank) {
  using Key = std::tuple<std::string_view, std::string_view, std::size_t>;
  static auto& known = *new Memo<Key, Operation>;  // The destructors of statics may still compute.
  return known.get({kind.name, kind.pattern, rank}, [&] {
    std::vector<std::string> names;
    for (std::size_t axis = 0; axis < rank; ++axis) names.push_back(text('d', axis));
    const std::string core = text('(', join(names), ')');
    const std::size_t inputs = kind.pattern.find('-');
    const std::vector<std::string> outputs(kind.pattern.size() - inputs - 2,
                                           kind.keeps_core ? core : "()");
    Operation operation = *define_traced(text(join(std::vector(inputs, core)), "->", join(outputs)),
                                         kind.body, {.name = std::string(kind.name)});
    operation.loops = linalg_loops(kind.pattern);
    operation.promotion = Promotion::division;
    return std::make_shared<const Operation>(std::move(operation));
  });
}

/// The inputs have one shape.
Arrays sum_over(const Summation& kind, const Inputs& inputs, const Axes& listed, bool keepdims,
                Options options) {
  check_no_axes(kind.name, options);
  const std::int64_t ndim = inputs[0].array()->ndim();
  Dims axes = ndim == 0 ? Dims{} : selected_axes(kind.name, listed, ndim);
  std::ranges::sort(axes);
  for (std::int64_t& axis : axes) axis -= ndim;
  const std::shared_ptr<const Operation> operation = gufunc_for(kind, axes.size());
  if (!axes.empty()) {
    options.axes.assign(operation->operands(), axes);
    if (!kind.keeps_core) options.axes.resize(inputs.size());
    options.keepdims = keepdims;
  }
  Arrays results(operation->operands() - inputs.size());
  execute(*operation, inputs, options, results);
  return results;
}

Inputs with_weights(const Array& a, const Array& b) {
  const Arrays both = broadcast_arrays({a, b});
  return {both[0], both[1]};
}

}  // namespace
}  // namespace detail::bodies

namespace special {

using namespace detail::bodies;  // NOLINT(google-build-using-namespace)

Array logsumexp(const Array& a, const LogsumexpOptions& form, const Options& options) {
  if (!form.b.defined())
    return sum_over({"logsumexp", log_sum_exp, "T->T", false}, {a}, form.axis, form.keepdims,
                    options)[0];
  return sum_over({"logsumexp", weighted_log_sum_exp, "TT->T", false}, with_weights(a, form.b),
                  form.axis, form.keepdims, options)[0];
}

SignedLogarithm logsumexp(const Array& a, const LogsumexpOptions& form, ReturnSign /*unused*/,
                          const Options& options) {
  const Array b = form.b.defined() ? form.b : backend(a.device()).ones({}, a.dtype());
  const detail::Arrays both = sum_over({"logsumexp", signed_log_sum_exp, "TT->RT", false},
                                       with_weights(a, b), form.axis, form.keepdims, options);
  return {both[0], both[1]};
}

Array softmax(const Array& x, const Axes& axis, const Options& options) {
  return sum_over({"softmax", normalized_exponentials, "T->T", true}, {x}, axis, false, options)[0];
}

Array log_softmax(const Array& x, const Axes& axis, const Options& options) {
  return sum_over({"log_softmax", log_of_normalized, "T->T", true}, {x}, axis, false, options)[0];
}

}  // namespace special
}  // namespace corewise
