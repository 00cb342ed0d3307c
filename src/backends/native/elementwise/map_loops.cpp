#include "backends/native/elementwise/map_loops.hpp"

#include <algorithm>
#include <array>
#include <concepts>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "algorithm/elementary.hpp"
#include "backends/native/instruction_set.hpp"
#include "core/text.hpp"

namespace corewise::detail::native {
namespace {

template <class Formula, class T, std::size_t... I>
[[gnu::flatten]] void one_by_one(const Run& run) {
  const std::array in{reinterpret_cast<const T*>(run.operands[I].data)...};
  T* out = reinterpret_cast<T*>(run.operands[sizeof...(I)].data);
  if constexpr (std::is_same_v<Formula, algorithm::Pow> && !std::is_floating_point_v<T>) {
    // Nearly all powers are squares, which have a loop in vectors.
    static const std::array<T, 64> twos = [] {
      std::array<T, 64> all;
      all.fill(T(2));
      return all;
    }();
    bool are_squares = true;
    for (std::int64_t i = 0; are_squares && i < run.count; i += std::ssize(twos)) {
      const std::int64_t count = std::min<std::int64_t>(run.count - i, std::ssize(twos));
      are_squares = std::memcmp(in[1] + i, twos.data(), count * sizeof(T)) == 0;
    }
    static const Map square = find_map(UfuncId::square, DTypes::filled(2, dtype_of<T>));
    // A unary map takes its second operand for the output.
    if (are_squares)
      return square(run.operands[0].data, run.operands[2].data, run.operands[2].data, run.count);
  }
  for (std::int64_t i = 0; i < run.count; ++i) {
    if constexpr (std::is_same_v<Formula, algorithm::Pow> && std::signed_integral<T>) {
      if (in[1][i] < 0) {
        fail<ValueError>("pow", "an integer needs an exponent of at least 0, got ", in[1][i]);
      }
    }
    out[i] = Formula::apply(in[I][i]...);
  }
}

LoopFunction from_c_library(UfuncId function, DType dtype) {
  LoopFunction loop = nullptr;
  algorithm::with_elementary(function, [&]<class Formula>(Formula) {
    visit(dtype, [&]<class T>() {
      if constexpr (requires(T x) { Formula::apply(x); }) loop = one_by_one<Formula, T, 0>;
      if constexpr (requires(T x) { Formula::apply(x, x); }) loop = one_by_one<Formula, T, 0, 1>;
    });
  });
  return loop;
}

}  // namespace

// Out of line, or each flattened loop that looks up another would contain all of this.
[[gnu::noinline]] Map find_map(UfuncId function, const DTypes& dtypes) {
  if (const LoopFunction run = instruction_set().map(function, dtypes.data())) {
    return {.run = run, .cost = row_of(function).cost == Cost::heavy ? 4 : 0.7, .vectorised = true};
  }
  if (const LoopFunction run = instruction_set().elementary(function, dtypes[0])) {
    return {.run = run, .cost = 4, .vectorised = true};
  }
  return {.run = from_c_library(function, dtypes[0]), .cost = 30};
}

}  // namespace corewise::detail::native
