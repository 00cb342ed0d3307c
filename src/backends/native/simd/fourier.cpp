// The kernels of fourier/kernels.hpp.

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>

#include "algorithm/fourier/butterflies.hpp"
#include "backends/native/fourier/kernels.hpp"
#include "backends/native/simd/complex_vectors.hpp"
#include "backends/native/simd/fourier_passes.hpp"
#include "backends/native/simd/prefetch.hpp"
#include "backends/native/simd/transpose.hpp"
#include "backends/native/simd/values.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

template <class T>
class Fourier : ComplexVectors<T> {
  using Base = ComplexVectors<T>;
  using Base::both, Base::quad, Base::width;
  using Base::broadcast, Base::bytes_at, Base::one, Base::picked;
  using Base::read, Base::read_pairs, Base::write, Base::write_pairs;
  using typename Base::C, typename Base::R, typename Base::V;

 public:
  COREWISE_KERNEL static void load(const Sequences<T>& from, T* panel, Spacing slots,
                                   std::int64_t vectors) {
    for (std::int64_t v = from.count / width; v < vectors; ++v) {
      for (std::int64_t r = 0; r < from.reals; ++r)
        V(0).store_aligned(panel + slots[r] + (v * both));
    }
    move<true>(from, panel, slots, 1);
  }

  COREWISE_KERNEL static void store(const Sequences<T>& to, const T* panel, Spacing slots,
                                    T scale) {
    move<false>(to, const_cast<T*>(panel), slots, scale);
  }

  COREWISE_KERNEL static void turn(const Turn<T>& given) {
    const Turn<T> turn = given;  // A copy, which no store can change.
    const std::int64_t row = turn.panel_vectors * both;
    const T* twiddle = turn.twiddles;
    for (std::int64_t group = 0; group < turn.panels * turn.panel_vectors; ++group) {
      std::array<const T*, width> rows;
      unroll<width>([&](int lane) {
        rows[lane] =
            turn.from + (std::min((group * width) + lane, turn.rows - 1) * turn.vectors * both);
      });
      T* to = turn.to + (group / turn.panel_vectors * turn.panel_step) +
              (group % turn.panel_vectors * both);
      for (std::int64_t v = 0; v < turn.vectors; ++v) {
        unroll<width / quad>([&](int i) {
          const auto part = [&](std::int64_t at) {
            return read_quad<T>([&](int lane) { return bytes_at(rows[lane] + at); });
          };
          Quad<T> re = part((v * both) + (i * quad));
          Quad<T> im = part((v * both) + (i * quad) + width);
          unroll<quad>([&](int j) {
            C x = C{R(re[j]), R(im[j])} * read(twiddle);
            if (turn.factors != nullptr) x = x * read(turn.factors + (group * both));
            write(to, x);
            twiddle += both;
            to += row;
          });
        });
      }
    }
  }

  COREWISE_KERNEL static void untangle_panel(T* panel, std::int64_t half, std::int64_t vectors,
                                             const std::complex<T>* twiddles, bool inverse) {
    const std::int64_t row = vectors * both;
    const auto put = [&](T* to, const C& x) { write(to, inverse ? C{x.im, x.re} : x); };
    for (std::int64_t k = 0; 2 * k <= half; ++k) {
      C twiddle = inverse ? conjugate(broadcast(twiddles[k])) : broadcast(twiddles[k]);
      for (std::int64_t at = 0; at < row; at += both) {
        T* const low = panel + (k * row) + at;
        T* const high = panel + ((half - k) * row) + at;
        auto [a, b] = algorithm::untangled(read(low), read(high), twiddle);
        put(high, b);
        put(low, a);
      }
    }
  }

  COREWISE_KERNEL static void untangle(const std::complex<T>* from, std::complex<T>* to,
                                       std::int64_t half, const std::complex<T>* twiddles,
                                       bool inverse, T scale) {
    const R sign(inverse ? -1 : 1);
    std::int64_t k = 1;
    for (; 2 * (k + width - 1) <= half; k += width) {
      C twiddle = read_run<1>(twiddles + k);
      auto [a, b] = algorithm::untangled(read_run<1>(from + k), read_run<-1>(from + half - k),
                                         C{twiddle.re, twiddle.im * sign});
      write_run<-1>(to + half - k, b * R(scale));
      write_run<1>(to + k, a * R(scale));
    }
    for (; 2 * k <= half; ++k) {
      auto [a, b] = algorithm::untangled(one(from[k]), one(from[half - k]),
                                         one(inverse ? std::conj(twiddles[k]) : twiddles[k]));
      to[half - k] = {b.re.v * scale, b.im.v * scale};
      to[k] = {a.re.v * scale, a.im.v * scale};
    }
  }

  COREWISE_KERNEL static void multiply(std::complex<T>* to, const std::complex<T>* a,
                                       const std::complex<T>* b, std::int64_t count,
                                       bool conjugates, T scale) {
    const T signed_scale = conjugates ? -scale : scale;
    std::int64_t k = 0;
    // The parts stay side by side: (x + iy) (u + iv) is (x, y) u + (y, x) (-v, v).
    const V signs = picked(V(-signed_scale), V(signed_scale), [](int i) { return i % 2 * width; });
    for (; k + (width / 2) <= count; k += width / 2) {
      const V x = V::load_unaligned(reinterpret_cast<const T*>(a + k));
      const V w = V::load_unaligned(reinterpret_cast<const T*>(b + k));
      const V crossed = picked(x, x, [](int i) { return i ^ 1; }) *
                        (picked(w, w, [](int i) { return i | 1; }) * signs);
      fma(x, picked(w, w, [](int i) { return i & ~1; }) * V(scale), crossed)
          .store_unaligned(reinterpret_cast<T*>(to + k));
    }
    for (; k < count; ++k) {
      const auto x = one(a[k]) * one({b[k].real() * scale, b[k].imag() * signed_scale});
      to[k] = {x.re.v, x.im.v};
    }
  }

