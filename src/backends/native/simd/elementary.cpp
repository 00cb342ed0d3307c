// The elementary functions in vectors. Each has a domain where its vector form is accurate, and
// lanes outside it go to the C library one by one. No result depends on another lane.

#include "algorithm/elementary.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>

#include "backends/native/simd/exponential.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

using xsimd::abs;

template <class V>
using LaneLimits = std::numeric_limits<typename V::value_type>;

template <class V>
auto is_positive_normal(V x) {
  return (x >= V(LaneLimits<V>::min())) & (x <= V(LaneLimits<V>::max()));
}

template <class V>
auto within(V x, double for_float, double for_double) {
  return abs(x) < V(sizeof(typename V::value_type) == 4 ? for_float : for_double);
}

/// Neither zero nor near the ends of the range.
template <class V>
auto is_moderate(V x) {
  return within(x, 1e30, 1e290) & ~within(x, 1e-30, 1e-290);
}

/// xsimd's own picks its method by looking at all the lanes.
template <class V>
V inverse_sinh(V x) {
  const V square = x * x;
  const V excess = quotient(square, V(1) + square_root(V(1) + square));
  return xsimd::copysign(log_one_plus(abs(x) + excess), x);
}

// From e^|x| - 1, which keeps its digits near zero.

template <class T, class V = Batch<T>>
V hyperbolic_sin(Batch<T> x) {
  const V t = Exponential<T>::of(abs(x)).minus_one();
  return xsimd::copysign((t + quotient(t, t + V(1))) * V(0.5), x);
}

template <class T, class V = Batch<T>>
V hyperbolic_tan(Batch<T> x) {
  const V t = Exponential<T>::of(xsimd::min(abs(x + x), V(40))).minus_one();
  return xsimd::copysign(quotient(t, t + V(2)), x);
}

template <class T, class V = Batch<T>>
V hyperbolic_cos(Batch<T> x) {
  const V power = Exponential<T>::of(abs(x)).value();
  return multiply_add(power, V(0.5), quotient(V(0.5), power));
}

/// NaN sends a lane to the C library.
template <class V>
V only_where(const auto& domain, V value) {
  return xsimd::select(domain, value, V(LaneLimits<V>::quiet_NaN()));
}

#define COREWISE_IN_VECTORS(Formula, domain, value) \
  template <class T, class V = Batch<T>>            \
  V in_vectors(algorithm::Formula, V x) {           \
    return only_where(domain, value);               \
  }

/// Far below zero it gives 0 again; only the subnormal results in between are left out.
template <class T, class V = Batch<T>>
V in_vectors(algorithm::Exp /*formula*/, V x) {
  return xsimd::select(x < V(sizeof(T) == 4 ? -104 : -746), V(0),
                       only_where(within(x, 86, 707), Exponential<T>::of(x).value()));
}

COREWISE_IN_VECTORS(Exp2, within(x, 125, 1021), Exponential<T>::binary(x).value())
COREWISE_IN_VECTORS(Expm1, within(x, 86, 707),
                    xsimd::copysign(Exponential<T>::of(x).minus_one(), x))
COREWISE_IN_VECTORS(Log, is_positive_normal(x), Logarithm(x).natural())
COREWISE_IN_VECTORS(Log2, is_positive_normal(x), Logarithm(x).binary())
COREWISE_IN_VECTORS(Log10, is_positive_normal(x), Logarithm(x).decimal())
COREWISE_IN_VECTORS(Log1p, is_moderate(x + V(1)) & (x > V(-1)), xsimd::copysign(log_one_plus(x), x))
COREWISE_IN_VECTORS(Cbrt, is_moderate(x), cube_root(x))
COREWISE_IN_VECTORS(Sin, abs(x) < V(Angle<T>::limit), Angle(x).sin())
COREWISE_IN_VECTORS(Cos, abs(x) < V(Angle<T>::limit), Angle(x).cos())
COREWISE_IN_VECTORS(Tan, abs(x) < V(Angle<T>::limit), Angle(x).tan())
COREWISE_IN_VECTORS(Asin, abs(x) <= V(1), xsimd::asin(x))
COREWISE_IN_VECTORS(Acos, abs(x) <= V(1), xsimd::acos(x))
COREWISE_IN_VECTORS(Atan, within(x, 1e30, 1e300), xsimd::atan(x))
COREWISE_IN_VECTORS(Sinh, within(x, 86, 707), hyperbolic_sin(x))
COREWISE_IN_VECTORS(Cosh, within(x, 86, 707), hyperbolic_cos(x))
COREWISE_IN_VECTORS(Tanh, x == x, hyperbolic_tan(x))
COREWISE_IN_VECTORS(Asinh, within(x, 1e18, 1e150), inverse_sinh(x))
COREWISE_IN_VECTORS(Acosh, (x >= V(1)) & within(x, 1e18, 1e150), xsimd::acosh(x))
COREWISE_IN_VECTORS(Atanh, abs(x) < V(1), xsimd::atanh(x))

#undef COREWISE_IN_VECTORS

template <class T, class V = Batch<T>>
V in_vectors(algorithm::Atan2 /*formula*/, V y, V x) {
  const V ratio = quotient(y, x);
  const V turn = xsimd::copysign(xsimd::select(x < V(0), V(std::numbers::pi_v<T>), V(0)), y);
  return only_where(within(ratio, 1e30, 1e300), turn + xsimd::atan(ratio));
}

