#pragma once

#include <corewise/dtype.hpp>
#include <cstdint>
#include <string_view>

namespace corewise {

struct FloatInfo {
  int bits;
  double eps;  ///< From 1 to the next number.
  double max;
  double min;  ///< The most negative.
  double smallest_normal;
  double smallest_subnormal;
  DType dtype;  ///< For a complex dtype, that of its parts, which all this describes.
};

struct IntegerInfo {
  int bits;
  std::uint64_t max;
  std::int64_t min;
  DType dtype;
};

/// Both throw ValueError for a dtype of another kind.
COREWISE_API FloatInfo finfo(DType dtype);
COREWISE_API IntegerInfo iinfo(DType dtype);

/// `kind` is "bool", "signed integer", "unsigned integer", "integral", "real floating",
/// "complex floating" or "numeric".
COREWISE_API bool isdtype(DType dtype, std::string_view kind);

}  // namespace corewise
