#include "api/number_format.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <corewise/elementwise.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/dtypes.hpp"

namespace corewise::detail {
namespace {

constexpr std::size_t precision = 8;

std::string chars(auto value, auto... format) {
  std::array<char, 400> buffer;
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value, format...).ptr};
}

double parsed(const std::string& text) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// The number with the fewest digits that rounds to `value` in `dtype`.
double shortest(double value, DType dtype) {
  if (dtype == float32)
    return parsed(chars(static_cast<float>(value), std::chars_format::scientific));
  for (int digits = 0; dtype == float16 && digits < 5; ++digits) {
    const double candidate = parsed(chars(value, std::chars_format::scientific, digits));
    if (Half(candidate) == value) return candidate;
  }
  return value;
}

/// Where NumPy turns to exponents, since the digits before the point would not all be significant.
double exponent_threshold(DType dtype, double for_float64) {
  if (dtype == float64) return for_float64;
  return dtype == float32 ? 1e6 : 1e3;
}

std::string padded_left(const std::string& text, std::size_t width, char fill = ' ') {
  return std::string(width - std::min(width, text.size()), fill) + text;
}

struct Digits {
  std::string whole;
  std::string fraction;
  std::string exponent;  ///< With its sign.

  explicit Digits(std::string text) {
    const auto cut = [&](char mark) {
      const std::size_t at = text.find(mark);
      if (at == std::string::npos) return std::string();
      std::string tail = text.substr(at + 1);
      text.resize(at);
      return tail;
    };
    exponent = cut('e');
    fraction = cut('.');
    whole = text;
  }
};

/// A column of real numbers with their points aligned.
class FloatColumn {
 public:
  FloatColumn(const Array& x, bool always_signed)
      : values_(x.to_vector<double>()), dtype_(x.dtype()), always_signed_(always_signed) {
    double largest = 0;
    double least = INFINITY;
    for (const double value : values_) {
      if (!std::isfinite(value) || value == 0) continue;
      largest = std::max(largest, std::abs(value));
      least = std::min(least, std::abs(value));
    }
    const bool wide =
        largest >= exponent_threshold(dtype_, 1e8) || least < 1e-4 || largest / least > 1e3;
    format_ = wide ? std::chars_format::scientific : std::chars_format::fixed;
    for (const double value : values_) {
      if (!std::isfinite(value)) continue;
      const Digits digits = needed_digits(value);
      whole_width_ = std::max(whole_width_, digits.whole.size());
      fraction_width_ = std::max(fraction_width_, digits.fraction.size());
      exponent_width_ = std::max(exponent_width_, digits.exponent.size());
    }
    const std::size_t after_whole = 1 + fraction_width_ + (wide ? 1 + exponent_width_ : 0);
    width_ = whole_width_ + after_whole;
    for (const double value : values_) {
      if (!std::isfinite(value)) width_ = std::max(width_, special(value).size());
    }
  }

  std::string operator[](std::size_t i) const {
    const double value = values_[i];
    if (!std::isfinite(value)) return padded_left(special(value), width_);
    Digits digits = needed_digits(value);
    if (format_ == std::chars_format::fixed) {
      digits.fraction.resize(fraction_width_, ' ');
      return padded_left(digits.whole + '.' + digits.fraction, width_);
    }
    if (digits.fraction.size() < fraction_width_) digits = rounded(value, fraction_width_);
    return padded_left(digits.whole + '.' + digits.fraction + 'e' + digits.exponent[0] +
                           padded_left(digits.exponent.substr(1), exponent_width_ - 1, '0'),
                       width_);
  }

 private:
  std::string with_sign(const std::string& text) const {
    return always_signed_ && text[0] != '-' ? '+' + text : text;
  }

  std::string special(double value) const {
    return with_sign(std::isnan(value) ? "nan" : chars(value));
  }

  Digits rounded(double value, std::size_t places) const {
    return Digits(with_sign(chars(value, format_, static_cast<int>(places))));
  }

  Digits needed_digits(double value) const {
    Digits digits(with_sign(chars(shortest(value, dtype_), format_)));
    if (digits.fraction.size() > precision) digits = rounded(value, precision);
    digits.fraction.resize(digits.fraction.find_last_not_of('0') + 1);
    return digits;
  }

  std::vector<double> values_;
  DType dtype_;
  bool always_signed_;
  std::chars_format format_;
  std::size_t whole_width_ = 0;
  std::size_t fraction_width_ = 0;
  std::size_t exponent_width_ = 0;
  std::size_t width_ = 0;
};

template <class T>
std::vector<std::string> format_integers(const Array& x) {
  std::vector<std::string> words;
  std::size_t width = 0;
  for (const T value : x.to_vector<T>())
    width = std::max(width, words.emplace_back(chars(value)).size());
  for (std::string& word : words) word = padded_left(word, width);
  return words;
}

std::string python_float(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  const double size = std::abs(value);
  const bool plain = size == 0 || (size >= 1e-4 && size < exponent_threshold(dtype, 1e16));
  return chars(shortest(value, dtype),
               plain ? std::chars_format::fixed : std::chars_format::scientific);
}

}  // namespace

std::vector<std::string> format_elements(const Array& x) {
  if (kind(x.dtype()) == 'i') return format_integers<std::int64_t>(x);
  if (kind(x.dtype()) == 'u') return format_integers<std::uint64_t>(x);
  std::vector<std::string> words;
  if (x.dtype() == bool_) {
    for (const bool value : x.to_vector<bool>())
      words.push_back(padded_left(value ? "True" : "False", x.ndim() == 0 ? 0 : 5));
    return words;
  }
  const FloatColumn reals(real(x), false);
  for (std::int64_t i = 0; i < x.size(); ++i) words.push_back(reals[i]);
  if (!is_complex(x.dtype())) return words;
  const FloatColumn imaginaries(imag(x), true);
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] += imaginaries[i];
    words[i].insert(words[i].find_last_not_of(' ') + 1, 1, 'j');
  }
  return words;
}

std::string format_number(const Array& x) {
  if (!is_inexact(x.dtype())) return format_elements(x)[0];
  const auto value = x.item<std::complex<double>>();
  const std::string re = python_float(value.real(), real_dtype(x.dtype()));
  if (!is_complex(x.dtype())) return re.find_first_of(".en") == std::string::npos ? re + ".0" : re;
  std::string im = python_float(value.imag(), real_dtype(x.dtype())) + 'j';
  if (re == "0") return im;
  return '(' + re + (im[0] == '-' ? "" : "+") + im + ')';
}

}  // namespace corewise::detail
