// The root of a triangle, and Sylvester's equation in one. These are the derivatives of the
// functions of general matrices, so a tangent need not be triangular.

#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

/// The X with u X + X u = c.
Array solve_with_triangle(const Array& u, const Array& c) {
  return execute(builtin("triangular_sylvester"), {u, c});
}

Arrays push_root(const Site& site, const Arrays& dx) {
  return {dx[0].defined() ? solve_with_triangle(site.y[0], dx[0]) : Array{}};
}

Arrays push_sylvester(const Site& site, const Arrays& dx) {
  const Array& x = site.y[0];
  const Array moved = dx[0].defined() ? matmul(dx[0], x) + matmul(x, dx[0]) : Array{};
  return {solve_with_triangle(site.x[0], minus(dx[1], moved))};
}

Arrays pull_sylvester(const Site& site, const Arrays& dy, const Wanted& wanted) {
  const Array g = adjoint(solve_with_triangle(site.x[0], adjoint(dy[0])));
  const Array x = adjoint(site.y[0]);
  return {wanted[0] ? -(matmul(g, x) + matmul(x, g)) : Array{}, wanted[1] ? g : Array{}};
}

}  // namespace

const Rule triangular_root_rule{.push = push_root};
const Rule triangular_sylvester_rule{.push = push_sylvester, .pull = pull_sylvester};

}  // namespace corewise::detail::transform
