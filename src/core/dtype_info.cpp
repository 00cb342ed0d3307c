#include <algorithm>
#include <corewise/dtype_info.hpp>
#include <corewise/errors.hpp>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "core/dtypes.hpp"
#include "core/text.hpp"

namespace corewise {
namespace {

template <class T>
FloatInfo float_info() {
  using Limits = std::numeric_limits<T>;
  return {8 * sizeof(T), Limits::epsilon(),    Limits::max(), Limits::lowest(),
          Limits::min(), Limits::denorm_min(), dtype_of<T>};
}

}  // namespace

FloatInfo finfo(DType dtype) {
  if (!detail::is_inexact(dtype)) {
    detail::fail<ValueError>("finfo", "wants a floating-point dtype, got ", dtype);
  }
  if (dtype == float16) return {16, 0x1p-10, 65504, -65504, 0x1p-14, 0x1p-24, float16};
  return detail::real_dtype(dtype) == float32 ? float_info<float>() : float_info<double>();
}

IntegerInfo iinfo(DType dtype) {
  if (!detail::is_integer(dtype)) {
    detail::fail<ValueError>("iinfo", "wants an integer dtype, got ", dtype);
  }
  const auto bits = static_cast<int>(8 * itemsize(dtype));
  const bool is_signed = kind(dtype) == 'i';
  const std::uint64_t max = ~std::uint64_t{0} >> (64 - bits + (is_signed ? 1 : 0));
  return {bits, max, is_signed ? static_cast<std::int64_t>(~max) : 0, dtype};
}

bool isdtype(DType dtype, std::string_view kind) {
  const std::map<std::string_view, std::string_view> letters{
      {"bool", "b"},      {"signed integer", "i"}, {"unsigned integer", "u"},
      {"integral", "iu"}, {"real floating", "f"},  {"complex floating", "c"},
      {"numeric", "iufc"}};
  if (!letters.contains(kind)) {
    std::vector<std::string_view> kinds;
    for (const auto& entry : letters) kinds.push_back(entry.first);
    detail::fail<ValueError>("isdtype", "wants one of ", detail::join(kinds), ", got \"", kind,
                             '"');
  }
  return std::ranges::count(letters.at(kind), corewise::kind(dtype)) != 0;
}

}  // namespace corewise
