#include "eigen_kalman.hpp"

#include <Eigen/Dense>
#include <cstdint>

#include "eigen_types.hpp"

namespace bench {

void eigen_kalman_step(const Tracks& tracks) {
  using Wide = Eigen::Matrix<double, 3, 6, Eigen::RowMajor>;
  const RowMajor<6> f = in<RowMajor<6>>(tracks.transition, 0);
  const RowMajor<6> q = in<RowMajor<6>>(tracks.process_noise, 0);
  const Wide h = in<Wide>(tracks.observation, 0);
  const RowMajor<3> r = in<RowMajor<3>>(tracks.measurement_noise, 0);
  for (std::int64_t i = 0; i < tracks.count; ++i) {
    const Vector<6> x = f * in<Vector<6>>(tracks.states, i);
    const RowMajor<6> p = f * in<RowMajor<6>>(tracks.covariances, i) * f.transpose() + q;
    const Wide seen = h * p;
    const RowMajor<3> spread = seen * h.transpose() + r;
    const Wide gain = spread.inverse() * seen;
    out<Vector<6>>(tracks.new_states, i) =
        x + gain.transpose() * (in<Vector<3>>(tracks.measurements, i) - h * x);
    out<RowMajor<6>>(tracks.new_covariances, i) = p - gain.transpose() * seen;
  }
}

}  // namespace bench
