#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace corewise::detail {

/// An entry in a braced list of integers. Braces would refuse to narrow a std::size_t by
/// themselves.
struct AnyInteger {
  template <std::convertible_to<std::int64_t> T>
    requires(!std::floating_point<T>)
  AnyInteger(const T& given) : value(static_cast<std::int64_t>(given)) {}

  std::int64_t value;
};

/// Such as `std::array<std::size_t, 2>`, but no string.
template <class List>
concept IntegerList =
    std::integral<typename List::value_type> && sizeof(typename List::value_type) > 1 &&
    requires(const List& list) { list.begin(); };

/// A vector whose first `Inline` elements need no allocation, which keeps small calls cheap.
template <class T, std::size_t Inline>
class SmallVector {
  static constexpr bool holds_integers = std::is_same_v<T, std::int64_t>;

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() noexcept {}  // NOLINT(modernize-use-equals-default): `{}` would then zero `local_`
  SmallVector(T only) { push_back(std::move(only)); }
  SmallVector(std::initializer_list<std::conditional_t<holds_integers, AnyInteger, T>> values) {
    if constexpr (holds_integers) {
      for (const AnyInteger& entry : values) push_back(entry.value);
    } else {
      append({values.begin(), values.size()});
    }
  }
  template <IntegerList List>
    requires(holds_integers)
  SmallVector(const List& values) {
    for (const auto value : values) push_back(static_cast<T>(value));
  }
  SmallVector(const std::vector<T>& values) { append(values); }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { *this = std::move(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) *this = SmallVector(other);
    return *this;
  }

  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, Inline);
    data_ = capacity_ > Inline ? std::exchange(other.data_, other.local_) : local_;
    for (std::size_t i = 0; capacity_ == Inline && i < size_; ++i)
      local_[i] = std::move(other.local_[i]);
    return *this;
  }

  static SmallVector filled(std::size_t count, const T& value) {
    SmallVector result;
    while (result.size() < count) result.push_back(value);
    return result;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void push_back(T value) {
    const std::size_t size = size_;
    if (size == capacity_) grow(2 * size);
    data_[size] = std::move(value);
    size_ = size + 1;
  }

  /// `values` must not be this vector's own.
  void append(std::span<const T> values) {
    const std::size_t size = size_ + values.size();
    if (size > capacity_) grow(2 * size);
    T* next = end();
    for (const T& value : values) *next++ = value;
    size_ = size;
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    if (a.size() != b.size()) return false;
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* larger = new T[capacity];
    for (std::size_t i = 0; i < size_; ++i) larger[i] = std::move(data_[i]);
    release();
    data_ = larger;
    capacity_ = capacity;
  }

  void release() {
    if (data_ != local_) delete[] data_;
  }

  T* data_ = local_;
  std::size_t size_ = 0;
  std::size_t capacity_ = Inline;
  T local_[Inline];  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace corewise::detail
