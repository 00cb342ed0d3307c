#pragma once

// The passes of a Fourier transform, between panels or to and from memory.

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "algorithm/fourier/butterflies.hpp"
#include "backends/native/fourier/kernels.hpp"
#include "backends/native/simd/complex_vectors.hpp"
#include "backends/native/simd/prefetch.hpp"

namespace corewise::detail::native::COREWISE_ISA {

template <class T>
class FourierPasses {
 public:
  using Pass = algorithm::FourierPass<T>;

  static void between_panels(const Pass& pass, const T* from, T* to, std::int64_t vectors,
                             Lookaheads& ahead) {
    const std::int64_t span = pass.stride * vectors * both;  // The reals of all q.
    const Side in{const_cast<T*>(from), span, both, span * pass.count};
    const Side out{to, span * pass.radix, both, span};
    const auto work = [&]<int Radix>() {
      run<Radix, InPanel, InPanel>(pass, in, out, pass.count, pass.stride * vectors, ahead);
    };
    if (!with_radix<2, 3, 4, 5, 7, 8>(pass, work)) work.template operator()<any_radix>();
  }

  static bool first(const Pass& pass, const End<T>& from, T* to, std::int64_t vectors,
                    Lookaheads& ahead) {
    const Side out{to, vectors * both * pass.radix, both, vectors * both};
    return with_kernel(pass, from, vectors, [&]<int Radix, class Access>() {
      run<Radix, Access, InPanel>(pass, side_of(from, pass.count), out, pass.count, vectors, ahead);
    });
  }

  static bool last(const Pass& pass, const T* from, const End<T>& to, std::int64_t vectors,
                   Lookaheads& ahead) {
    const Side in{const_cast<T*>(from), vectors * both, both, vectors * both * pass.stride};
    return with_kernel(pass, to, vectors, [&]<int Radix, class Access>() {
      run<Radix, InPanel, Access>(pass, in, side_of(to, pass.stride), pass.stride, vectors, ahead);
    });
  }

 private:
  using Vectors = ComplexVectors<T>;
  using C = typename Vectors::C;
  static constexpr std::int64_t both = Vectors::both;
  static constexpr int any_radix = 0;

  /// The input or the output of a pass, which is a loop over groups of butterflies that share their
  /// twiddle factors. The distances count reals.
  struct Side {
    T* data;
    std::int64_t group;
    std::int64_t butterfly;
    std::int64_t element;
    std::int64_t lane = 0;
    T scale = 1;
  };

  static Side side_of(const End<T>& end, std::int64_t rows_apart) {
    const Sequences<T>& all = end.sequences;
    const std::int64_t row = all.spacing.pair;
    return {all.data, row, all.step * Vectors::width, row * rows_apart, all.step, end.scale};
  }

  struct InPanel {
    static C read(const Side& /*side*/, const T* at) { return Vectors::read(at); }
    static void write(const Side& /*side*/, T* at, const C& x) { Vectors::write(at, x); }
  };

  template <bool SideBySide, bool Exchanged>
  struct InMemory {
    static C read(const Side& side, const T* at) {
      if constexpr (SideBySide) {
        return in_order(Vectors::read_pairs(at));
      } else {
        return in_order(Vectors::read_apart(at, side.lane));
      }
    }
    static void write(const Side& side, T* at, const C& x) {
      if constexpr (SideBySide) {
        Vectors::write_pairs(at, in_order(x));
      } else {
        Vectors::write_apart(at, side.lane, in_order(x));
      }
    }
    static C in_order(const C& x) { return Exchanged ? C{x.im, x.re} : x; }
  };

  /// Calls `work<Radix>()`, if the pass has one of these.
  template <int... Radix>
  static bool with_radix(const Pass& pass, const auto& work) {
    return ((pass.radix == Radix && (work.template operator()<Radix>(), true)) || ...);
  }

