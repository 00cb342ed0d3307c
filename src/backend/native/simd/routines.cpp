// The matrix routines of algorithm/, instantiated over vectors and over plain numbers.

#include "algorithm/routines.hpp"

#include "backend/native/simd/lanes.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

constexpr int any_order = 0;

template <class Routine, class Real, class E, int Order>
[[gnu::flatten]] void run_routine(const Run& run) {
  Workbench<typename Real::Scalar> bench(run, Real::width);
  std::int64_t pauses = 0;
  for (std::int64_t first = 0; first < run.count; first += Real::width) {
    if constexpr (Real::width > 1) bench.begin_group(first, pauses);
    Lanes<Real> lanes(bench, first);
    if constexpr (Order == any_order) {
      Routine::template run<E>(lanes, lanes.extent(0, 1));
    } else {
      Routine::template run<E>(lanes, Small<Order>{Order});
    }
    pauses = lanes.pauses();
  }
}

template <class Routine, class Real, class E, int Order>
constexpr LaneLoop instance{.run = run_routine<Routine, Real, E, Order>,
                            .width = Real::width,
                            .unrolled = Order != any_order};

/// `Unrolled` serves the smallest real matrices, and `General` all others.
template <class Routine, class Unrolled, class General>
LaneLoop choose(bool complex, std::int64_t n) {
  if (complex) return instance<Routine, General, algorithm::Complex<General>, any_order>;
  switch (n) {
    case 2: return instance<Routine, Unrolled, Unrolled, 2>;
    case 3: return instance<Routine, Unrolled, Unrolled, 3>;
    case 4: return instance<Routine, Unrolled, Unrolled, 4>;
    default: return instance<Routine, General, General, any_order>;
  }
}

template <class T>
using TwoVectors = Pair<Vector<T>>;

template <template <class> class Unrolled, template <class> class General>
LaneLoop find(std::string_view primitive, DType dtype, std::int64_t n) {
  LaneLoop found;
  algorithm::with_routine(primitive, [&]<class Routine>(Routine) {
    if (dtype == float32 || dtype == complex64) {
      found = choose<Routine, Unrolled<float>, General<float>>(dtype == complex64, n);
    } else if (dtype == float64 || dtype == complex128) {
      found = choose<Routine, Unrolled<double>, General<double>>(dtype == complex128, n);
    }
  });
  return found;
}

}  // namespace

LaneLoop in_lanes(std::string_view primitive, DType dtype, std::int64_t n) {
  return find<TwoVectors, Vector>(primitive, dtype, n);
}

LaneLoop singly(std::string_view primitive, DType dtype, std::int64_t n) {
  return find<Single, Single>(primitive, dtype, n);
}

}  // namespace corewise::detail::native::COREWISE_ISA
