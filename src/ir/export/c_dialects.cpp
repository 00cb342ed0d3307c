#include "ir/export/c_dialects.hpp"

#include <array>
#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/text.hpp"
#include "ir/scalar_c.hpp"

namespace corewise::detail::ir {
namespace {

/// Spellings with patterns that were made at run time. The first that fits counts.
struct SpellingTable {
  void add(const Spelling& like, std::string pattern) {
    spellings.push_back({like.function, like.kinds, patterns.emplace_back(std::move(pattern))});
  }

  std::vector<Spelling> spellings;
  std::deque<std::string> patterns = {};
};

/// C has a name for each precision: `sqrt($0)` becomes `LIBM($A, sqrt)($0)`.
std::string with_precision(const Spelling& spelling) {
  const std::string_view pattern = spelling.pattern;
  if (spelling.kinds != "f" || !std::holds_alternative<UfuncId>(spelling.function))
    return std::string(pattern);
  const std::size_t open = pattern.find('(');
  return text("LIBM($A, ", pattern.substr(0, open), ')', pattern.substr(open));
}

/// A scalar pattern, for each lane in turn.
std::string lane_by_lane(std::string pattern) {
  for (const std::string_view argument : {"$0", "$1", "$2"}) {
    const std::string in_lane = text("LANE(", argument, ')');
    for (std::size_t at = 0; (at = pattern.find(argument, at)) != std::string::npos;
         at += in_lane.size())
      pattern.replace(at, argument.size(), in_lane);
  }
  return text("BY_LANE($T, ", pattern, ')');
}

// clang-format off
constexpr auto in_both_dialects = std::to_array<Spelling>({
    {UfuncId::fma, "f", "FMA($T, $0, $1, $2)"},
    {UfuncId::fnma, "f", "FNMA($T, $0, $1, $2)"},
});
constexpr auto on_whole_vectors = std::to_array<Spelling>({
    {UfuncId::sqrt, "f", "SQRT($T, $0)"},
    {UfuncId::multiply, "iu", "CONVERT($T, CONVERT($U, $0) * CONVERT($U, $1))"},
    {UfuncId::abs, "f", "BITS($T, BITS($U, $0) & ~BITS($U, SPLAT($T, -0.0)))"},
    {UfuncId::copysign, "f", "BITS($T, BITS($U, $0) ^ ((BITS($U, $0) ^ BITS($U, $1)) & BITS($U, SPLAT($T, -0.0))))"},
});
// clang-format on

const SpellingTable& table_for(bool has_vectors) {
  auto* const table = new SpellingTable{{in_both_dialects.begin(), in_both_dialects.end()}};
  std::vector<Spelling>& spellings = table->spellings;
  if (has_vectors) {
    spellings.insert(spellings.end(), on_whole_vectors.begin(), on_whole_vectors.end());
  } else {
    spellings.push_back({Conversion::bitcast, "iufh", "REINTERPRET($A, $T, $0)"});
  }
  for (const Spelling& scalar : scalar_c_spellings())
    table->add(scalar, has_vectors ? lane_by_lane(with_precision(scalar)) : with_precision(scalar));
  return *table;
}

}  // namespace

std::span<const Spelling> c99_spellings() {
  static const SpellingTable& table = table_for(false);
  return table.spellings;
}

std::span<const Spelling> gnu_vector_spellings() {
  static const SpellingTable& table = table_for(true);
  return table.spellings;
}

const std::string_view c99_types = R"(
#ifdef __FAST_MATH__
#error "This code relies on NaN, infinities and exact rounding. Compile it without -ffast-math."
#endif
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wtautological-compare"
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#endif
#ifdef __GNUC__
/* The code is generated: it declares more than it needs, and selects among values it may not use. */
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-local-typedefs"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

typedef int8_t i8; typedef int16_t i16; typedef int32_t i32; typedef int64_t i64;
typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;
typedef u16 f16; typedef float f32; typedef double f64;
#define FUNCTION static inline)";

const std::string_view c99_macros = R"(#undef TABLE
#define TABLE(T) static const T
#define PLACED(array, i) array[i]
#define ALIGNED(workspace) ((char*)(workspace) + (64 - (uintptr_t)(workspace) % 64) % 64)
#define REINTERPRET(A, T, x) (((union { A from; T to; }){x}).to)
#define BITS(T, x) ((T)(sizeof(T) == 8 ? REINTERPRET(u64, T, (u64)(x)) : sizeof(T) == 4 ? \
  REINTERPRET(u32, T, (u32)(x)) : (T)(x)))
