// The matrix routines of algorithm/, instantiated over vectors and over plain numbers.

#include "algorithm/routines.hpp"

#include "backend/native/simd/lanes.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

constexpr int any_order = 0;

// Unrolled instances are most of the library's build time, so they exist only where they pay:
// scalar ones in just one instruction set, and vector ones where there is room in the registers.
constexpr bool unrolls_singles = COREWISE_OLDEST_ISA;
constexpr bool unrolls_lanes = vector_bytes * vector_registers >= 512;

template <class Routine, class Real, class E, int Order>
[[gnu::flatten]] void run_routine(const Run& run) {
  Workbench<typename Real::Scalar> bench(run, Real::width, Order != any_order);
  for (std::int64_t first = 0; first < run.count; first += Real::width) {
    if constexpr (Real::width > 1 && Order == any_order)
      bench.prefetcher.aim_at(first + Real::width);
    Lanes<Real, Order> lanes(bench, first);
    if constexpr (Order == any_order) {
      Routine::template run<E>(lanes, lanes.extent(0, 1));
    } else {
      Routine::template run<E>(lanes, Small<Order>{Order});
    }
  }
}

template <class Routine, class Real, class E, int Order>
constexpr LaneLoop instance{.run = run_routine<Routine, Real, E, Order>,
                            .width = Real::width,
                            .unrolled = Order != any_order};

/// `Narrow` is one vector or number, and `Wide` what is used while the registers or the
/// first-level cache have room for more.
template <class Routine, class Narrow, class Wide>
LaneLoop choose(bool complex, [[maybe_unused]] std::int64_t n, [[maybe_unused]] bool uniform) {
  if (complex) return instance<Routine, Narrow, algorithm::Complex<Narrow>, any_order>;
  if constexpr (Wide::width == 1 ? unrolls_singles : unrolls_lanes) {
    if (uniform && n == 2) return instance<Routine, Wide, Wide, 2>;
    if (uniform && n == 3) return instance<Routine, Wide, Wide, 3>;
    if (uniform && n == 4) return instance<Routine, Wide, Wide, 4>;
  }
  // Cholesky waits on memory rather than on its own results, and eigh's many passes need the cache.
  if constexpr (std::is_same_v<Routine, algorithm::Cholesky>) {
    return instance<Routine, Narrow, Narrow, any_order>;
  } else {
    if constexpr (std::is_same_v<Routine, algorithm::Eigh>) {
      if (n > 20) return instance<Routine, Narrow, Narrow, any_order>;
    }
    return instance<Routine, Wide, Wide, any_order>;
  }
}

template <class T>
using TwoVectors = Pair<Vector<T>>;

template <template <class> class Narrow, template <class> class Wide>
LaneLoop find(std::string_view primitive, DType dtype, std::int64_t n, bool uniform) {
  LaneLoop found;
  algorithm::with_routine(primitive, [&]<class Routine>(Routine) {
    if (dtype == float32 || dtype == complex64) {
      found = choose<Routine, Narrow<float>, Wide<float>>(dtype == complex64, n, uniform);
    } else if (dtype == float64 || dtype == complex128) {
      found = choose<Routine, Narrow<double>, Wide<double>>(dtype == complex128, n, uniform);
    }
  });
  return found;
}

}  // namespace

LaneLoop in_lanes(std::string_view primitive, DType dtype, std::int64_t n, bool uniform) {
  return find<Vector, TwoVectors>(primitive, dtype, n, uniform);
}

LaneLoop singly(std::string_view primitive, DType dtype, std::int64_t n, bool uniform) {
  return find<Single, Single>(primitive, dtype, n, uniform);
}

}  // namespace corewise::detail::native::COREWISE_ISA
