#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace plot {

/// Maps the range of some values onto a range of pixels.
class Scale {
 public:
  Scale(const std::vector<double>& values, double from, double to) : from_(from), to_(to) {
    const auto [least, most] = std::ranges::minmax(values);
    const double margin = std::max((most - least) * 0.03,
                                   least == most ? 1 + std::abs(most) : std::abs(most) * 1e-12);
    low_ = least - margin;
    high_ = most + margin;
  }

  double operator()(double value) const {
    return from_ + ((value - low_) / (high_ - low_) * (to_ - from_));
  }

  /// About six round numbers in the range.
  std::vector<double> ticks() const {
    double step = std::pow(10, std::floor(std::log10(high_ - low_)));
    if (high_ - low_ < 4 * step) step /= high_ - low_ < 2 * step ? 5 : 2;
    std::vector<double> values;
    for (int i = 0; i <= 10; ++i) {
      const double value = (std::ceil(low_ / step) + i) * step;
      if (value <= high_) values.push_back(value);
    }
    return values;
  }

 private:
  double from_;
  double to_;
  double low_;
  double high_;
};

/// Draws the points (x, y) and the line through (x, curve).
inline void write_svg(const std::string& path, const std::vector<double>& x,
                      const std::vector<double>& y, const std::vector<double>& curve) {
  const Scale across(x, 70, 880);
  const Scale up(y, 460, 20);
  std::ofstream svg(path);
  svg << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 900 500' font-family='sans-serif' "
         "font-size='13'>\n<rect width='900' height='500' fill='white'/>\n";
  for (const double tick : across.ticks()) {
    svg << "<path d='M" << across(tick) << " 20V460' stroke='#e4e4e4'/><text x='" << across(tick)
        << "' y='480' text-anchor='middle'>" << tick << "</text>\n";
  }
  for (const double tick : up.ticks()) {
    svg << "<path d='M70 " << up(tick) << "H880' stroke='#e4e4e4'/><text x='62' y='" << up(tick) + 4
        << "' text-anchor='end'>" << tick << "</text>\n";
  }
  svg << "<g fill='#4878a8' fill-opacity='0.5'>\n";
  for (std::size_t i = 0; i < x.size(); ++i) {
    svg << "<circle cx='" << across(x[i]) << "' cy='" << up(y[i]) << "' r='1.6'/>\n";
  }
  svg << "</g>\n<polyline fill='none' stroke='#d0442c' stroke-width='2' points='";
  for (std::size_t i = 0; i < x.size(); ++i) svg << across(x[i]) << ',' << up(curve[i]) << ' ';
  svg << "'/>\n</svg>\n";
  svg.close();
  if (!svg) throw std::runtime_error("cannot write " + path);
}

}  // namespace plot
