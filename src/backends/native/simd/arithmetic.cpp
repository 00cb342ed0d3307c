// Stencils and loops over columns spend their time on short rows, single numbers and strides. These
// few formulas take all of that as it is.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "algorithm/elementwise.hpp"
#include "backends/native/simd/loops.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

/// An input whose elements lie side by side, or else are all one.
template <class T, bool IsRepeated>
struct Row {
  explicit Row(const std::byte* start)
      : data(reinterpret_cast<const T*>(start)), first(IsRepeated ? *data : T{}) {}
  T operator[](std::int64_t i) const { return IsRepeated ? first : data[i]; }

  const T* data;
  T first;
};

/// Whole vectors, and then what is left in halves of one.
template <class Formula, std::int64_t Width, class T>
void compute_row(auto a, auto b, T* out, std::int64_t at, std::int64_t end) {
  const auto one_vector = [&] {
    COREWISE_INDEPENDENT
#pragma GCC unroll 1  // Or it would be unrolled before it could be vectorised.
    for (std::int64_t i = 0; i < Width; ++i) out[at + i] = Formula::apply(a[at + i], b[at + i]);
  };
  if constexpr (Width * sizeof(T) == vector_bytes) {
    for (; at + Width <= end; at += Width) one_vector();
  } else if (at + Width <= end) {
    one_vector();
    at += Width;
  }
  if constexpr (Width > 1) compute_row<Formula, Width / 2>(a, b, out, at, end);
}

template <class Formula, class T>
COREWISE_KERNEL void compute_grid(const Grid& given) {
  const Grid grid = given;  // Stores cannot alias this copy.
  constexpr std::int64_t size = sizeof(T);
  const auto for_each_row = [&](auto compute) {
    auto [a, b, out] = grid.data;
    for (std::int64_t row = 0; row < grid.rows; ++row) {
      compute(a + (row * grid.row_steps[0]), b + (row * grid.row_steps[1]),
              out + (row * grid.row_steps[2]));
    }
  };
  const auto in_vectors = [&](auto a_repeats, auto b_repeats) {
    for_each_row([&](const std::byte* a, const std::byte* b, std::byte* out) {
      compute_row<Formula, vector_bytes / size>(Row<T, decltype(a_repeats)::value>(a),
                                                Row<T, decltype(b_repeats)::value>(b),
                                                reinterpret_cast<T*>(out), 0, grid.length);
    });
  };
  const auto has_steps = [&](std::int64_t a, std::int64_t b) {
    return grid.steps[0] == a && grid.steps[1] == b && grid.steps[2] == size;
  };
  if (has_steps(size, size)) return in_vectors(std::false_type{}, std::false_type{});
  if (has_steps(0, size)) return in_vectors(std::true_type{}, std::false_type{});
  if (has_steps(size, 0)) return in_vectors(std::false_type{}, std::true_type{});
  for_each_row([&](const std::byte* a, const std::byte* b, std::byte* out) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < grid.length; ++i) {
      *reinterpret_cast<T*>(out + (i * grid.steps[2])) =
          Formula::apply(*reinterpret_cast<const T*>(a + (i * grid.steps[0])),
                         *reinterpret_cast<const T*>(b + (i * grid.steps[1])));
    }
  });
}

template <class T>
GridFunction arithmetic_in(UfuncId function) {
  if constexpr (std::is_floating_point_v<T>) {
    if (function == UfuncId::divide) return compute_grid<algorithm::Divide, T>;
  }
  switch (function) {
    case UfuncId::add: return compute_grid<algorithm::Add, T>;
    case UfuncId::subtract: return compute_grid<algorithm::Subtract, T>;
    case UfuncId::multiply: return compute_grid<algorithm::Multiply, T>;
    case UfuncId::maximum: return compute_grid<algorithm::Maximum, T>;
    case UfuncId::minimum: return compute_grid<algorithm::Minimum, T>;
    default: return nullptr;
  }
}

}  // namespace

GridFunction arithmetic(UfuncId function, DType dtype) {
  switch (dtype) {
    case float64: return arithmetic_in<double>(function);
    case float32: return arithmetic_in<float>(function);
    case int64: return arithmetic_in<std::int64_t>(function);
    case int32: return arithmetic_in<std::int32_t>(function);
    default: return nullptr;
  }
}

}  // namespace corewise::detail::native::COREWISE_ISA