 private:
  static C reversed(const C& x) {
    constexpr auto mirror = [](int i) { return width - 1 - i; };
    return {R(picked(x.re.v, x.re.v, mirror)), R(picked(x.im.v, x.im.v, mirror))};
  }

  /// Of neighbours from `first` on, upwards or downwards.
  template <int Direction>
  static C read_run(const std::complex<T>* first) {
    if constexpr (Base::prefers_apart)
      return Base::read_apart(reinterpret_cast<const T*>(first), 2 * Direction);
    return Direction > 0 ? read_pairs(first) : reversed(read_pairs(first - width + 1));
  }

  template <int Direction>
  static void write_run(std::complex<T>* first, const C& x) {
    if constexpr (Base::prefers_apart)
      return Base::write_apart(reinterpret_cast<T*>(first), 2 * Direction, x);
    Direction > 0 ? write_pairs(first, x) : write_pairs(first - width + 1, reversed(x));
  }

  template <bool Loading>
  static void move(Sequences<T> all, T* panel, Spacing slots, T scale) {
    const std::int64_t whole = all.count / width;
    const Spacing spacing = all.spacing;
    std::int64_t moved = all.reals;  // Of each sequence in the whole vectors.
    if (all.step == 2 && spacing.second == 1 && all.reals % 2 == 0) {
      move_pairs_side_by_side<Loading>(all, panel, slots, scale);
    } else if (all.step == 1) {
      move_reals_side_by_side<Loading>(all, panel, slots, scale);
    } else if (spacing.second == 1 && (quad == 2 || spacing.pair == 2)) {
      move_transposed<Loading>(all, panel, slots, scale);
      moved -= all.reals % quad;
    } else {
      moved = 0;
    }
    for (std::int64_t i = moved == all.reals ? whole * width : 0; i < all.count; ++i) {
      T* const lane = panel + (i / width * both) + (i % width);
      T* const sequence = all.data + (i * all.step);
      for (std::int64_t r = i < whole * width ? moved : 0; r < all.reals; ++r)
        Loading ? lane[slots[r]] = sequence[spacing[r]]
                : sequence[spacing[r]] = lane[slots[r]] * scale;
    }
  }

  template <bool Loading>
  static void move_pairs_side_by_side(const Sequences<T>& all, T* panel, Spacing slots, T scale) {
    const std::int64_t end = all.count / width * both;
    for (std::int64_t row = 0; 2 * row < all.reals; ++row) {
      T* const pairs = all.data + (row * all.spacing.pair);
      T* const re = panel + (row * slots.pair);
      T* const im = re + slots.second;
      for (std::int64_t at = 0; at < end; at += both) {
        if constexpr (Loading) {
          const C x = read_pairs(pairs + at);
          x.re.v.store_aligned(re + at);
          x.im.v.store_aligned(im + at);
        } else {
          write_pairs(pairs + at,
                      C{R(V::load_aligned(re + at)), R(V::load_aligned(im + at))} * R(scale));
        }
      }
    }
  }

  template <bool Loading>
  static void move_reals_side_by_side(const Sequences<T>& all, T* panel, Spacing slots, T scale) {
    for (std::int64_t r = 0; r < all.reals; ++r) {
      for (std::int64_t v = 0; v < all.count / width; ++v) {
        T* const reals = all.data + all.spacing[r] + (v * width);
        T* const slot = panel + slots[r] + (v * both);
        Loading ? V::load_unaligned(reals).store_aligned(slot)
                : (V::load_aligned(slot) * V(scale)).store_unaligned(reals);
      }
    }
  }

  template <bool Loading>
  static void move_transposed(const Sequences<T>& all, T* panel, Spacing slots, T scale) {
    // In a stack, as many sequences again are next to be written.
    auto next = reinterpret_cast<std::intptr_t>(all.data) +
                (all.count * all.step * std::int64_t{sizeof(T)});
    for (std::int64_t v = 0; v < all.count / width; ++v) {
      T* first = all.data + (v * width * all.step);
      T* slot = panel + (v * both);
      const auto address = [&](int lane) { return bytes_at(first + (lane * all.step)); };
      for (std::int64_t r = 0; r + quad <= all.reals; r += quad) {
        Quad<T> values;
        if constexpr (Loading) {
          values = read_quad<T>(address);
          unroll<quad>([&](int i) { values[i].store_aligned(slot + slots[i]); });
        } else {
          unroll<quad>([&](int i) { values[i] = V::load_aligned(slot + slots[i]) * V(scale); });
          write_quad<T>(address, values);
          prefetch_lines<2>(next, std::max<int>(quad * vector_bytes / cache_line, 1));
          next += quad * vector_bytes;
        }
        first += all.spacing[quad];
        slot += slots[quad];
      }
    }
  }
};

template <class T>
constexpr FourierKernels<T> kernels_for{.load = Fourier<T>::load,
                                        .store = Fourier<T>::store,
                                        .butterflies = FourierPasses<T>::between_panels,
                                        .first_butterflies = FourierPasses<T>::first,
                                        .last_butterflies = FourierPasses<T>::last,
                                        .turn = Fourier<T>::turn,
                                        .untangle_panel = Fourier<T>::untangle_panel,
                                        .untangle = Fourier<T>::untangle,
                                        .multiply = Fourier<T>::multiply};

}  // namespace

constinit const FourierKernels<float> fourier_float = kernels_for<float>;
constinit const FourierKernels<double> fourier_double = kernels_for<double>;

}  // namespace corewise::detail::native::COREWISE_ISA
