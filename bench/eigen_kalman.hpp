#pragma once

#include <cstdint>

namespace bench {

/// Tracks of 6 states and 3 measurements that share one model. All matrices are row-major.
struct Tracks {
  std::int64_t count;
  const double* states;
  const double* covariances;
  const double* measurements;
  const double* transition;
  const double* process_noise;
  const double* observation;
  const double* measurement_noise;
  double* new_states;
  double* new_covariances;
};

/// One prediction and update of each, with the closed form of the 3×3 inverse.
void eigen_kalman_step(const Tracks& tracks);

}  // namespace bench
