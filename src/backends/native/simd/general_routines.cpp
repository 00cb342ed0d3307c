// The matrix routines of algorithm/ that are never unrolled, instantiated over vectors.

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "algorithm/routines.hpp"
#include "backends/native/simd/lanes.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

template <class Routine, class Real, class E>
COREWISE_KERNEL void run_general(const Run& run) {
  Workbench<typename Real::Scalar> bench(run, Real::width, false);
  for (std::int64_t first = 0; first < run.count; first += Real::width) {
    bench.prefetcher().aim_at(first + Real::width);
    Lanes<Real, Real::width, 0> lanes(bench, first);
    Routine::template run<E>(lanes);
  }
}

template <class Routine, class T>
LaneLoop general_instance(bool complex) {
  using One = Vector<T>;
  // Rotations wait on their own results, so only they pay for a second vector in flight.
  using Real = std::conditional_t<std::is_same_v<Routine, algorithm::Svd>, Pair<One>, One>;
  if (complex) return {run_general<Routine, One, algorithm::Complex<One>>, One::width};
  return {run_general<Routine, Real, Real>, Real::width};
}

}  // namespace

LaneLoop general_in_lanes(PrimitiveId primitive, DType dtype) {
  LaneLoop found;
  algorithm::with_general_routine(primitive, [&]<class Routine>(Routine) {
    found = dtype == float32 || dtype == complex64
                ? general_instance<Routine, float>(kind(dtype) == 'c')
                : general_instance<Routine, double>(kind(dtype) == 'c');
  });
  return found;
}

}  // namespace corewise::detail::native::COREWISE_ISA
