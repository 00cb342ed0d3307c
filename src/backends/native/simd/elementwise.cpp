// One contiguous loop for each formula and dtype, left to the compiler to vectorise. Strides,
// broadcasting and casts are the Feeder's business, which keeps these few and quick to build.

#include "algorithm/elementwise.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "backends/native/simd/loops.hpp"
#include "core/convert.hpp"
#include "core/dtypes.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

/// Bools travel as bytes, which compilers vectorise more readily.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
template <class T>
using Computed = std::conditional_t<std::is_same_v<T, Half>, float, T>;

template <class T>
T read(const std::byte* data, std::int64_t i) {
  if constexpr (StdComplex<T>) {
    const auto* parts = reinterpret_cast<const typename T::value_type*>(data);
    return {parts[2 * i], parts[(2 * i) + 1]};
  } else {
    return static_cast<T>(reinterpret_cast<const Stored<T>*>(data)[i]);
  }
}

template <class T>
void write(std::byte* data, std::int64_t i, T value) {
  if constexpr (StdComplex<T>) {
    auto* parts = reinterpret_cast<typename T::value_type*>(data);
    parts[2 * i] = value.real();
    parts[(2 * i) + 1] = value.imag();
  } else {
    reinterpret_cast<Stored<T>*>(data)[i] = value;
  }
}

constexpr std::int64_t prefetch_lead = 2048;

/// A loop of few instructions keeps enough lines in flight only if it asks for them early.
template <std::int64_t Bytes>
void prefetch_ahead(const std::byte* data) {
#pragma GCC unroll 16
  for (std::int64_t at = 0; at < Bytes; at += cache_line)
    __builtin_prefetch(data + prefetch_lead + at);
}

/// With two streams or more, AMD's Zen 3 is a fifth faster if it is left to its own prefetchers.
bool prefetching_pays([[maybe_unused]] std::size_t streams) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  return streams == 1 || !__builtin_cpu_is("amd");
#else
  return true;
#endif
}

template <class From, class To>
COREWISE_KERNEL void cast_loop(const std::byte* from, std::byte* to, std::int64_t count) {
  COREWISE_INDEPENDENT
  for (std::int64_t i = 0; i < count; ++i) write(to, i, convert<To>(read<From>(from, i)));
}

template <class Formula, class... Inputs>
concept Accepts = requires(Computed<Inputs>... inputs) { Formula::apply(inputs...); };

template <class Formula, class... Inputs>
concept HasEasyCase = requires(Computed<Inputs>... inputs) { Formula::apply_easy(inputs...); };

template <class Formula, class... Inputs>
COREWISE_KERNEL void map_loop(const Run& run) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    const std::array<const std::byte*, sizeof...(I)> in{run.operands[I].data...};
    std::byte* out = run.operands[sizeof...(I)].data;
    const auto on_element = [in](std::int64_t i, auto function) {
      return function(static_cast<Computed<Inputs>>(read<Inputs>(in[I], i))...);
    };
    const auto compute = [=](std::int64_t begin, std::int64_t end, auto function) {
      COREWISE_INDEPENDENT
      for (std::int64_t i = begin; i < end; ++i) {
        const auto result = on_element(i, function);
        if constexpr ((std::is_same_v<Inputs, Half> || ...) &&
                      std::is_same_v<decltype(result), const float>) {
          write(out, i, Half(result));
        } else {
          write(out, i, result);
        }
      }
    };
    constexpr std::int64_t block =
        std::max<std::int64_t>(512 / std::max({sizeof(Inputs)...}), vector_bytes);
    const bool prefetches = prefetching_pays(sizeof...(Inputs));
    for (std::int64_t begin = 0, count = run.count; begin < count; begin += block) {
      const std::int64_t end = std::min(count, begin + block);
      // Past the end may lie unmapped pages, where a prefetch is slow.
      if (prefetches &&
          count - begin > prefetch_lead / std::int64_t{std::min({sizeof(Inputs)...})}) {
        (prefetch_ahead<block * sizeof(Inputs)>(in[I] + (begin * sizeof(Inputs))), ...);
      }
      if constexpr (HasEasyCase<Formula, Inputs...>) {
        int hard = 0;
        for (std::int64_t i = begin; i < end; ++i) {
          hard += on_element(i, [](auto... values) { return Formula::is_easy(values...) ? 0 : 1; });
        }
        if (hard == 0) {
          compute(begin, end, [](auto... values) { return Formula::apply_easy(values...); });
          continue;
        }
      }
      compute(begin, end, [](auto... values) { return Formula::apply(values...); });
    }
  }(std::index_sequence_for<Inputs...>{});
}

