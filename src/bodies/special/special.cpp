// The logistic and Bessel functions, and what all special functions share.

#include "bodies/special/special.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "transform/rules/rules.hpp"

namespace corewise::detail::bodies {
namespace {

using transform::absorbed, transform::chained, transform::plus;

Operation with_slopes(std::string_view name, std::string_view summary, std::size_t inputs,
                      TracedBody body,
                      const std::function<Arrays(Span x, const Array& y)>& slopes) {
  const auto push = [slopes](Span x, Span y, Span dx) {
    Array dy;
    for (std::size_t i = 0; const Array& slope : slopes(x, y[0])) {
      if (const Array& t = dx[i++]; t.defined()) dy = plus(dy, chained(t, slope));
    }
    return Arrays{dy};
  };
  const auto pull = [slopes](Span y, Span x, Span dy) {
    Arrays dx = slopes(x, y[0]);
    for (Array& slope : dx) slope = chained(dy[0], slope);
    return dx;
  };
  Operation operation = *define_traced(inputs == 1 ? "()->()" : "(),()->()", std::move(body),
                                       {.name = std::string(name)});
  operation.summary = summary;
  operation.module = "special";
  operation.loops = {DTypes::filled(inputs + 1, float32), DTypes::filled(inputs + 1, float64)};
  operation.promotion = Promotion::division;
  operation.derivative = std::make_shared<const CustomRule>(
      CustomRule{.push = push, .pull = pull, .arguments = inputs});
  return operation;
}

Array logistic(const Array& x) {
  const Array small = exp(-abs(x));
  return where(x < 0, small, 1) / (1 + small);
}

Array logistic_slope(const Array& x, const Array& y) { return y * special::expit(-x); }

/// Near 1/2 the odds are near 1, and their excess over that keeps more digits.
Array log_odds(const Array& p) {
  return where(p < 0.25, log(p / (1 - p)), log1p(((2 * p) - 1) / (1 - p)));
}

Array log_odds_slope(const Array& p, const Array& /*y*/) { return 1 / (p * (1 - p)); }

Array times_logarithm(const Array& x, const Array& y) {
  return where((x == 0) & ~isnan(y), 0, x * log(y));
}

Arrays times_logarithm_slopes(const Array& x, const Array& y) {
  return {log(y), absorbed(x, 1 / y)};
}

/// exp(-|x|) times a series, or past 8 a polynomial in 1/x over √x.
template <int Order>
Array scaled_bessel(const Array& x) {
  const Array size = abs(x);
  const Array u = square(size / 8);
  const Array series =
      1 + (u * polynomial(Order == 0 ? fits::i0_near_zero : fits::i1_near_zero, u));
  const Array near = (Order == 0 ? series : series * (size / 2)) * exp(-minimum(size, 8));
  const Array far =
      polynomial(Order == 0 ? fits::i0_tail : fits::i1_tail, (16 / size) - 1) / sqrt(size);
  return Order == 0 ? where(size < 8, near, far) : copysign(where(size < 8, near, far), x);
}

Array i0e_slope(const Array& x, const Array& y) { return special::i1e(x) - (sign(x) * y); }

Array i1e_slope(const Array& x, const Array& y) {
  const Array is_tiny = abs(x) < finfo(x.dtype()).eps;
  return where(is_tiny, 0.5 - abs(x),
               special::i0e(x) - (y * (sign(x) + (1 / where(is_tiny, 1, x)))));
}

}  // namespace

Array polynomial(const fits::Fit& fit, const Array& u) {
  const std::span terms(u.dtype() == float32 ? fit.for_float32 : fit.for_float64);
  const auto multiply_add = [](const Input& a, const Input& b, const Input& c) {
    return execute(builtin(UfuncId::fma), {a, b, c});
  };
  // Odd and even terms apart, which halves the wait. The constant is added last, for its accuracy.
  const Array u2 = square(u);
  const auto every_other = [&](std::size_t first) {
    std::size_t i = terms.size() - 1 - ((terms.size() - 1 - first) % 2);
    Input sum = terms[i];
    for (; i > first; i -= 2) sum = multiply_add(sum, u2, terms[i - 2]);
    return sum;
  };
  return multiply_add(multiply_add(every_other(2), u, every_other(1)), u, terms[0]);
}

Operation special_function(std::string_view name, std::string_view summary,
                           Array (*value)(const Array&),
                           Array (*slope)(const Array&, const Array&)) {
  return with_slopes(
      name, summary, 1, [value](Span x) { return Arrays{value(x[0])}; },
      [slope](Span x, const Array& y) { return Arrays{slope(x[0], y)}; });
}

Operation special_function(std::string_view name, std::string_view summary,
                           Array (*value)(const Array&, const Array&),
                           Arrays (*slopes)(const Array&, const Array&)) {
  return with_slopes(
      name, summary, 2, [value](Span x) { return Arrays{value(x[0], x[1])}; },
      [slopes](Span x, const Array& /*y*/) { return slopes(x[0], x[1]); });
}

std::vector<Operation> special_rows() {
  std::vector<Operation> rows{
      special_function("expit", "The logistic function, 1 / (1 + exp(-x)).", logistic,
                       logistic_slope),
      special_function("logit", "The inverse of expit, log(x / (1 - x)).", log_odds,
                       log_odds_slope),
      special_function("i0e", "exp(-|x|) times the modified Bessel function of order 0.",
                       scaled_bessel<0>, i0e_slope),
      special_function("i1e", "exp(-|x|) times the modified Bessel function of order 1.",
                       scaled_bessel<1>, i1e_slope),
      special_function("xlogy", "x log(y), and 0 where x is 0.", times_logarithm,
                       times_logarithm_slopes),
  };
  for (const DType dtype : {complex64, complex128})
    rows.back().loops.push_back(DTypes::filled(3, dtype));
  for (const auto more : {error_function_rows, gamma_rows})
    std::ranges::move(more(), std::back_inserter(rows));
  return rows;
}

}  // namespace corewise::detail::bodies
