// Elementwise functions that are composed from ufuncs.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "api/compose.hpp"
#include "core/array_state.hpp"
#include "operation/mistakes.hpp"
#include "operation/promotion.hpp"
#include "operation/recorder.hpp"

namespace corewise {
namespace {

using detail::fail;

Array complex_part(const Array& x, std::int64_t which) {
  detail::ArrayState part = x.state();
  part.dtype = detail::real_dtype(part.dtype);
  if (x.size() != 0) part.offset += which * itemsize(part.dtype);
  return detail::make_array(std::move(part));
}

/// An integer bound may lie past all that `x` can hold, on the side where it then clips nothing.
std::optional<Input> effective_bound(const std::optional<Input>& bound, const Array& x,
                                     bool is_upper) {
  if (!bound) return bound;
  const detail::Typed kind = detail::typed(*bound);
  if (!kind.weak || !detail::is_integer(kind.dtype) || !detail::is_integer(x.dtype())) return bound;
  if (bound->array() != nullptr) {
    detail::Recorder* const recorder = detail::Recorder::current();
    return recorder != nullptr ? recorder->limited(*bound->array(), x.dtype(), is_upper) : bound;
  }
  const Scalar& number = bound->scalar();
  return !number.fits(x.dtype()) && (number.as<double>() > 0) == is_upper ? std::nullopt : bound;
}

/// To a multiple of 10^digits, without passing through floats.
Array round_integers(const Array& x, std::int64_t digits) {
  if (digits > 18) return zeros_like(x);
  const auto unit = static_cast<std::int64_t>(std::pow(10.0, static_cast<double>(digits)));
  const Array wide = x.astype(x.dtype() == uint64 ? uint64 : int64);
  const Array units = floor_divide(wide, unit);
  const Array up = (2 * (wide % unit)) + (units & 1) > unit;
  return ((units + up) * unit).astype(x.dtype());
}

Array equals_infinity(std::string_view function, const Array& x, double infinity) {
  if (detail::is_complex(x.dtype()))
    fail<TypeError>(function, "a complex number has no sign, got ", x.dtype());
  return detail::is_inexact(x.dtype()) ? x == infinity : zeros_like(x, bool_);
}

}  // namespace

DType result_type(std::span<const Input> inputs) {
  if (inputs.empty()) fail<ValueError>("result_type", "needs at least one input");
  detail::SmallVector<detail::Typed, 4> operands;
  for (const Input& input : inputs) operands.push_back(detail::typed(input));
  return detail::common_dtype(operands);
}

Array clip(const Array& x, const std::optional<Input>& low, const std::optional<Input>& high) {
  const std::optional<Input> least = effective_bound(low, x, false);
  const std::optional<Input> most = effective_bound(high, x, true);
  if (!least) return most ? minimum(x, *most) : x.copy(Order::K);
  Array raised = maximum(x, *least);
  if (!most) return raised;
  const bool reusable = most->array() == nullptr && result_type({raised, *most}) == raised.dtype();
  return minimum(raised, *most, {.out = reusable ? raised : Array{}});
}

Array round(const Array& x, std::int64_t decimals) {
  decimals = std::clamp<std::int64_t>(decimals, -400, 400);
  if (!detail::is_inexact(x.dtype())) {
    return decimals >= 0 ? x.copy(Order::K) : round_integers(x, -decimals);
  }
  if (decimals == 0) return rint(x);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  const Array result = empty_like(x);
  for (std::int64_t part = 0; part < (detail::is_complex(x.dtype()) ? 2 : 1); ++part) {
    const Options into{.out = complex_part(result, part)};
    const Array scaled = (decimals > 0 ? multiply : divide)(complex_part(x, part), scale, into);
    (decimals > 0 ? divide : multiply)(rint(scaled, into), scale, into);
  }
  return result;
}

Array isclose(const Input& a, const Input& b, const Tolerance& tolerance) {
  return isclose(a, b, tolerance.rtol, tolerance.atol, tolerance.equal_nan);
}

Array isclose(const Input& a, const Input& b, const Input& rtol, const Input& atol,
              bool equal_nan) {
  const Array y = detail::as_array(b, detail::device_of(a, b),
                                   b.array() ? result_type({b, 1.0}) : result_type({a, b, 1.0}));
  const Array near = abs(subtract(a, y)) <= add(atol, multiply(rtol, abs(y)));
  const Array close = (near & isfinite(y)) | equal(a, y);
  return equal_nan ? close | (isnan(detail::as_array(a, y.device())) & isnan(y)) : close;
}

bool allclose(const Input& a, const Input& b, const Tolerance& tolerance) {
  const Array are_close = all(isclose(a, b, tolerance));
  return detail::with_values(are_close, "allclose", "allclose").item<bool>();
}

bool array_equal(const Array& a, const Array& b, bool equal_nan) {
  if (a.shape() != b.shape()) return false;
  const Array are_equal = all(equal_nan ? (a == b) | (isnan(a) & isnan(b)) : a == b);
  return detail::with_values(are_equal, "array_equal", "array_equal").item<bool>();
}

Array real(const Array& x) { return complex_part(x, 0); }
Array imag(const Array& x) {
  return detail::is_complex(x.dtype()) ? complex_part(x, 1) : zeros_like(x);
}

Array angle(const Array& z, bool deg) {
  const Array result = atan2(detail::is_complex(z.dtype()) ? Input(imag(z)) : 0, real(z));
  return deg ? rad2deg(result) : result;
}

bool detail::is_upper(linalg::EighTriangle triangle) {
  if (triangle.UPLO == 'U' || triangle.UPLO == 'u') return true;
  if (triangle.UPLO == 'L' || triangle.UPLO == 'l') return false;
  fail<ValueError>("eigh", "UPLO must be 'L' or 'U', got '", triangle.UPLO, "'");
}

bool array_equiv(const Array& a, const Array& b) {
  const std::optional<Dims> shape = detail::try_broadcast(a.shape(), b.shape());
  return shape && array_equal(broadcast_to(a, *shape), broadcast_to(b, *shape));
}

Array isneginf(const Array& x) { return equals_infinity("isneginf", x, -inf); }
Array isposinf(const Array& x) { return equals_infinity("isposinf", x, inf); }

Array isreal(const Array& x) {
  return detail::is_complex(x.dtype()) ? imag(x) == 0 : ones_like(x, bool_);
}

Array iscomplex(const Array& x) {
  return detail::is_complex(x.dtype()) ? imag(x) != 0 : zeros_like(x, bool_);
}

Array real_if_close(const Array& x, double tolerance) {
  if (!detail::is_complex(x.dtype())) return x;
  const Array is_close = all(abs(imag(x)) < tolerance * (tolerance > 1 ? finfo(x.dtype()).eps : 1));
  return detail::with_values(is_close, "real_if_close", "allclose") ? real(x) : x;
}

}  // namespace corewise
