#include <corewise/corewise.hpp>
#include <span>
#include <vector>

#include "api/compose.hpp"
#include "bodies/bodies.hpp"

namespace corewise::detail::bodies {
namespace {

/// With A = W Σ Vᴴ, the unitary factor is W Vᴴ. The other is V Σ Vᴴ, or on the left W Σ Wᴴ.
template <Side Hermitian>
Arrays polar(std::span<const Array> inputs) {
  const auto [w, sigma, vh] = linalg::svd(inputs[0], false);
  const Array vectors = Hermitian == Side::right ? adjoint(vh) : w;
  return {matmul(w, vh), matmul(vectors * sigma, adjoint(vectors))};
}

}  // namespace

std::vector<Operation> linalg_rows() {
  return {
      routine("polar", "A unitary factor, and a Hermitian, positive semidefinite one.",
              "(m,n)->(m,n),(n,n)", "T->TT", polar<Side::right>),
      routine("polar_left", "", "(m,n)->(m,n),(m,m)", "T->TT", polar<Side::left>),
  };
}

}  // namespace corewise::detail::bodies
