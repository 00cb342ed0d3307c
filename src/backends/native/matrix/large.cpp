// Large matrices by our own algorithms.

#include <string_view>

#include "algorithm/blocked/eig.hpp"
#include "algorithm/blocked/spectral.hpp"
#include "algorithm/blocked/triangular.hpp"
#include "backends/native/instruction_set.hpp"
#include "backends/native/matrix/cost.hpp"
#include "backends/native/matrix/dense_routines.hpp"
#include "backends/native/providers.hpp"
#include "core/text.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native {
namespace {

template <class T>
class BlockedSolver final : public Solver<T> {
 public:
  using typename Solver<T>::Real;
  using typename Solver<T>::Complex;

  void multiply(const Matrix<T>& c, Update update, const Matrix<T>& a,
                const Matrix<T>& b) const override {
    blocked::multiply(c, update, a, b);
  }
  void multiply_by_transpose(const Matrix<T>& c, const Matrix<T>& a) const override {
    blocked::multiply(c, Update::assign, a, a.transposed(), Part::lower);
  }
  void solve_triangular(const Matrix<T>& a, Part triangle, bool unit_diagonal,
                        const Matrix<T>& b) const override {
    blocked::solve_triangular(a, triangle, unit_diagonal, b);
  }
  void factor_lu(const Matrix<T>& a, Size* pivots) const override { blocked::factor_lu(a, pivots); }
  bool factor_cholesky(const Matrix<T>& a) const override { return blocked::factor_cholesky(a); }
  void factor_qr(const Matrix<T>& a, T* taus) const override { blocked::factor_qr(a, taus); }
  void form_q(const Matrix<T>& q, Size count, const T* taus) const override {
    blocked::form_q(q, count, taus);
  }
  bool eigh(const Matrix<T>& a, Real* values, bool vectors) const override {
    blocked::eigh(a, values, vectors);
    return true;
  }
  bool eig(const Matrix<T>& a, Complex* values, const Matrix<Complex>& vectors) const override {
    return blocked::eig(a, values, vectors);
  }
  bool schur(const Matrix<T>& a, const Matrix<T>& z) const override { return blocked::schur(a, z); }
  bool svd(const Matrix<T>& a, Real* values, const Matrix<T>& u,
           const Matrix<T>& vh) const override {
    blocked::svd(a, values, u, vh);
    return true;
  }
  bool least_squares(const Matrix<T>& a, const Matrix<T>& b, Real rcond, Real* values,
                     Size& rank) const override {
    rank = blocked::least_squares(a, b, rcond, values);
    return true;
  }
};

Answer accept_blocked(const Request& request, std::string_view method) {
  Loop loop;
  with_solver_type(request.dtypes[0], [&]<class T>() {
    static const Solver<T>& solver = *new BlockedSolver<T>;  // Plans may outlive any static.
    loop = dense_loop(request, solver);
  });
  if (!loop.body) return {};
  return accept(request, loop, text(instruction_set().name, ' ', method));
}

}  // namespace

Answer prepare_packed_product(const Request& request) {
  if (id_of(request) != PrimitiveId::matmul || !is_large_product(request)) return {};
  return accept_blocked(request, "panels and sweeps");
}

Answer prepare_blocked(const Request& request) {
  return accept_blocked(request, "blocked algorithm, one matrix at a time");
}

}  // namespace corewise::detail::native
