#pragma once

// The table of primitives: all that a back end is ever asked to compute. Code asks a row for a
// trait, or compares ids. Names are for messages, and for back ends outside the library.

#include <algorithm>
#include <array>
#include <corewise/primitive.hpp>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "table/ufuncs.hpp"

namespace corewise::detail {

// clang-format off
enum class PrimitiveId : std::uint8_t {
  map, copy, iota,
  reduce, locate, scan,
  sort, argsort, search,
  gather, scatter, nonzero,
  matmul, add_product, subtract_product,
  solve, inv, det, slogdet, lu_factor, lu_panel, lu_solve, solve_triangular, cholesky, qr,
  eigh, eigvalsh, eig, svd, lstsq,
  schur, triangular_root, triangular_sylvester,
  fft,
  program, user,
  foreign,  ///< A name that someone else's back end made up. No provider of ours takes it.
};
// clang-format on

// Each trait starts as `unset`, so that a row which forgets it fails a test and takes no default.

enum class Family : std::uint8_t {
  unset,
  elementwise,
  creation,
  fold,  ///< Passes once along a core, combining as it goes.
  ordering,
  indexing,
  product,
  direct,     ///< A matrix routine whose steps depend on the sizes alone.
  iterative,  ///< A matrix routine that goes on until it converges, at several times the cost.
  transform,  ///< Each element of the result depends on all of one vector, in n log n steps.
  opaque,     ///< What it does is in the request, not in the table.
};

/// How a kernel may go through the operands.
enum class Visits : std::uint8_t {
  unset,
  plain,
  unordered,  ///< The order of the elements in the first core does not matter.
  updates,    ///< The output is changed in place, and may broadcast over the loop.
};

/// What it means when a kernel reports an item as failed.
struct Failure {
  enum class Kind : std::uint8_t { unset, impossible, linalg, index };
  Kind kind = Kind::unset;
  std::string_view cause = {};  ///< For linalg, it completes "the matrix is ...".
};

inline constexpr Failure never_fails{Failure::Kind::impossible};

struct PrimitiveRow {
  PrimitiveId id;
  std::string_view name;
  Family family = Family::unset;
  Visits visits = Visits::unset;
  /// The working memory of a kernel for one item, as a multiple of the item's operands.
  int workspace = -1;
  Failure failure = {};
};

inline constexpr auto primitive_rows = [] {
  using enum PrimitiveId;
  using enum Family;
  constexpr Visits plain = Visits::plain;
  constexpr Failure::Kind linalg = Failure::Kind::linalg;
  constexpr Failure out_of_bounds{Failure::Kind::index, "an index is out of bounds"};
  constexpr Failure singular{linalg, "singular"};
  constexpr Failure indefinite{linalg, "not positive definite"};
  constexpr Failure bad_factors{linalg, "singular, or a pivot is out of range"};
  constexpr Failure diverged{linalg, "not finite, or the eigenvalues did not converge"};
  constexpr Failure unsettled{linalg, "not finite, or the singular values did not converge"};
  // clang-format off
  return std::to_array<PrimitiveRow>({
      {map,              "map",              elementwise, plain,             1, never_fails},
      {copy,             "copy",             elementwise, plain,             1, never_fails},
      {iota,             "iota",             creation,    plain,             0, never_fails},
      {reduce,           "reduce",           fold,        Visits::unordered, 1, never_fails},
      {locate,           "locate",           fold,        plain,             1, never_fails},
      {scan,             "scan",             fold,        plain,             1, never_fails},
      {sort,             "sort",             ordering,    plain,             1, never_fails},
      {argsort,          "argsort",          ordering,    plain,             4, never_fails},
      {search,           "search",           ordering,    plain,             1, never_fails},
      {gather,           "gather",           indexing,    plain,             0, out_of_bounds},
      {scatter,          "scatter",          indexing,    Visits::updates,   1, out_of_bounds},
      {nonzero,          "nonzero",          indexing,    plain,             1, never_fails},
      {matmul,           "matmul",           product,     plain,             0, never_fails},
      {add_product,      "add_product",      product,     plain,             1, never_fails},
      {subtract_product, "subtract_product", product,     plain,             1, never_fails},
      {solve,            "solve",            direct,      plain,             1, singular},
      {inv,              "inv",              direct,      plain,             1, singular},
      {det,              "det",              direct,      plain,             1, never_fails},
      {slogdet,          "slogdet",          direct,      plain,             1, never_fails},
      {lu_factor,        "lu_factor",        direct,      plain,             1, never_fails},
      {lu_panel,         "lu_panel",         direct,      plain,             1, never_fails},
      {lu_solve,         "lu_solve",         direct,      plain,             1, bad_factors},
      {solve_triangular, "solve_triangular", direct,      plain,             1, singular},
      {cholesky,         "cholesky",         direct,      plain,             1, indefinite},
      {qr,               "qr",               direct,      plain,             1, never_fails},
      {eigh,             "eigh",             iterative,   plain,             3, diverged},
      {eigvalsh,         "eigvalsh",         iterative,   plain,             3, diverged},
      {eig,              "eig",              iterative,   plain,             3, diverged},
      {svd,              "svd",              iterative,   plain,             3, unsettled},
      {lstsq,            "lstsq",            iterative,   plain,             3, unsettled},
      {schur,            "schur",            iterative,   plain,             3, diverged},
      {triangular_root,  "triangular_root",  direct,      plain,             1, never_fails},
      {triangular_sylvester, "triangular_sylvester", direct, plain,          1, never_fails},
      {fft,              "fft",              transform,   plain,             6, never_fails},
      {program,          "program",          opaque,      plain,             1, never_fails},
      {user,             "user",             opaque,      plain,             0, never_fails},
      {foreign,          "foreign",          opaque,      plain,             1, never_fails},
  });
  // clang-format on
}();

constexpr const PrimitiveRow& row_of(PrimitiveId id) {
  return primitive_rows[static_cast<std::size_t>(id)];
}

/// A primitive with its attributes. It is `extension::Primitive` with ids in place of names.
struct Computation {
  PrimitiveId id;
  UfuncId ufunc = UfuncId::none;  ///< What a map, a fold or a scatter applies.
  Variant variant = {};

  const PrimitiveRow& row() const { return row_of(id); }
};

inline Primitive spelled(const Computation& computation) {
  return {computation.row().name, row_of(computation.ufunc).name, computation.variant};
}

/// Requests carry only names, so that a back end may change one before it passes it on.
inline Computation parsed(const Primitive& primitive) {
  const auto* const row = std::ranges::find(primitive_rows, primitive.name, &PrimitiveRow::name);
  const auto* const ufunc = std::ranges::find(ufunc_rows, primitive.function, &UfuncRow::name);
  if (row == primitive_rows.end() || ufunc == ufunc_rows.end()) return {PrimitiveId::foreign};
  return {row->id, ufunc->id, primitive.variant};
}

}  // namespace corewise::detail
