#pragma once

#include <string_view>

#include "algorithm/cholesky.hpp"
#include "algorithm/eigh.hpp"
#include "algorithm/lu.hpp"
#include "algorithm/product.hpp"

namespace corewise::detail::algorithm {

/// Calls `use(Routine{})` with the routine that computes the primitive, if there is one. Each has
/// `run<E>(lanes, n)`, where n is the last extent of the first operand's core.
void with_routine(std::string_view primitive, const auto& use) {
  if (primitive == "matmul") use(Product{});
  if (primitive == "solve" || primitive == "inv") use(Solve{});
  if (primitive == "det" || primitive == "slogdet") use(Determinant{});
  if (primitive == "cholesky") use(Cholesky{});
  if (primitive == "eigh" || primitive == "eigvalsh") use(Eigh{});
}

}  // namespace corewise::detail::algorithm