/// Nearly always the divisor is one number. For 8 or 16 bits a product with its reciprocal, rounded
/// up at twice as many, is then exact. A negative a has the quotient ~(~a / b).
template <class T>
COREWISE_KERNEL void divide_narrow(const Run& run) {
  const std::byte* const divisors = run.operands[1].data;
  const std::int64_t count = run.count;
  if (count < 2 || read<T>(divisors, 0) < 2 ||
      std::memcmp(divisors, divisors + sizeof(T), (count - 1) * sizeof(T)) != 0) {
    return map_loop<algorithm::FloorDivide, T, T>(run);
  }
  using Double = std::conditional_t<sizeof(T) == 1, std::uint16_t, std::uint32_t>;
  using Product = std::conditional_t<sizeof(T) == 1, std::uint32_t, std::uint64_t>;
  constexpr int bits = 8 * sizeof(Double);
  const auto divisor = static_cast<std::make_unsigned_t<T>>(read<T>(divisors, 0));
  // Volatile, or GCC would see through the narrowing and multiply in the wider type.
  const volatile auto narrowed = static_cast<Double>((((Product{1} << bits) - 1) / divisor) + 1);
  const Double reciprocal = narrowed;
  const std::byte* const in = run.operands[0].data;
  std::byte* const out = run.operands[2].data;
  COREWISE_INDEPENDENT
  for (std::int64_t i = 0; i < count; ++i) {
    const T a = read<T>(in, i);
    const auto sign = static_cast<T>(std::cmp_less(a, 0) ? -1 : 0);
    const Double size = static_cast<std::make_unsigned_t<T>>(a ^ sign);
    write(out, i, static_cast<T>(static_cast<Double>((Product{size} * reciprocal) >> bits) ^ sign));
  }
}

template <class Formula>
LoopFunction map_for(const DType* dtypes) {
  using std::int64_t;
  using std::uint64_t;
  if constexpr (Accepts<Formula, int64_t, uint64_t>) {
    if (dtypes[0] == int64 && dtypes[1] == uint64) return map_loop<Formula, int64_t, uint64_t>;
    if (dtypes[0] == uint64 && dtypes[1] == int64) return map_loop<Formula, uint64_t, int64_t>;
  }
  const DType dtype = dtypes[Accepts<Formula, bool, float, float> ? 1 : 0];
  return visit(dtype, []<class T>() -> LoopFunction {
    if constexpr (std::is_same_v<Formula, algorithm::FloorDivide> && algorithm::PlainInteger<T> &&
                  sizeof(T) <= 2) {
      return divide_narrow<T>;
    } else if constexpr (Accepts<Formula, T>) {
      return map_loop<Formula, T>;
    } else if constexpr (Accepts<Formula, T, T>) {
      return map_loop<Formula, T, T>;
    } else if constexpr (Accepts<Formula, bool, T, T>) {
      return map_loop<Formula, bool, T, T>;
    } else if constexpr (Accepts<Formula, T, T, T>) {
      return map_loop<Formula, T, T, T>;
    } else {
      return nullptr;
    }
  });
}

template <class Formula, class T, std::int64_t Count>
void absorb(std::byte* running, const std::byte* values) {
  COREWISE_INDEPENDENT
#pragma GCC unroll 1  // Or a short one would be unrolled before it could be vectorised.
  for (std::int64_t i = 0; i < Count; ++i) {
    write(running, i, Formula::apply(read<T>(running, i), read<T>(values, i)));
  }
}

/// Of the running results of a fold. A selection takes several steps, so more go side by side.
template <class Formula>
constexpr int running_bytes = std::max(2 * vector_bytes, 128);
template <bool IsLarger, bool NanWins>
constexpr int running_bytes<algorithm::Extreme<IsLarger, NanWins>> = 512;

