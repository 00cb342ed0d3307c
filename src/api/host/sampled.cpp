#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "algorithm/ordering.hpp"
#include "api/compose.hpp"
#include "api/host/kernels.hpp"
#include "api/host/vectors.hpp"

namespace corewise::detail {
namespace {

/// Sets `is_plain` unless some value needs the care that the composition takes.
void interpolate(const Vector<double>& x, const Vector<double>& knots, const Vector<double>& values,
                 double left, double right, const View<double, 1>& line, bool& is_plain) {
  const std::int64_t last = knots.size() - 1;
  is_plain = std::isfinite(knots[last] - knots[0]);
  // Searches that go side by side wait for memory together.
  constexpr std::int64_t group = 8;
  std::array<std::int64_t, group> places{};
  std::int64_t first_searched = -group;
  const auto search = [&](std::int64_t i) {
    if (i >= first_searched + group) {
      first_searched = i;
      std::array<double, group> points;
      for (std::int64_t j = 0; j < group; ++j) points[j] = x[std::min(i + j, x.size() - 1)];
      places = algorithm::search_each<true>(knots, points);
    }
    return std::clamp<std::int64_t>(places[i - first_searched], 1, last) - 1;
  };
  for (std::int64_t i = 0, low = 0; i < x.size(); ++i) {
    const double at = x[i];
    if (!(at >= knots[0] && at < knots[last])) {
      line[i] = at < knots[0]      ? left
                : at > knots[last] ? right
                : std::isnan(at)   ? at
                                   : values[last];
      continue;
    }
    // Points often come in order.
    if (!(at >= knots[low] && at < knots[low + 1])) {
      const bool is_next = low + 1 < last && at >= knots[low + 1] && at < knots[low + 2];
      low = is_next ? low + 1 : search(i);
    }
    const double slope = (values[low + 1] - values[low]) / (knots[low + 1] - knots[low]);
    line[i] = at == knots[low] ? values[low] : (slope * (at - knots[low])) + values[low];
    is_plain = is_plain && std::isfinite(line[i]);
  }
}

/// `out[i]` has the first tap over `signal[i - before]`.
template <class T>
void slide_taps(const T* signal, std::int64_t length, const T* taps, std::int64_t tap_count,
                std::int64_t before, T* out, std::int64_t count) {
  constexpr std::int64_t group = 64 / sizeof(T);
  for (std::int64_t i = 0; i < count;) {
    const std::int64_t at = i - before;
    if (at >= 0 && at + group + tap_count - 1 <= length) {
      std::array<T, group> sums{};
      for (std::int64_t k = 0; k < tap_count; ++k) {
#pragma GCC unroll 16
        for (std::int64_t j = 0; j < group; ++j) sums[j] += signal[at + k + j] * taps[k];
      }
      std::ranges::copy(sums, out + i);
      i += group;
      continue;
    }
    T sum = 0;
    for (std::int64_t k = std::max<std::int64_t>(-at, 0); k < std::min(tap_count, length - at); ++k)
      sum += signal[at + k] * taps[k];
    out[i++] = sum;
  }
}

}  // namespace

Array interp_on_host(const Array& x, const Array& knots, const Array& values, const Input& left,
                     const Input& right) {
  if (!are_on_host({x, knots, values, left, right}) || knots.size() == 1 ||
      result_type({values, left, right}) != float64)
    return {};
  static const auto kernel =
      gufunc("(m),(n),(n),(),()->(m),()",
             [](const Vector<double>& at, const Vector<double>& xp, const Vector<double>& fp,
                double below, double above, const View<double, 1>& line,
                bool& is_plain) { interpolate(at, xp, fp, below, above, line, is_plain); },
             {.name = "interp"});
  const auto [line, is_plain] =
      kernel(x.reshape(-1), ascontiguousarray(knots), ascontiguousarray(values), left, right);
  return is_plain.size() == 1 && is_plain ? line.reshape(x.shape()) : Array{};
}

Array slide_on_host(const Array& signal, const Array& taps, std::int64_t before,
                    std::int64_t after) {
  const bool are_few = taps.size() <= 16 || (taps.size() <= 64 && signal.size() <= 64);
  if (!are_few || !are_host_vectors(signal, taps)) return {};
  const auto slide = [&]<class T>(T) {
    const std::int64_t count = before + signal.size() - taps.size() + 1 + after;
    Array result = new_array(signal.device(), signal.dtype(), Dims{count});
    const auto long_call = long_call_for(count);
    slide_taps(elements_of<T>(signal).data(), signal.size(), elements_of<T>(taps).data(),
               taps.size(), before, elements_of<T>(result).data(), count);
    return result;
  };
  return signal.dtype() == float64 ? slide(0.0) : signal.dtype() == float32 ? slide(0.0F) : Array{};
}

}  // namespace corewise::detail
