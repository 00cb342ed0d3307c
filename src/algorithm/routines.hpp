#pragma once

#include "algorithm/cholesky.hpp"
#include "algorithm/eigh.hpp"
#include "algorithm/lu.hpp"
#include "algorithm/product.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::algorithm {

/// Calls `use(Routine{})` with the routine that computes the primitive, if it may be specialised on
/// an order: `run<E>(lanes, n)`, where n is the last extent of the first operand's core.
void with_routine_of_order(PrimitiveId primitive, const auto& use) {
  if (primitive == PrimitiveId::matmul) use(Product{});
  if (primitive == PrimitiveId::solve || primitive == PrimitiveId::inv) use(Solve{});
  if (primitive == PrimitiveId::det || primitive == PrimitiveId::slogdet) use(Determinant{});
  if (primitive == PrimitiveId::cholesky) use(Cholesky{});
  if (primitive == PrimitiveId::eigh || primitive == PrimitiveId::eigvalsh) use(Eigh{});
}

}  // namespace corewise::detail::algorithm
