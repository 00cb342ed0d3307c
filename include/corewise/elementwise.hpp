#pragma once

#include <corewise/gufunc.hpp>
#include <cstdint>
#include <optional>

namespace corewise {

// Each is NumPy's ufunc of that name. Integers wrap, and integer division by zero gives 0.

inline const BinaryUfunc add{"add"};
inline const BinaryUfunc subtract{"subtract"};
inline const BinaryUfunc multiply{"multiply"};
inline const BinaryUfunc divide{"divide"};
inline const BinaryUfunc floor_divide{"floor_divide"};
inline const BinaryUfunc remainder{"remainder"};
inline const BinaryUfunc fmod{"fmod"};
inline const BinaryUfunc pow{"pow"};
inline const BinaryUfunc maximum{"maximum"};
inline const BinaryUfunc minimum{"minimum"};
inline const BinaryUfunc fmax{"fmax"};
inline const BinaryUfunc fmin{"fmin"};
inline const BinaryUfunc copysign{"copysign"};
inline const BinaryUfunc nextafter{"nextafter"};
inline const UnaryUfunc positive{"positive"};
inline const UnaryUfunc negative{"negative"};
inline const UnaryUfunc abs{"abs"};
inline const UnaryUfunc square{"square"};
inline const UnaryUfunc sqrt{"sqrt"};
inline const UnaryUfunc conj{"conj"};
inline const UnaryUfunc sign{"sign"};
inline const UnaryUfunc reciprocal{"reciprocal"};
inline const UnaryUfunc ceil{"ceil"};
inline const UnaryUfunc floor{"floor"};
inline const UnaryUfunc trunc{"trunc"};
inline const UnaryUfunc rint{"rint"};
inline const BinaryUfunc heaviside{"heaviside"};
inline const UnaryUfunc deg2rad{"deg2rad"};
inline const UnaryUfunc rad2deg{"rad2deg"};
inline const UnaryUfunc fabs{"fabs"};
inline const BinaryUfunc float_power{"float_power"};
inline const BinaryUfunc gcd{"gcd"};
inline const BinaryUfunc lcm{"lcm"};
inline const BinaryUfunc ldexp{"ldexp"};
inline const UnaryUfunc spacing{"spacing"};

struct DivmodResult {
  Array quotient;
  Array remainder;
};

struct FrexpResult {
  Array mantissa;
  Array exponent;
};

struct ModfResult {
  Array fractional;
  Array integral;
};

inline const Ufunc<DivmodResult, Input, Input> divmod{"divmod"};
inline const Ufunc<FrexpResult, Input> frexp{"frexp"};
inline const Ufunc<ModfResult, Input> modf{"modf"};

// Of real numbers, these are within 4 ULP.

inline const UnaryUfunc exp{"exp"};
inline const UnaryUfunc exp2{"exp2"};
inline const UnaryUfunc expm1{"expm1"};
inline const UnaryUfunc log{"log"};
inline const UnaryUfunc log2{"log2"};
inline const UnaryUfunc log10{"log10"};
inline const UnaryUfunc log1p{"log1p"};
inline const UnaryUfunc cbrt{"cbrt"};
inline const UnaryUfunc sin{"sin"};
inline const UnaryUfunc cos{"cos"};
inline const UnaryUfunc tan{"tan"};
inline const UnaryUfunc asin{"asin"};
inline const UnaryUfunc acos{"acos"};
inline const UnaryUfunc atan{"atan"};
inline const UnaryUfunc sinh{"sinh"};
inline const UnaryUfunc cosh{"cosh"};
inline const UnaryUfunc tanh{"tanh"};
inline const UnaryUfunc asinh{"asinh"};
inline const UnaryUfunc acosh{"acosh"};
inline const UnaryUfunc atanh{"atanh"};
inline const BinaryUfunc atan2{"atan2"};
inline const BinaryUfunc hypot{"hypot"};
inline const BinaryUfunc logaddexp{"logaddexp"};
inline const BinaryUfunc logaddexp2{"logaddexp2"};

inline const BinaryUfunc equal{"equal"};
inline const BinaryUfunc not_equal{"not_equal"};
inline const BinaryUfunc less{"less"};
inline const BinaryUfunc less_equal{"less_equal"};
inline const BinaryUfunc greater{"greater"};
inline const BinaryUfunc greater_equal{"greater_equal"};
inline const UnaryUfunc isnan{"isnan"};
inline const UnaryUfunc isinf{"isinf"};
inline const UnaryUfunc isfinite{"isfinite"};
inline const UnaryUfunc signbit{"signbit"};

inline const BinaryUfunc logical_and{"logical_and"};
inline const BinaryUfunc logical_or{"logical_or"};
inline const BinaryUfunc logical_xor{"logical_xor"};
inline const UnaryUfunc logical_not{"logical_not"};
inline const BinaryUfunc bitwise_and{"bitwise_and"};
inline const BinaryUfunc bitwise_or{"bitwise_or"};
inline const BinaryUfunc bitwise_xor{"bitwise_xor"};
inline const UnaryUfunc bitwise_invert{"bitwise_invert"};
inline const BinaryUfunc bitwise_left_shift{"bitwise_left_shift"};
inline const BinaryUfunc bitwise_right_shift{"bitwise_right_shift"};
inline const UnaryUfunc bitwise_count{"bitwise_count"};

// NumPy's other spellings.

inline const UnaryUfunc absolute{"abs"};
inline const UnaryUfunc conjugate{"conj"};
inline const UnaryUfunc invert{"bitwise_invert"};
inline const UnaryUfunc bitwise_not{"bitwise_invert"};
inline const UnaryUfunc radians{"deg2rad"};
inline const UnaryUfunc degrees{"rad2deg"};
inline const UnaryUfunc arcsin{"asin"};
inline const UnaryUfunc arccos{"acos"};
inline const UnaryUfunc arctan{"atan"};
inline const UnaryUfunc arcsinh{"asinh"};
inline const UnaryUfunc arccosh{"acosh"};
inline const UnaryUfunc arctanh{"atanh"};
inline const BinaryUfunc arctan2{"atan2"};
inline const BinaryUfunc power{"pow"};
inline const BinaryUfunc mod{"remainder"};
inline const BinaryUfunc true_divide{"divide"};
inline const BinaryUfunc left_shift{"bitwise_left_shift"};
inline const BinaryUfunc right_shift{"bitwise_right_shift"};

/// `where(condition, x, y)` takes `x` where the condition holds and `y` elsewhere.
inline const Ufunc<Array, Input, Input, Input> where{"where"};

/// `minimum(maximum(x, low), high)`, without a bound that is `{}`.
COREWISE_API Array clip(const Array& x, const std::optional<Input>& low,
                        const std::optional<Input>& high = {});

/// To so many decimal places, with ties to even. It keeps the dtype.
COREWISE_API Array round(const Array& x, std::int64_t decimals = 0);
inline Array around(const Array& x, std::int64_t decimals = 0) { return round(x, decimals); }

/// Toward zero.
inline Array fix(const Array& x) { return trunc(x); }

COREWISE_API Array isneginf(const Array& x);
COREWISE_API Array isposinf(const Array& x);
/// Whether each imaginary part is zero, or is not.
COREWISE_API Array isreal(const Array& x);
COREWISE_API Array iscomplex(const Array& x);

struct Tolerance {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

/// `|a - b| <= atol + rtol |b|`. An infinity is close only to itself.
COREWISE_API Array isclose(const Input& a, const Input& b, const Tolerance& tolerance = {});
/// With tolerances that may be arrays, or traced.
COREWISE_API Array isclose(const Input& a, const Input& b, const Input& rtol, const Input& atol,
                           bool equal_nan = false);
COREWISE_API bool allclose(const Input& a, const Input& b, const Tolerance& tolerance = {});
/// The same shape and values.
COREWISE_API bool array_equal(const Array& a, const Array& b, bool equal_nan = false);
/// The same values, once they are broadcast.
COREWISE_API bool array_equiv(const Array& a, const Array& b);

/// Views of the parts of a complex array. For a real one: itself, and zeros.
COREWISE_API Array real(const Array& x);
COREWISE_API Array imag(const Array& x);
/// The real parts if all imaginary ones are below `tolerance`, which from 1 on counts in epsilons.
COREWISE_API Array real_if_close(const Array& x, double tolerance = 100);

/// The argument of each complex number, in radians or degrees.
COREWISE_API Array angle(const Array& z, bool deg = false);

}  // namespace corewise
