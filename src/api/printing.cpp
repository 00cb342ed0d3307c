#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "api/number_format.hpp"
#include "core/array_state.hpp"
#include "core/text.hpp"

namespace corewise {
namespace {

// NumPy's defaults.
constexpr std::size_t line_width = 75;
constexpr std::int64_t most_elements = 1000;
constexpr std::int64_t edge_items = 3;

/// Nested brackets around the elements, with the middle of each long axis left out of a large
/// array.
class Printer {
 public:
  Printer(const Array& x, std::string_view comma)
      : shape_(x.shape()), comma_(comma), summary_(x.size() > most_elements) {
    // Each long axis becomes two, (2, edge_items), so that what is shown is still a view.
    Dims shape;
    Dims strides;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      if (elided(axis)) {
        shape.push_back(2);
        strides.push_back((shape_[axis] - edge_items) * x.strides()[axis]);
      }
      if (shape_[axis] == 1) continue;
      shape.push_back(elided(axis) ? edge_items : shape_[axis]);
      strides.push_back(x.strides()[axis]);
    }
    words_ = detail::format_elements(x.size() == 1 ? x : detail::view_of(x, shape, strides));
  }

  /// `indent` is the column at which the first entry starts.
  std::string block(std::size_t axis, std::size_t indent, std::size_t width) {
    if (axis == shape_.size()) return words_[next_++];
    const std::size_t depth = shape_.size() - axis - 1;
    const std::int64_t entries = elided(axis) ? (2 * edge_items) + 1 : shape_[axis];
    std::string text = "[";
    std::size_t column = indent;
    for (std::int64_t i = 0; i < entries; ++i) {
      const std::string entry =
          elided(axis) && i == edge_items ? "..." : block(axis + 1, indent + 1, width - 1);
      if (i > 0) {
        text += comma_;
        column += comma_.size() + 1;
        if (depth > 0 || column + entry.size() >= width) {
          text.resize(text.find_last_not_of(' ') + 1);
          text.append(std::max<std::size_t>(depth, 1), '\n').append(indent, ' ');
          column = indent;
        } else {
          text += ' ';
        }
      }
      text += entry;
      column += entry.size();
    }
    return text + ']';
  }

 private:
  bool elided(std::size_t axis) const { return summary_ && shape_[axis] > 2 * edge_items; }

  const Dims& shape_;
  std::string_view comma_;
  bool summary_;
  std::vector<std::string> words_;
  std::size_t next_ = 0;
};

}  // namespace

std::string to_string(const Array& array) {
  if (detail::is_traced(array)) return repr(array);
  if (array.ndim() == 0) return detail::format_number(array);
  return array.size() == 0 ? "[]" : Printer(array, "").block(0, 1, line_width);
}

std::string repr(const Array& array) {
  if (detail::is_traced(array))
    return detail::text("traced(shape=", array.shape(), ", dtype=", array.dtype(), ')');
  const std::string prefix = "array(";
  const bool empty = array.size() == 0;
  std::string text =
      prefix + (empty ? "[]" : Printer(array, ",").block(0, prefix.size() + 1, line_width - 1));

  std::vector<std::string> notes;
  if (array.size() > most_elements || (empty && array.ndim() != 1))
    notes.push_back(detail::text("shape=", array.shape()));
  const DType dtype = array.dtype();
  const bool implied = dtype == bool_ || dtype == int64 || dtype == float64 || dtype == complex128;
  if (empty || !implied) notes.push_back(detail::text("dtype=", dtype));
  if (notes.empty()) return text + ')';

  const std::string tail = detail::join(notes) + ')';
  text += ',';
  const std::size_t last_line = text.size() - (text.rfind('\n') + 1);
  return text +
         (last_line + 1 + tail.size() > line_width ? '\n' + std::string(prefix.size(), ' ') : " ") +
         tail;
}

std::ostream& operator<<(std::ostream& stream, const Array& array) {
  return stream << to_string(array);
}

}  // namespace corewise