#define LIBM(T, name) LIBM_##T(name)
#define LIBM_f32(name) name##f
#define LIBM_f64(name) name
#if defined(FP_FAST_FMA) || defined(__FMA__) || defined(__aarch64__)
#define FMA(T, a, b, c) LIBM(T, fma)(a, b, c)
#else
#define FMA(T, a, b, c) ((a) * (b) + (c))
#endif
#define FNMA(T, a, b, c) FMA(T, -(a), b, c)
)";

const std::string_view c99_halves = R"(FUNCTION f32 half_to_float(f16 x) {
  const int exponent = x >> 10 & 31, fraction = x & 1023;
  const f32 size = exponent == 31 ? (fraction ? NAN : INFINITY)
                   : ldexpf((f32)(exponent ? fraction + 1024 : 2 * fraction), exponent - 25);
  return x >> 15 ? -size : size;
}
FUNCTION f16 float_to_half(f64 x) {
  const int sign = signbit(x) ? 0x8000 : 0;
  int exponent = -13;
  if (!(fabs(x) < 65520)) return (f16)(sign | (x != x ? 0x7e00 : 0x7c00));
  if (fabs(x) >= 0x1p-14) frexp(x, &exponent);
  return (f16)(sign | (((exponent + 13) << 10) + (int)rint(ldexp(fabs(x), 11 - exponent))));
}
)";

const std::string_view has_gnu_vectors =
    "(defined(__clang__) || __GNUC__ >= 9) && (defined(__x86_64__) || defined(__aarch64__)) && \\\n"
    "    (defined(__SSE2__) || defined(__ARM_NEON)) && !defined(COREWISE_NO_VECTORS)";

// Compilers offer fused arithmetic and roots of vectors only in their headers, so those are asm.
const std::string_view gnu_vector_macros = R"c(#if defined(__AVX512F__)
#define LANES (64 / WIDEST)
#elif defined(__AVX2__)
#define LANES (32 / WIDEST)
#else
#define LANES (16 / WIDEST)
#endif
#define IN_LANE(number, x) __extension__({ enum { n = number }; x; })
#define TWO(first, x) IN_LANE(first, x), IN_LANE(first + 1, x)
#define FOUR(first, x) TWO(first, x), TWO(first + 2, x)
#define EIGHT(first, x) FOUR(first, x), FOUR(first + 4, x)
#if LANES == 2
#define EACH_LANE(x) TWO(0, x)
#elif LANES == 4
#define EACH_LANE(x) FOUR(0, x)
#elif LANES == 8
#define EACH_LANE(x) EIGHT(0, x)
#else
#define EACH_LANE(x) EIGHT(0, x), EIGHT(8, x)
#endif

#undef SPLAT
#undef CONVERT
#undef BITS
#undef TEST
#undef ANY
#undef SELECT
#undef GATHER
#undef SCATTER
#undef LANE
#undef FIRST_LANE
#undef TABLE
#undef OPERAND
#undef FMA
#undef FNMA
#define EACH_TYPE(X) X(i8) X(i16) X(i32) X(i64) X(u8) X(u16) X(u32) X(u64) X(f16) X(f32) X(f64)
#define AS_VECTOR(T) typedef T T##_lane; typedef T##_lane T __attribute__((vector_size(LANES * sizeof(T##_lane))));
#define AS_NUMBER(T) typedef T##_lane T;
#define SPLAT(T, c) ((T)((T##_lane)(c) - (T){0}))
#define CONVERT(T, x) __builtin_convertvector(x, T)
#define BITS(T, x) ((T)(x))
#define TEST(x) CONVERT(flag, x)
#define SELECT(T, I, m, a, b) ((T)((CONVERT(I, m) & (I)(a)) | (~CONVERT(I, m) & (I)(b))))
#define GATHER(T, x) ((T){EACH_LANE(x)})
#define SCATTER(x) (EACH_LANE(x))
#define LANE(value) (value)[n]
#define FIRST_LANE(value) (value)[0]
#define BY_LANE(T, x) __extension__({ T lanes_; for (int n = 0; n < LANES; ++n) { \
  EACH_TYPE(AS_NUMBER) lanes_[n] = (T)(x); } lanes_; })
