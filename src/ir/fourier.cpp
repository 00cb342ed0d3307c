// A short Fourier transform as IR: the passes of algorithm/fourier/, on two locals in turn.

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "algorithm/fourier/butterflies.hpp"
#include "algorithm/fourier/passes.hpp"
#include "core/dtypes.hpp"
#include "ir/cores.hpp"

namespace corewise::detail::ir {
namespace {

using Term = algorithm::Complex<Value>;

Term term_at(const Window& vector, Index i) {
  const Number x = vector.read(vector.place(i));
  return {x.re, x.im};
}

void put_term(const Window& vector, Index i, const Term& x) {
  vector.write(vector.place(i), {x.re, x.im});
}

template <class T>
Window table_of(const std::vector<std::complex<T>>& numbers) {
  const auto bytes = std::as_bytes(std::span(numbers));
  return {.local = new_table(dtype_of<T>, std::make_shared<const std::vector<std::byte>>(
                                              bytes.begin(), bytes.end())),
          .stored = dtype_of<std::complex<T>>,
          .computed = dtype_of<std::complex<T>>,
          .shape = std::ssize(numbers),
          .strides = 2};
}

void add_butterfly(std::int64_t radix, const auto& load, const auto& root, const auto& store) {
  const auto store_all = [&](const auto& results) {
    for (std::int64_t k = 0; const Term& result : results) store(k++, result);
  };
  if (radix == 2) return store_all(algorithm::transform_by_halves<2>(load, root));
  if (radix == 4) return store_all(algorithm::transform_by_halves<4>(load, root));
  if (radix == 8) return store_all(algorithm::transform_by_halves<8>(load, root));
  std::vector<Term> paired(radix, Term{{}, {}});
  algorithm::transform_odd(radix, paired.data(), load, root, store);
}

template <class T>
void add_pass(const algorithm::FourierPass<T>& pass, const Window& from, const Window& to) {
  const auto root = [&](std::int64_t k) {
    return Term{number(dtype_of<T>, pass.roots[k].real()),
                number(dtype_of<T>, pass.roots[k].imag())};
  };
  const auto for_all_q = [&](Index p, const auto& twiddled) {
    loop(0, pass.stride, [&](Index q) {
      const Index in = offset(q, pass.stride, p);
      const Index out = offset(q, pass.stride * pass.radix, p);
      add_butterfly(
          pass.radix,
          [&](std::int64_t j) { return term_at(from, in + (j * pass.stride * pass.count)); }, root,
          [&](std::int64_t k, const Term& y) {
            put_term(to, out + (k * pass.stride), twiddled(k, y));
          });
    });
  };
  for_all_q(0, [](std::int64_t /*k*/, const Term& y) { return y; });
  if (pass.count == 1) return;
  const Window twiddles = table_of(pass.twiddles);
  loop(1, pass.count, [&](Index p) {
    for_all_q(p, [&](std::int64_t k, const Term& y) {
      return k == 0 ? y : y * term_at(twiddles, offset(k - 1, pass.radix - 1, p));
    });
  });
}

/// The inverse is the transform of the numbers with their parts exchanged, exchanged again.
template <class T>
void add_transform(Variant variant, const Window& in, const Window& out) {
  const std::int64_t n = std::max(in.shape[0], out.shape[0]);
  const auto turned = [&](Term x) { return variant.inverse ? Term{x.im, x.re} : x; };
  Window terms = new_window(dtype_of<std::complex<T>>, n);
  Window spare = new_window(terms.computed, n);
  const Value zero = number(dtype_of<T>, 0);
  loop(0, in.shape[0], [&](Index k) {
    const Term x = term_at(in, k);
    put_term(terms, k, turned({x.re, x.im.defined() ? x.im : zero}));
  });
  if (!is_complex(out.computed)) {
    loop(1, (n + 1) / 2, [&](Index k) {
      const Term x = term_at(in, k);
      put_term(terms, n - k, turned({x.re, -x.im}));
    });
    for (const std::int64_t k : {std::int64_t{0}, n % 2 == 0 ? n / 2 : 0})
      put_term(terms, k, turned({term_at(in, k).re, zero}));
  }
  for (const algorithm::FourierPass<T>& pass : algorithm::passes_of<T>(n)) {
    add_pass(pass, terms, spare);
    std::swap(terms, spare);
  }
  const Value scale = number(dtype_of<T>, algorithm::scale_of(variant.scaling, n));
  loop(0, out.shape[0], [&](Index k) {
    const Term y = turned(term_at(terms, k));
    put_term(out, k, variant.scaling == Scaling::none ? y : y * scale);
  });
}

}  // namespace

bool has_fourier_transform(std::int64_t n) {
  return n <= longest_transform && algorithm::largest_radix_of(n) <= largest_prime_in_transform;
}

void add_fourier_transform(Variant variant, const Window& in, const Window& out) {
  real_dtype(in.computed) == float32 ? add_transform<float>(variant, in, out)
                                     : add_transform<double>(variant, in, out);
}

}  // namespace corewise::detail::ir