template <class T, class V = Batch<T>>
  requires(has_fma)
V in_vectors(algorithm::Pow /*formula*/, V x, V y) {
  // Squares, inverses and roots are common, and should be correctly rounded.
  const auto is_square = y == V(2);
  if (xsimd::all(is_square)) return x * x;
  const auto is_inverse = y == V(-1);
  if (xsimd::all(is_inverse)) return quotient(V(1), x);
  const auto is_root = y == V(0.5);
  // Adding zero turns -0 into 0.
  const auto root = [&] { return square_root(x + V(0)); };
  if (xsimd::all(is_root)) return root();

  const V shifted = y + V(rounder<T>);
  const auto is_whole = (shifted - V(rounder<T>) == y) & (abs(y) < V(rounder<T> / 4));
  const auto odd_and_negative =
      (std::bit_cast<BitsOf<T>>(shifted) << ((8 * sizeof(T)) - 1)) & std::bit_cast<BitsOf<T>>(x);
  V result = flip_sign(positive_power(abs(x), y), odd_and_negative);
  result = only_where(is_moderate(x) & ((x > V(0)) | is_whole), result);
  if (xsimd::any(is_root)) result = xsimd::select(is_root, root(), result);
  if (xsimd::any(is_inverse)) result = xsimd::select(is_inverse, quotient(V(1), x), result);
  return xsimd::select(is_square, x * x, result);
}

/// In 128-bit vectors floats go through doubles, since they would lack fused arithmetic (SSE2) or
/// get estimated quotients from xsimd 8 (NEON).
template <class T>
using Working = std::conditional_t<vector_bytes == 16, double, T>;

template <class Formula, class T, std::size_t... I>
class ElementaryLoop {
 public:
  static void run(const Run& run) {
    const Inputs in{reinterpret_cast<const T*>(run.operands[I].data)...};
    T* out = reinterpret_cast<T*>(run.operands[sizeof...(I)].data);
    const std::int64_t rest = run.count % width;
    const std::int64_t whole = run.count - rest;
    run_vectors(in, out, whole);
    if (rest == 0) return;
    std::array<std::array<T, width>, sizeof...(I)> padded;
    ((padded[I].fill(in[I][whole]), std::copy_n(in[I] + whole, rest, padded[I].data())), ...);
    run_vectors({padded[I].data()...}, padded[0].data(), width);
    std::copy_n(padded[0].data(), rest, out + whole);
  }

 private:
  using W = Working<T>;
  using Inputs = std::array<const T*, sizeof...(I)>;
  static constexpr std::int64_t width = Batch<W>::size;
  using Stored [[gnu::vector_size(width * sizeof(T))]] = T;
  using Widened [[gnu::vector_size(vector_bytes)]] = W;

  static Batch<W> load(const T* from) {
    Stored values;
    std::memcpy(&values, from, sizeof values);
    return std::bit_cast<Batch<W>>(__builtin_convertvector(values, Widened));
  }

  /// A function of NaN alone is NaN, which the C library need not confirm.
  static bool is_all_from_nan(Batch<W> result, const T* first, auto... others) {
    return sizeof...(others) == 0 && !xsimd::any(xsimd::isnan(result) & ~xsimd::isnan(load(first)));
  }

  [[gnu::noinline]] COREWISE_KERNEL static void run_vectors(Inputs in, T* out, std::int64_t count) {
    for (std::int64_t at = 0; at < count; at += width) {
      // The arithmetic is too long for the processor to look ahead to the next lines by itself.
      (__builtin_prefetch(in[I] + at + (1024 / sizeof(T))), ...);
      __builtin_prefetch(out + at + (1024 / sizeof(T)), 1);
      const Batch<W> result = in_vectors<W>(Formula{}, load(in[I] + at)...);
      const Stored values = __builtin_convertvector(std::bit_cast<Widened>(result), Stored);
      if (xsimd::any(xsimd::isnan(result)) && !is_all_from_nan(result, (in[I] + at)...))
          [[unlikely]] {
        mend({(in[I] + at)...}, std::bit_cast<std::array<T, width>>(values), out + at);
      } else {
        std::memcpy(out + at, &values, sizeof values);
      }
    }
  }

  [[gnu::noinline]] static void mend(Inputs in, const std::array<T, width>& values, T* out) {
    for (std::int64_t i = 0; i < width; ++i) {
      out[i] = std::isnan(values[i]) ? Formula::apply(in[I][i]...) : values[i];
    }
  }
};

template <class Formula, class T>
LoopFunction loop_for() {
  using W = Working<T>;
  if constexpr (requires(Batch<W> x) { in_vectors<W>(Formula{}, x); }) {
    return ElementaryLoop<Formula, T, 0>::run;
  } else if constexpr (requires(Batch<W> x) { in_vectors<W>(Formula{}, x, x); }) {
    return ElementaryLoop<Formula, T, 0, 1>::run;
  } else {
    return nullptr;
  }
}

}  // namespace

LoopFunction elementary(UfuncId function, DType dtype) {
  LoopFunction loop = nullptr;
  algorithm::with_elementary(function, [&]<class Formula>(Formula) {
    if (dtype == float32) loop = loop_for<Formula, float>();
    if (dtype == float64) loop = loop_for<Formula, double>();
  });
  return loop;
}

}  // namespace corewise::detail::native::COREWISE_ISA