/// Folds all but the last `count % Width` elements, at least `Width`, into `Width` running results.
/// The widest level, a few vectors, runs the loop; each below halves it and takes in what is left.
template <class Formula, class T, std::int64_t Width>
void fold_to_width(const std::byte* from, std::int64_t count, std::byte* running) {
  constexpr std::int64_t bytes = Width * sizeof(T);
  if constexpr (bytes >= running_bytes<Formula>) {
    std::memcpy(running, from, bytes);
    const bool prefetches = prefetching_pays(bytes > 128 ? 2 : 1);
    for (std::int64_t at = bytes; at + bytes <= count * std::int64_t{sizeof(T)}; at += bytes) {
      if (prefetches) prefetch_ahead<bytes>(from + at);
      absorb<Formula, T, Width>(running, from + at);
    }
  } else if (count < 2 * Width) {
    std::memcpy(running, from, bytes);
  } else {
    fold_to_width<Formula, T, 2 * Width>(from, count, running);
    absorb<Formula, T, Width>(running, running + bytes);
    if ((count & Width) != 0)
      absorb<Formula, T, Width>(running, from + ((count & -(2 * Width)) * sizeof(T)));
  }
}

template <class Formula, class T>
COREWISE_KERNEL void fold_loop(const std::byte* from, std::int64_t count, std::byte* result) {
  alignas(vector_bytes) std::array<std::byte, running_bytes<Formula>> running;
  prefetch_ahead<2 * cache_line>(from);
  fold_to_width<Formula, T, 1>(from, count, running.data());
  std::memcpy(result, running.data(), sizeof(T));
}

/// As bytes, any of which but 0 is true.
template <class Formula>
void fold_truth(const std::byte* from, std::int64_t count, std::byte* result) {
  fold_loop<Formula, std::uint8_t>(from, count, result);
  *result = std::byte{*result != std::byte{0}};
}

template <class T>
COREWISE_KERNEL void widening_sum_loop(const std::byte* from, std::int64_t count,
                                       std::byte* result) {
  using Sum = std::conditional_t<sizeof(T) == 4, std::int64_t, std::int32_t>;
  std::conditional_t<std::is_same_v<T, bool>, std::uint16_t, Sum> sum = 0;
  for (std::int64_t i = 0; i < count; ++i) sum += read<T>(from, i);
  write<std::int64_t>(result, 0, sum);
}

template <class Formula>
FoldFunction fold_for(DType dtype) {
  return visit(dtype, []<class T>() -> FoldFunction {
    if constexpr (std::is_same_v<T, Half> || std::is_same_v<T, bool>) {
      return nullptr;
    } else {
      return fold_loop<Formula, T>;
    }
  });
}

template <class Formula>
FoldFunction fold_of_floats(DType dtype) {
  return dtype == float64   ? fold_loop<Formula, double>
         : dtype == float32 ? fold_loop<Formula, float>
                            : nullptr;
}

}  // namespace

CastFunction cast(DType from, DType to) {
  return visit(from, [&]<class From>() {
    return visit(to, []<class To>() -> CastFunction { return cast_loop<From, To>; });
  });
}

LoopFunction map(UfuncId function, const DType* dtypes) {
  LoopFunction loop = random_loop(function);
  if (loop != nullptr) return loop;
  algorithm::with_formula(function, [&]<class Formula>(Formula) {
    if constexpr (!std::is_same_v<Formula, algorithm::RandomFraction>)
      loop = map_for<Formula>(dtypes);
  });
  return loop;
}

FoldFunction fold(UfuncId function, DType dtype) {
  if (dtype == bool_) {
    const bool either =
        function == UfuncId::logical_or || function == UfuncId::add || function == UfuncId::maximum;
    const bool both = function == UfuncId::logical_and || function == UfuncId::multiply ||
                      function == UfuncId::minimum;
    return either ? fold_truth<algorithm::Maximum>
           : both ? fold_truth<algorithm::Minimum>
                  : nullptr;
  }
  if (function == UfuncId::add) return fold_for<algorithm::Add>(dtype);
  if (function == UfuncId::multiply) return fold_for<algorithm::Multiply>(dtype);
  if (function == UfuncId::maximum) return fold_for<algorithm::Maximum>(dtype);
  if (function == UfuncId::minimum) return fold_for<algorithm::Minimum>(dtype);
  if (function == UfuncId::fmax) return fold_of_floats<algorithm::Extreme<true, false>>(dtype);
  if (function == UfuncId::fmin) return fold_of_floats<algorithm::Extreme<false, false>>(dtype);
  return nullptr;
}

FoldFunction widening_sum(DType dtype) {
  return visit(dtype, []<class T>() -> FoldFunction {
    if constexpr (std::is_integral_v<T> && sizeof(T) < 8) {
      return widening_sum_loop<T>;
    } else {
      return nullptr;
    }
  });
}

}  // namespace corewise::detail::native::COREWISE_ISA
