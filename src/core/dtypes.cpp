#include "core/dtypes.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <span>

namespace corewise {
namespace {

bool casts_safely(DType from, DType to) {
  if (from == to || from == bool_) return true;
  if (detail::is_complex(from) && !detail::is_complex(to)) return false;
  const std::int64_t from_size = itemsize(detail::real_dtype(from));
  const std::int64_t to_size = itemsize(detail::real_dtype(to));
  if (detail::is_inexact(from)) return detail::is_inexact(to) && to_size >= from_size;
  // NumPy counts float64 as able to hold any integer.
  if (detail::is_inexact(to)) return to_size > from_size || to_size == 8;
  return to_size > from_size && (kind(to) == 'i' || kind(from) == 'u');
}

std::size_t kind_rank(DType dtype) { return std::string_view("buifc").find(kind(dtype)); }

}  // namespace

std::string_view name(DType dtype) {
  static constexpr std::array names{"bool",    "int8",    "uint8",     "int16",     "uint16",
                                    "int32",   "uint32",  "int64",     "uint64",    "float16",
                                    "float32", "float64", "complex64", "complex128"};
  return names.at(static_cast<std::size_t>(dtype));
}

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << name(dtype); }

bool can_cast(DType from, DType to, Casting casting) {
  switch (casting) {
    case Casting::no:
    case Casting::equiv: return from == to;
    case Casting::safe: return casts_safely(from, to);
    case Casting::same_kind: return kind_rank(from) <= kind_rank(to);
    case Casting::unsafe: break;
  }
  return true;
}

DType promote_types(DType a, DType b) {
  return detail::common_dtype({{{.dtype = a}, {.dtype = b}}});
}

namespace detail {

bool adopts(DType weak, DType dtype) {
  return kind_rank(weak) <= kind_rank(dtype) || (is_integer(weak) && is_integer(dtype));
}

DType common_dtype(std::span<const Typed> operands) {
  // All strong operands at once: pairwise, int8 + uint8 + float16 would depend on their order.
  DType common = *std::ranges::find_if(all_dtypes, [&](DType candidate) {
    return std::ranges::all_of(operands, [&](const Typed& operand) {
      return operand.weak || casts_safely(operand.dtype, candidate);
    });
  });
  const bool all_weak = std::ranges::all_of(operands, &Typed::weak);
  for (const Typed& operand : operands) {
    if (all_weak && operand.dtype == uint64 && common == int64) common = uint64;
    if (!operand.weak || adopts(operand.dtype, common)) continue;
    if (is_inexact(common)) {
      common = promote_types(common, complex64);  // Only the kind grows, not the precision.
    } else {
      common = operand.dtype == uint64 && !all_weak ? int64 : operand.dtype;
    }
  }
  return common;
}

}  // namespace detail
}  // namespace corewise
