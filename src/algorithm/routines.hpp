#pragma once

#include <string_view>

#include "algorithm/cholesky.hpp"
#include "algorithm/eigh.hpp"
#include "algorithm/lu.hpp"
#include "algorithm/product.hpp"
#include "algorithm/qr.hpp"
#include "algorithm/substitution.hpp"
#include "algorithm/svd.hpp"

namespace corewise::detail::algorithm {

// Each of these calls `use(Routine{})` with the routine that computes the primitive, if it has one.

/// Routines that may be specialised on an order: `run<E>(lanes, n)`, where n is the last extent of
/// the first operand's core.
void with_routine_of_order(std::string_view primitive, const auto& use) {
  if (primitive == "matmul") use(Product{});
  if (primitive == "solve" || primitive == "inv") use(Solve{});
  if (primitive == "det" || primitive == "slogdet") use(Determinant{});
  if (primitive == "cholesky") use(Cholesky{});
  if (primitive == "eigh" || primitive == "eigvalsh") use(Eigh{});
}

/// Routines that read all their sizes themselves: `run<E>(lanes)`. None takes an empty core.
void with_general_routine(std::string_view primitive, const auto& use) {
  if (primitive == "lu_factor") use(LuFactor{});
  if (primitive == "lu_solve" || primitive == "solve_triangular") use(Substitution{});
  if (primitive == "qr") use(Qr{});
  if (primitive == "svd" || primitive == "lstsq") use(Svd{});
}

}  // namespace corewise::detail::algorithm