  /// Calls `work<Radix, Access>()`, if those are compiled for this end.
  static bool with_kernel(const Pass& pass, const End<T>& end, std::int64_t vectors,
                          const auto& work) {
    const Sequences<T>& all = end.sequences;
    if (all.count != vectors * Vectors::width || all.spacing.second != 1) return false;
    const auto with_access = [&]<class Access>(Access /*access*/) {
      return with_radix<3, 4, 5, 8>(
          pass, [&]<int Radix>() { work.template operator()<Radix, Access>(); });
    };
    const auto with_order = [&](auto side_by_side) {
      return end.is_exchanged ? with_access(InMemory<side_by_side(), true>{})
                              : with_access(InMemory<side_by_side(), false>{});
    };
    if constexpr (!Vectors::prefers_apart) {
      if (all.step == 2) return with_order(std::true_type{});
    }
    if constexpr (Vectors::quad == 2) return with_order(std::false_type{});
    return false;
  }

  static void fetch(Lookaheads& ahead, std::intptr_t& next) {
    Lookahead& current = ahead[0];
    const std::intptr_t end = next + current.for_butterfly;
    for (std::intptr_t at = next; at < end; at += cache_line) prefetch<2>(at);
    next = end;
    if (next >= current.end_of_row) [[unlikely]] {
      current.end_of_row += current.pitch;
      if (--current.rows == 0) current = std::exchange(ahead[1], {});
      next = current.end_of_row - current.row;
      if (current.rows <= 0) current = {.end_of_row = next + 1};
    }
  }

  template <int Radix>
  static void butterfly(const Pass& pass, const auto& load, const auto& store) {
    const auto root = [roots = pass.roots.data()](std::int64_t k) {
      return Vectors::broadcast(roots[k]);
    };
    if constexpr (Radix == any_radix) {
      // Not an array of C, whose constructor would zero it.
      alignas(C) std::array<std::byte, sizeof(C) * algorithm::largest_radix> paired;
      algorithm::transform_odd(pass.radix, reinterpret_cast<C*>(paired.data()), load, root, store);
    } else if constexpr (Radix % 2 == 1) {
      auto paired = [&]<int... J>(std::integer_sequence<int, J...>) {
        return std::array{load(J)...};
      }(std::make_integer_sequence<int, Radix>{});
      algorithm::transform_odd(std::integral_constant<int, Radix>{}, paired.data(), load, root,
                               store);
    } else {
      auto y = algorithm::transform_by_halves<Radix>(load, root);
      unroll<Radix>([&](int k) { store(k, y[k]); });
    }
  }

  template <int Radix, class In, class Out>
  [[gnu::noinline]] COREWISE_KERNEL static void run(const Pass& pass, const Side& input,
                                                    const Side& output, std::int64_t groups,
                                                    std::int64_t butterflies, Lookaheads& ahead) {
    // Copies, which no store can change.
    const Side in = input;
    const Side out = output;
    std::intptr_t next = ahead[0].next;
    const auto run_group = [&](std::int64_t group, const auto& twiddled) {
      const T* from = in.data + (group * in.group);
      T* to = out.data + (group * out.group);
      for (std::int64_t i = 0; i < butterflies; ++i, from += in.butterfly, to += out.butterfly) {
        fetch(ahead, next);
        butterfly<Radix>(
            pass, [&](std::int64_t j) { return In::read(in, from + (j * in.element)); },
            [&](std::int64_t k, const C& y) {
              Out::write(out, to + (k * out.element), twiddled(k, y));
            });
      }
    };
    const auto unchanged = [](std::int64_t /*k*/, const C& y) { return y; };
    if constexpr (std::is_same_v<Out, InPanel>) {
      run_group(0, unchanged);
      for (std::int64_t p = 1; p < groups; ++p) {
        const std::complex<T>* const twiddles = pass.twiddles.data() + (p * (pass.radix - 1));
        run_group(p, [&](std::int64_t k, const C& y) {
          return k == 0 ? y : y * Vectors::broadcast(twiddles[k - 1]);
        });
      }
    } else {
      const auto scaled = [&](std::int64_t /*k*/, const C& y) { return y * Vector<T>(out.scale); };
      for (std::int64_t q = 0; q < groups; ++q)
        out.scale == 1 ? run_group(q, unchanged) : run_group(q, scaled);
    }
    ahead[0].next = next;
  }
};

}  // namespace corewise::detail::native::COREWISE_ISA
