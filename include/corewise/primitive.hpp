#pragma once

#include <cstdint>
#include <string_view>

namespace corewise::extension {

/// What the sums of a Fourier transform are divided by.
enum class Scaling : std::uint8_t { none, root, length };

/// Switches that select among the forms of one primitive.
struct Variant {
  bool upper = false;          ///< Use the upper triangle; search for the upper bound.
  bool conjugate = false;      ///< Conjugate the first input.
  bool transposed = false;     ///< Solve with the transpose of the matrix.
  bool unit_diagonal = false;  ///< Take the diagonal of a triangle for ones.
  bool cholesky = false;       ///< Solve with the matrix whose Cholesky factor the triangle is.
  bool raw = false;            ///< Give the reflectors of QR, not their product.
  bool inverse = false;        ///< Transform with e^(+2πi j k / n).
  Scaling scaling = Scaling::none;
};

/// What to compute, in the words that all back ends share. docs/extending.md lists them.
struct Primitive {
  std::string_view name;           ///< "map", "reduce", "matmul", "solve", ...
  std::string_view function = {};  ///< What a map or a reduce applies: "add", "sqrt", ...
  Variant variant = {};
};

}  // namespace corewise::extension

namespace corewise::detail {
using namespace extension;  // NOLINT(google-build-using-namespace): the library is its first user
}
