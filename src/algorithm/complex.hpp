#pragma once

// Complex numbers over any `Real`, and the functions that let one source serve both fields.

namespace corewise::detail::algorithm {

template <class Real>
struct Complex {
  Real re;
  Real im = Real(0);

  friend Complex operator+(const Complex& a, const Complex& b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend Complex operator-(const Complex& a, const Complex& b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend Complex operator-(const Complex& a) { return {-a.re, -a.im}; }
  friend Complex operator*(const Complex& a, const Real& b) { return {a.re * b, a.im * b}; }
  friend Complex operator/(const Complex& a, const Real& b) { return {a.re / b, a.im / b}; }
  friend Complex operator*(const Complex& a, const Complex& b) {
    return {fnma(a.im, b.im, a.re * b.re), fma(a.im, b.re, a.re * b.im)};
  }
  friend Complex fma(const Complex& a, const Complex& b, const Complex& c) {
    return {fnma(a.im, b.im, fma(a.re, b.re, c.re)), fma(a.im, b.re, fma(a.re, b.im, c.im))};
  }
  friend Complex fnma(const Complex& a, const Complex& b, const Complex& c) {
    return {fma(a.im, b.im, fnma(a.re, b.re, c.re)), fnma(a.im, b.re, fnma(a.re, b.im, c.im))};
  }
  friend Complex select(const auto& mask, const Complex& a, const Complex& b) {
    return {select(mask, a.re, b.re), select(mask, a.im, b.im)};
  }
};

template <class E>
inline constexpr bool is_complex = false;
template <class Real>
inline constexpr bool is_complex<Complex<Real>> = true;

template <class E>
auto real_part(const E& x) {
  if constexpr (is_complex<E>) {
    return x.re;
  } else {
    return x;
  }
}

template <class E>
E conjugate(const E& x) {
  if constexpr (is_complex<E>) {
    return {x.re, -x.im};
  } else {
    return x;
  }
}

/// sum + |x|².
template <class E, class Real>
Real add_square(const E& x, const Real& sum) {
  if constexpr (is_complex<E>) {
    return fma(x.im, x.im, fma(x.re, x.re, sum));
  } else {
    return fma(x, x, sum);
  }
}

/// |re| + |im|: a cheap size that is NaN if either part is.
template <class E>
auto magnitude(const E& x) {
  if constexpr (is_complex<E>) {
    return abs(x.re) + abs(x.im);
  } else {
    return abs(x);
  }
}

/// max(|re|, |im|): a cheap size that cannot overflow.
template <class E>
auto largest_part(const E& x) {
  if constexpr (is_complex<E>) {
    return max(abs(x.re), abs(x.im));
  } else {
    return abs(x);
  }
}

}  // namespace corewise::detail::algorithm
