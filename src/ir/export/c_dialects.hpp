#pragma once

// The two dialects of exported code. One is plain C99, for one item. The other has the vector types
// of GCC and Clang, as wide as the target that it is later compiled for. Each is a table of
// spellings, and the C that defines what ir/emit.hpp asks for.

#include <cstdint>
#include <span>
#include <string_view>

#include "ir/emit.hpp"

namespace corewise::detail::ir {

/// In bytes. A workspace must suit any target.
inline constexpr std::int64_t widest_vector = 64;

std::span<const Spelling> c99_spellings();
std::span<const Spelling> gnu_vector_spellings();

/// These go around `scalar_prelude`.
extern const std::string_view c99_types;
extern const std::string_view c99_macros;
/// Only for a program that converts float16.
extern const std::string_view c99_halves;

/// A condition for `#if`.
extern const std::string_view has_gnu_vectors;
/// It replaces the macros above, and wants WIDEST: the bytes of the program's largest number.
extern const std::string_view gnu_vector_macros;

}  // namespace corewise::detail::ir
