#pragma once

#include <Eigen/Dense>
#include <cstdint>

#include "peers.hpp"

namespace bench {

template <int N>
using Square = Eigen::Matrix<double, N, N>;
template <int N>
using RowMajor = Eigen::Matrix<double, N, N, Eigen::RowMajor>;
template <int N>
using Vector = Eigen::Matrix<double, N, 1>;

/// Item `i` of a stack of `M`.
template <class M>
Eigen::Map<const M> in(const double* stack, std::int64_t i) {
  return Eigen::Map<const M>(stack + (i * M::SizeAtCompileTime));
}

template <class M>
Eigen::Map<M> out(double* stack, std::int64_t i) {  // NOLINT(readability-non-const-parameter)
  return Eigen::Map<M>(stack + (i * M::SizeAtCompileTime));
}

}  // namespace bench
