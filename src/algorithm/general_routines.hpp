#pragma once

#include "algorithm/lu.hpp"
#include "algorithm/qr.hpp"
#include "algorithm/schur/eig.hpp"
#include "algorithm/schur/triangles.hpp"
#include "algorithm/substitution.hpp"
#include "algorithm/svd.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::algorithm {

/// As `with_routine_of_order`, for routines that read all their sizes themselves: `run<E>(lanes)`.
/// None takes an empty core.
void with_general_routine(PrimitiveId primitive, const auto& use) {
  if (primitive == PrimitiveId::lu_factor) use(LuFactor{});
  if (primitive == PrimitiveId::lu_solve || primitive == PrimitiveId::solve_triangular)
    use(Substitution{});
  if (primitive == PrimitiveId::qr) use(Qr{});
  if (primitive == PrimitiveId::svd || primitive == PrimitiveId::lstsq) use(Svd{});
  if (primitive == PrimitiveId::eig) use(Eig{});
  if (primitive == PrimitiveId::schur) use(Schur{});
  if (primitive == PrimitiveId::triangular_root) use(TriangularRoot{});
  if (primitive == PrimitiveId::triangular_sylvester) use(TriangularSylvester{});
}

}  // namespace corewise::detail::algorithm
