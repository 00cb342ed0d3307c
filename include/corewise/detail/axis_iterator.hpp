#pragma once

#include <compare>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace corewise::detail {

/// Goes along the first axis of `Range`, which must outlive it, and gives `range[i]` as `Entry`.
///
/// It has random access only to true elements. An algorithm such as `std::sort` would take a row
/// for a copy, and overwrite it.
template <class Range, class Entry>
class AxisIterator {
  static constexpr bool gives_elements = std::is_reference_v<Entry>;

 public:
  using value_type = std::remove_cvref_t<Entry>;
  using reference = Entry;
  using difference_type = std::int64_t;
  using iterator_category =
      std::conditional_t<gives_elements, std::random_access_iterator_tag, std::input_iterator_tag>;

  AxisIterator() = default;
  AxisIterator(const Range& range, std::int64_t position) : range_(&range), position_(position) {}

  Entry operator*() const { return static_cast<Entry>((*range_)[position_]); }
  AxisIterator& operator++() {
    ++position_;
    return *this;
  }
  AxisIterator operator++(int) { return {*range_, position_++}; }
  bool operator==(const AxisIterator& other) const { return position_ == other.position_; }

  auto operator<=>(const AxisIterator& other) const { return position_ <=> other.position_; }
  std::int64_t operator-(const AxisIterator& other) const { return position_ - other.position_; }
  AxisIterator& operator+=(std::int64_t steps) {
    static_assert(gives_elements, "corewise: only a View of one dimension has random access");
    position_ += steps;
    return *this;
  }
  AxisIterator& operator-=(std::int64_t steps) { return *this += -steps; }
  AxisIterator& operator--() { return *this -= 1; }
  AxisIterator operator--(int) { return (*this -= 1) + 1; }
  Entry operator[](std::int64_t steps) const { return *(*this + steps); }
  friend AxisIterator operator+(AxisIterator at, std::int64_t steps) { return at += steps; }
  friend AxisIterator operator+(std::int64_t steps, AxisIterator at) { return at += steps; }
  friend AxisIterator operator-(AxisIterator at, std::int64_t steps) { return at -= steps; }

 private:
  const Range* range_ = nullptr;
  std::int64_t position_ = 0;
};

}  // namespace corewise::detail
