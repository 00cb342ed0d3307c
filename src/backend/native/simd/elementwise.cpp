// One contiguous loop for each formula and dtype, left to the compiler to vectorise. Strides,
// broadcasting and casts are the Feeder's business, which keeps these few and quick to build.

#include "algorithm/elementwise.hpp"

#include <array>
#include <cstring>

#include "backend/native/simd/loops.hpp"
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

// An output is either apart from each input or exactly on it, so iterations are independent.
#ifdef __clang__
#define COREWISE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define COREWISE_INDEPENDENT _Pragma("GCC ivdep")
#endif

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
                      !std::is_same_v<decltype(result), const bool>) {
          write(out, i, Half(result));
        } else {
          write(out, i, result);
        }
      }
    };
    const auto in_general = [](auto... values) { return Formula::apply(values...); };
    if constexpr (HasEasyCase<Formula, Inputs...>) {
      constexpr std::int64_t block = 256;
      for (std::int64_t begin = 0; begin < run.count; begin += block) {
        const std::int64_t end = std::min(run.count, begin + block);
        int hard = 0;
        for (std::int64_t i = begin; i < end; ++i) {
          hard += on_element(i, [](auto... values) { return Formula::is_easy(values...) ? 0 : 1; });
        }
        if (hard == 0) {
          compute(begin, end, [](auto... values) { return Formula::apply_easy(values...); });
        } else {
          compute(begin, end, in_general);
        }
      }
    } else {
      compute(0, run.count, in_general);
    }
  }(std::index_sequence_for<Inputs...>{});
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
    if constexpr (Accepts<Formula, T>) {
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

/// Keeps `Width` running results, a few vectors' worth, and then halves them down to one.
template <class Formula, class T>
COREWISE_KERNEL void fold_loop(const std::byte* from, std::int64_t count, std::byte* result) {
  constexpr std::int64_t width = std::max<std::int64_t>(2 * vector_bytes, 128) / sizeof(T);
  alignas(vector_bytes) std::array<std::byte, width * sizeof(T)> running;
  const auto absorb = [&](const std::byte* values, std::int64_t length) {
    COREWISE_INDEPENDENT
    for (std::int64_t i = 0; i < length; ++i) {
      write(running.data(), i, Formula::apply(read<T>(running.data(), i), read<T>(values, i)));
    }
  };
  std::int64_t live = std::min(count, width);
  if (count < width) {
    std::memcpy(running.data(), from, count * sizeof(T));
  } else {
    std::memcpy(running.data(), from, running.size());
    std::int64_t done = width;
    for (; done + width <= count; done += width) absorb(from + (done * sizeof(T)), width);
    absorb(from + (done * sizeof(T)), count - done);
  }
  for (; live > 1; live -= live / 2)
    absorb(running.data() + ((live - (live / 2)) * sizeof(T)), live / 2);
  std::memcpy(result, running.data(), sizeof(T));
}

template <class Formula>
FoldFunction fold_for(DType dtype) {
  return visit(dtype, []<class T>() -> FoldFunction {
    if constexpr (std::is_same_v<T, Half>) {
      return nullptr;
    } else {
      return fold_loop<Formula, T>;
    }
  });
}

}  // namespace

CastFunction cast(DType from, DType to) {
  return visit(from, [&]<class From>() {
    return visit(to, []<class To>() -> CastFunction { return cast_loop<From, To>; });
  });
}

LoopFunction map(std::string_view function, const DType* dtypes) {
  LoopFunction loop = nullptr;
  algorithm::with_formula(function,
                          [&]<class Formula>(Formula) { loop = map_for<Formula>(dtypes); });
  return loop;
}

FoldFunction fold(std::string_view function, DType dtype) {
  if (function == "add") return fold_for<algorithm::Add>(dtype);
  if (function == "multiply") return fold_for<algorithm::Multiply>(dtype);
  if (function == "maximum") return fold_for<algorithm::Maximum>(dtype);
  if (function == "minimum") return fold_for<algorithm::Minimum>(dtype);
  if (function == "logical_or") return fold_loop<algorithm::Add, bool>;
  if (function == "logical_and") return fold_loop<algorithm::Multiply, bool>;
  return nullptr;
}

}  // namespace corewise::detail::native::COREWISE_ISA
