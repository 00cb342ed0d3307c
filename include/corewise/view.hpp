#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace corewise {

/// Typed, strided access to host memory. It checks no bounds.
template <class T, std::size_t Rank>
class View {
 public:
  /// `strides` count bytes. Both lists hold `Rank` entries. It and its copies hold on to `owner`.
  View(T* data, const std::int64_t* shape, const std::int64_t* strides,
       std::shared_ptr<const void> owner = {})
      : data_(data), owner_(std::move(owner)) {
    for (std::size_t axis = 0; axis != Rank; ++axis) {
      shape_[axis] = shape[axis];
      steps_[axis] = strides[axis] / static_cast<std::int64_t>(sizeof(T));
    }
  }

  T* data() const { return data_; }
  std::int64_t shape(std::size_t axis) const { return shape_[axis]; }

  std::int64_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t extent : shape_) count *= extent;
    return count;
  }

  template <std::integral... Indices>
    requires(sizeof...(Indices) == Rank)
  T& operator()(Indices... indices) const {
    [[maybe_unused]] std::size_t axis = 0;
    std::int64_t offset = 0;
    ((offset += static_cast<std::int64_t>(indices) * steps_[axis++]), ...);
    return data_[offset];
  }

  T& operator[](std::int64_t index) const
    requires(Rank == 1)
  {
    return (*this)(index);
  }

 private:
  T* data_;
  std::array<std::int64_t, Rank> shape_{};
  std::array<std::int64_t, Rank> steps_{};
  std::shared_ptr<const void> owner_;
};

}  // namespace corewise
