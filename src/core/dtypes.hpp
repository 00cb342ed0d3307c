#pragma once

#include <array>
#include <complex>
#include <corewise/detail/small_vector.hpp>
#include <corewise/dtype.hpp>
#include <cstdint>
#include <span>

namespace corewise::detail {

using DTypes = SmallVector<DType, 6>;

/// In the order that promotion tries them.
inline constexpr std::array all_dtypes{bool_,   int8,    uint8,     int16,     uint16,
                                       int32,   uint32,  int64,     uint64,    float16,
                                       float32, float64, complex64, complex128};

constexpr bool is_integer(DType dtype) { return kind(dtype) == 'i' || kind(dtype) == 'u'; }
constexpr bool is_complex(DType dtype) { return kind(dtype) == 'c'; }
constexpr bool is_inexact(DType dtype) { return kind(dtype) == 'f' || is_complex(dtype); }

/// The dtype of a complex number's parts; any other dtype itself.
constexpr DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == complex64 ? float32 : float64;
}

/// What loops compute in, and keep running results in.
constexpr DType working_dtype(DType dtype) { return dtype == float16 ? float32 : dtype; }

/// What a letter stands for in a pattern of operands such as "TT->?", in the loop for `dtype`.
inline DType dtype_for(char letter, DType dtype) {
  switch (letter) {
    case 'R': return real_dtype(dtype);
    case 'C': return promote_types(dtype, complex64);
    case '?': return bool_;
    case 'i': return int64;
    case 'j': return int32;
    case 'B': return uint8;
    case 'U': return uint64;
    case 'D': return float64;
    case 'Z': return complex128;
    default: return dtype;  // 'T'
  }
}

/// An operand as promotion sees it. A weak one, a plain number, counts only with its kind.
struct Typed {
  DType dtype = bool_;
  bool weak = false;
};

/// NEP 50.
DType common_dtype(std::span<const Typed> operands);

/// Whether a weak number of dtype `weak` takes on `dtype` without changing kind.
bool adopts(DType weak, DType dtype);

/// Calls `f.template operator()<T>()` with the element type of `dtype`.
template <class F>
decltype(auto) visit(DType dtype, const F& f) {
  switch (dtype) {
    case bool_: return f.template operator()<bool>();
    case int8: return f.template operator()<std::int8_t>();
    case uint8: return f.template operator()<std::uint8_t>();
    case int16: return f.template operator()<std::int16_t>();
    case uint16: return f.template operator()<std::uint16_t>();
    case int32: return f.template operator()<std::int32_t>();
    case uint32: return f.template operator()<std::uint32_t>();
    case int64: return f.template operator()<std::int64_t>();
    case uint64: return f.template operator()<std::uint64_t>();
    case float16: return f.template operator()<Half>();
    case float32: return f.template operator()<float>();
    case float64: return f.template operator()<double>();
    case complex64: return f.template operator()<std::complex<float>>();
    case complex128: return f.template operator()<std::complex<double>>();
  }
  __builtin_unreachable();
}

}  // namespace corewise::detail
