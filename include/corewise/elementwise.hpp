#pragma once

#include <corewise/gufunc.hpp>

namespace corewise {

// Each is NumPy's ufunc of that name. Integers wrap, and integer division by zero gives 0.

inline const BinaryUfunc add{"add"};
inline const BinaryUfunc subtract{"subtract"};
inline const BinaryUfunc multiply{"multiply"};
inline const BinaryUfunc divide{"divide"};
inline const BinaryUfunc floor_divide{"floor_divide"};
inline const BinaryUfunc remainder{"remainder"};
inline const BinaryUfunc maximum{"maximum"};
inline const BinaryUfunc minimum{"minimum"};
inline const UnaryUfunc negative{"negative"};
inline const UnaryUfunc abs{"abs"};
inline const UnaryUfunc square{"square"};
inline const UnaryUfunc sqrt{"sqrt"};
inline const UnaryUfunc conj{"conj"};

inline const BinaryUfunc equal{"equal"};
inline const BinaryUfunc not_equal{"not_equal"};
inline const BinaryUfunc less{"less"};
inline const BinaryUfunc less_equal{"less_equal"};
inline const BinaryUfunc greater{"greater"};
inline const BinaryUfunc greater_equal{"greater_equal"};
inline const UnaryUfunc isnan{"isnan"};
inline const UnaryUfunc isinf{"isinf"};
inline const UnaryUfunc isfinite{"isfinite"};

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

/// `where(condition, x, y)` takes `x` where the condition holds and `y` elsewhere.
inline const Ufunc<Array, Input, Input, Input> where{"where"};

/// `minimum(maximum(x, low), high)`.
COREWISE_API Array clip(const Array& x, const Input& low, const Input& high);

/// Views of the parts of a complex array. For a real one: itself, and zeros.
COREWISE_API Array real(const Array& x);
COREWISE_API Array imag(const Array& x);

}  // namespace corewise
