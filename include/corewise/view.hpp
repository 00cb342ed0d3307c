#pragma once

#include <array>
#include <concepts>
#include <corewise/detail/axis_iterator.hpp>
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

  /// A read-only view of the same elements.
  template <std::same_as<std::remove_const_t<T>> Writable>
    requires std::is_const_v<T>
  View(const View<Writable, Rank>& other)
      : data_(other.data_), shape_(other.shape_), steps_(other.steps_), owner_(other.owner_) {}

  T* data() const { return data_; }
  std::array<std::int64_t, Rank> shape() const { return shape_; }
  std::int64_t shape(std::size_t axis) const { return shape_[axis]; }

  /// In bytes, as those of an Array are.
  std::array<std::int64_t, Rank> strides() const {
    std::array<std::int64_t, Rank> bytes = steps_;
    for (std::int64_t& stride : bytes) stride *= static_cast<std::int64_t>(sizeof(T));
    return bytes;
  }
  std::int64_t strides(std::size_t axis) const { return strides()[axis]; }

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

  /// One row, with the remaining axes.
  auto operator[](std::int64_t index) const
    requires(Rank > 1)
  {
    return View<T, Rank - 1>(data_ + (index * steps_[0]), &shape_[1], strides().data() + 1, owner_);
  }

  /// Along the first axis: the elements of a vector, or else the rows.
  auto begin() const
    requires(Rank > 0)
  {
    return detail::AxisIterator<View, decltype((*this)[0])>(*this, 0);
  }
  auto end() const
    requires(Rank > 0)
  {
    return decltype(begin())(*this, shape_[0]);
  }

 private:
  template <class, std::size_t>
  friend class View;

  T* data_;
  std::array<std::int64_t, Rank> shape_{};
  std::array<std::int64_t, Rank> steps_{};
  std::shared_ptr<const void> owner_;
};

}  // namespace corewise