#define TABLE(T) static const T##_lane
#define OPERAND(T, k, i, group) ACCESS##k(T, o##k, i, group)
#define IN_ITEMS(size, place, i, group) place[((group) * LANES + n) * (idx)(size) + (i)]
#define SHARED(T, place, i, group) SPLAT(T, place[i])
#define STATUSES(T, place, i, group) place[group]

#ifdef __aarch64__
#define ANY(m) __extension__({ const flag any_ = m; u64_lane words_[2]; \
  __builtin_memcpy(words_, &any_, 16); (words_[0] | words_[1]) != 0; })
#define SHAPE_f64 ".2d"
#if WIDEST == 8
#define SHAPE_f32 ".2s"
#else
#define SHAPE_f32 ".4s"
#endif
#define FUSED(name, shape, T, a, b, c) __extension__({ T sum_ = c; \
  __asm__(name " %0" shape ", %1" shape ", %2" shape : "+w"(sum_) : "w"(a), "w"(b)); sum_; })
#define FMA(T, a, b, c) FUSED("fmla", SHAPE_##T, T, a, b, c)
#define FNMA(T, a, b, c) FUSED("fmls", SHAPE_##T, T, a, b, c)
#define SQRT(T, x) __extension__({ T root_; __asm__("fsqrt %0" SHAPE_##T ", %1" SHAPE_##T : "=w"(root_) : "w"(x)); root_; })
#else
#if defined(__AVX512F__)
#define ANY(m) __extension__({ unsigned short mask_; __asm__("vptestmd %1, %1, %0" : "=k"(mask_) : "v"(m)); mask_ != 0; })
#elif defined(__AVX__)
#define ANY(m) __extension__({ int mask_; __asm__("vmovmskps %1, %0" : "=r"(mask_) : "x"(m)); mask_ != 0; })
#else
#define ANY(m) __extension__({ int mask_; __asm__("movmskps %1, %0" : "=r"(mask_) : "x"(m)); mask_ != 0; })
#endif
#define SHAPE_f64 "pd"
#define SHAPE_f32 "ps"
#if defined(__AVX2__) && defined(__FMA__)
#define FUSED(name, T, a, b, c) __extension__({ T sum_ = c; \
  __asm__(name " %2, %1, %0" : "+v"(sum_) : "v"(a), "v"(b)); sum_; })
#define FMA(T, a, b, c) FUSED("vfmadd231" SHAPE_##T, T, a, b, c)
#define FNMA(T, a, b, c) FUSED("vfnmadd231" SHAPE_##T, T, a, b, c)
#else
#define FMA(T, a, b, c) ((a) * (b) + (c))
#define FNMA(T, a, b, c) ((c) - (a) * (b))
#endif
#ifdef __AVX__
#define SQRT_NAME "vsqrt"
#else
#define SQRT_NAME "sqrt"
#endif
#define SQRT(T, x) SQRT_##T(x)
#define ROOT(name, T, x) __extension__({ T root_; __asm__(name " %1, %0" : "=v"(root_) : "v"(x)); root_; })
#define SQRT_f64(x) ROOT(SQRT_NAME "pd", f64, x)
#if LANES == 2
#define SQRT_f32(x) BY_LANE(f32, sqrtf(LANE(x)))
#else
#define SQRT_f32(x) ROOT(SQRT_NAME "ps", f32, x)
#endif
#endif
)c";

}  // namespace corewise::detail::ir
