#include "ir/export/c_names.hpp"

#include <corewise/errors.hpp>
#include <cstddef>
#include <string>
#include <string_view>

#include "core/text.hpp"

namespace corewise::detail::ir {
namespace {

/// The header is for C++ too.
constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class "
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit "
    " continue decltype default delete do double dynamic_cast else enum explicit export extern "
    " false float for friend goto if inline int long mutable namespace new noexcept not not_eq "
    " nullptr operator or or_eq private protected public register reinterpret_cast requires "
    " restrict return short signed sizeof static static_assert static_cast struct switch "
    " template this thread_local throw true try typedef typeid typename typeof typeof_unqual "
    " union unsigned using virtual void volatile while xor xor_eq ";

/// Each also comes with an f or an l.
constexpr std::string_view in_libm =
    " acos acosh asin asinh atan atan2 atanh cabs cbrt ceil conj copysign cos cosh drem erf "
    " erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot "
    " ilogb isinf isnan j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint "
    " lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint round scalb "
    " scalbln scalbn significand sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn ";

/// The C library's commonest, those of its headers that would be hidden, and the source's own.
constexpr std::string_view taken =
    " abort abs assert calloc close complex div errno exit fpclassify free index isfinite "
    " isnormal labs linux main malloc math memcmp memcpy memmove memset offsetof open printf "
    " puts rand random read realloc select signal signbit signgam std stddef stdint stdio "
    " stdlib string strlen time unix write HUGE_VAL INFINITY NAN NULL f16 f32 f64 flag i16 i32 "
    " i64 i8 idx u16 u32 u64 u8 float_to_half half_to_float whole_power ";

bool lists(std::string_view words, std::string_view name) {
  return words.find(text(' ', name, ' ')) != std::string_view::npos;
}

}  // namespace

void check_c_name(std::string_view function, std::string_view name) {
  constexpr std::size_t longest = 200;  // Its files need names too.
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (name.empty() || name.size() > longest || letters.find(name[0]) == std::string_view::npos ||
      name.find_first_not_of(text(letters, "0123456789_")) != std::string_view::npos) {
    fail<ValueError>(function, "the name must be a C identifier of at most ", longest,
                     " letters, digits and underscores that starts with a letter, got \"",
                     name.substr(0, longest), '"');
  }
  const bool has_suffix = name.size() > 1 && (name.ends_with('f') || name.ends_with('l'));
  if (lists(keywords, name) || lists(taken, name) || lists(in_libm, name) ||
      (has_suffix && lists(in_libm, name.substr(0, name.size() - 1))) || name.ends_with("_t") ||
      name.starts_with("corewise_")) {
    fail<ValueError>(function, "the name must be an identifier that C and C++ leave free, got \"",
                     name, '"');
  }
}

}  // namespace corewise::detail::ir
