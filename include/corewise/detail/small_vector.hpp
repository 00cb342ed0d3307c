#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

namespace corewise::detail {

/// A vector whose first `Inline` elements need no allocation, which keeps small calls cheap.
template <class T, std::size_t Inline>
class SmallVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() = default;
  SmallVector(T only) { push_back(std::move(only)); }
  SmallVector(std::initializer_list<T> values) { append({values.begin(), values.size()}); }
  SmallVector(const std::vector<T>& values) { append(values); }
  explicit SmallVector(std::span<const T> values) { append(values); }

  static SmallVector filled(std::size_t count, const T& value) {
    SmallVector result;
    while (result.size() < count) result.push_back(value);
    return result;
  }

  std::size_t size() const { return spilled_.empty() ? local_size_ : spilled_.size(); }
  bool empty() const { return size() == 0; }
  T* data() { return spilled_.empty() ? local_.data() : spilled_.data(); }
  const T* data() const { return spilled_.empty() ? local_.data() : spilled_.data(); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }
  T& back() { return end()[-1]; }
  const T& back() const { return end()[-1]; }

  void push_back(T value) {
    if (spilled_.empty() && local_size_ < Inline) {
      local_[local_size_++] = std::move(value);
    } else {
      spill(std::move(value));
    }
  }

  void append(std::span<const T> values) {
    for (const T& value : values) push_back(value);
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    if (a.size() != b.size()) return false;
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  [[gnu::noinline]] void spill(T value) {
    for (std::size_t i = 0; i < local_size_; ++i) spilled_.push_back(std::move(local_[i]));
    local_size_ = 0;
    spilled_.push_back(std::move(value));
  }

  std::array<T, Inline> local_{};
  std::size_t local_size_ = 0;
  std::vector<T> spilled_;
};

}  // namespace corewise::detail
