#pragma once

// The derivative of each primitive, written on arrays. So it records into the function that is
// being traced, and no back end needs a rule of its own.
//
// A tangent or a cotangent has an axis of directions, and then the axes of its operand. Undefined
// stands for zero. A complex cotangent is the pair of those of the two parts, which makes a rule's
// transpose its adjoint.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "transform/activity.hpp"
#include "transform/frame.hpp"

namespace corewise::detail::transform {

/// One call, as its rule sees it.
struct Site {
  const Step& step;
  Computation computation;
  /// The inputs, in the dtypes computed in and with extent 1 where they are broadcast over the
  /// loop. A number is a plain array.
  Arrays x;
  Arrays y = {};
  Arrays kept = {};  ///< What `Rule::keep` gave beyond the outputs.
  Array mask = {};
  Purpose purpose;
  bool is_pulling = false;
  /// Derivatives may be zero because elements go unused, or directions are unit vectors.
  bool has_zeros = false;
  bool has_probe = false;  ///< See `Pulling`.

  std::size_t loop_rank() const { return step.loop_shape.size(); }
};

using Wanted = std::vector<bool>;  ///< For each input.

struct Rule {
  /// From the inputs' tangents to the outputs'.
  Arrays (*push)(const Site&, const Arrays& dx) = nullptr;
  /// From the outputs' cotangents, which have their full shapes, to the wanted inputs'. One that is
  /// broadcast may be summed already. If this is absent or gives nothing, `push` is transposed.
  Arrays (*pull)(const Site&, const Arrays& dy, const Wanted&) = nullptr;
  /// Computes the outputs by way of factors that the rule needs too, and gives those after them. It
  /// may give nothing.
  Arrays (*keep)(const Site&, const Options&) = nullptr;
  /// For each output, the elements that have no derivative.
  Arrays (*undefined)(const Site&) = nullptr;
  /// If there is no `push`: why none is needed, or can be had.
  std::string_view reason = {};
};

Rule rule_of(PrimitiveId primitive);

/// Records the call in the frame, and gives its site.
Site run_active(Frame& frame, const Step& call, const Activity& is_active, bool is_pulling);
Arrays pushed(const Site& site, const Arrays& dx);
Arrays pulled(const Site& site, const Arrays& dy, const Wanted& wanted);

// What the rules share.

inline const Options quietly{.errors = Errors::nan};

Array plus(const Array& a, const Array& b);
Array minus(const Array& a, const Array& b);
/// `derivative * factor`, in which a zero derivative cancels even NaN.
Array chained(const Input& derivative, const Input& factor);
/// `a * b`, in which a zero on either side does.
Array absorbed(const Input& a, const Input& b);
/// The tangent of a map's result from that of one input, or when pulling the other way round.
Array through_ufunc(const Site& site, std::size_t input, const Array& t);
/// Of each matrix, as a view.
inline Array diagonals(const Array& a) { return diagonal(a, 0, -2, -1); }
/// The Hermitian matrices that one triangle spells.
Array mirrored(const Array& a, bool upper);
Array identity_like(const Array& a);

extern const Rule map_rule, reduce_rule, scan_rule, sort_rule, gather_rule, scatter_rule;
extern const Rule product_rule, solve_rule, inv_rule, det_rule, slogdet_rule, lstsq_rule;
extern const Rule lu_rule, cholesky_rule, qr_rule, eigh_rule, eig_rule, svd_rule, call_rule;
extern const Rule schur_rule, triangular_root_rule, triangular_sylvester_rule, fourier_rule;

/// A gather's cotangent, added into `target`, which is a view like its first input.
void add_at_indices(const Site& gather, const Array& dy, const Array& target);
/// Whether a scatter only assigns, adds or subtracts. If not, its last input is its old output.
bool is_linear_scatter(const Computation& computation);
/// Does to `target`, a view of the tangent of its old output, what the linear scatter did.
void scatter_tangent(const Site& scatter, const Array& dx, const Array& target);

}  // namespace corewise::detail::transform
