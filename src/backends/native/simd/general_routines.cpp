// The matrix routines of algorithm/ that are never unrolled, instantiated over vectors.

#include "algorithm/general_routines.hpp"

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "backends/native/simd/lanes.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

template <class Routine>
constexpr bool finds_schur_form =
    std::is_same_v<Routine, algorithm::Eig> || std::is_same_v<Routine, algorithm::Schur>;

template <class Routine, class Real, class E>
COREWISE_KERNEL void run_general(const Run& run) {
  // Least squares keeps two factors that are no operands, and a real Schur form complex copies.
  const int copies = finds_schur_form<Routine> ? 7 : (run.operand_count > 3 ? 5 : 2);
  Workbench<typename Real::Scalar> bench(run, Real::width, false, copies);
  for (std::int64_t first = 0; first < run.count; first += Real::width) {
    bench.prefetcher().aim_at(first + Real::width);
    Lanes<Real, Real::width, 0> lanes(bench, first);
    Routine::template run<E>(lanes);
  }
}

template <class Routine, class T>
LaneLoop general_instance(bool complex) {
  using One = Vector<T>;
  // Iterations wait on their own results, so only they pay for a second vector in flight.
  constexpr bool iterates = std::is_same_v<Routine, algorithm::Svd> || finds_schur_form<Routine>;
  using Real = std::conditional_t<iterates, Pair<One>, One>;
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
