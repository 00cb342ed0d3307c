#pragma once

#include <string_view>

#include "algorithm/cholesky.hpp"
#include "algorithm/eigh.hpp"
#include "algorithm/lu.hpp"
#include "algorithm/product.hpp"
#include "algorithm/qr.hpp"
#include "algorithm/substitution.hpp"
#include "algorithm/svd.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::algorithm {

// Each of these calls `use(Routine{})` with the routine that computes the primitive, if it has one.

/// Routines that may be specialised on an order: `run<E>(lanes, n)`, where n is the last extent of
/// the first operand's core.
void with_routine_of_order(PrimitiveId primitive, const auto& use) {
  if (primitive == PrimitiveId::matmul) use(Product{});
  if (primitive == PrimitiveId::solve || primitive == PrimitiveId::inv) use(Solve{});
  if (primitive == PrimitiveId::det || primitive == PrimitiveId::slogdet) use(Determinant{});
  if (primitive == PrimitiveId::cholesky) use(Cholesky{});
  if (primitive == PrimitiveId::eigh || primitive == PrimitiveId::eigvalsh) use(Eigh{});
}

/// Routines that read all their sizes themselves: `run<E>(lanes)`. None takes an empty core.
void with_general_routine(PrimitiveId primitive, const auto& use) {
  if (primitive == PrimitiveId::lu_factor) use(LuFactor{});
  if (primitive == PrimitiveId::lu_solve || primitive == PrimitiveId::solve_triangular)
    use(Substitution{});
  if (primitive == PrimitiveId::qr) use(Qr{});
  if (primitive == PrimitiveId::svd || primitive == PrimitiveId::lstsq) use(Svd{});
}

}  // namespace corewise::detail::algorithm
