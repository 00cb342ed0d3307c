#pragma once

// What the host kernels share.

#include <algorithm>
#include <corewise/detail/host_views.hpp>
#include <corewise/view.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <utility>

#include "core/array_state.hpp"
#include "core/long_call.hpp"
#include "core/shape.hpp"
#include "operation/engine.hpp"

namespace corewise::detail {

template <class T>
using Vector = View<const T, 1>;

/// Up to so many elements, a plain loop ends before the engine would have begun.
inline constexpr std::int64_t few_elements = 512;

inline bool are_on_host(std::initializer_list<Input> inputs) {
  return std::ranges::all_of(inputs, [](const Input& x) {
    return x.array() == nullptr ||
           (x.array()->device().backend().memory->is_host() && !is_traced(*x.array()));
  });
}

/// Whether its elements can be read now, and lie one step apart in row-major order.
inline bool is_host_vector(const Array& x) {
  return settled_view(x).first != nullptr && x.size() != 0 && (x.ndim() == 1 || x.c_contiguous());
}

inline bool are_host_vectors(const Array& a, const Array& b) {
  return is_host_vector(a) && is_host_vector(b) && a.device() == b.device();
}

/// A bool from elsewhere may be any byte, which C++ may not read as bool.
inline DType readable(DType dtype) { return dtype == bool_ ? uint8 : dtype; }

inline std::byte* bytes_of(const Array& x) { return address_of(x.state()).host(); }

/// Of a host vector, which must outlive it. `T` need only have the size of its elements.
template <class T>
View<T, 1> elements_of(const Array& x) {
  const std::int64_t size = x.size();
  const std::int64_t stride = x.ndim() == 1 ? x.strides()[0] : std::int64_t{sizeof(T)};
  return {reinterpret_cast<T*>(bytes_of(x)), &size, &stride};
}

/// A kernel that writes one of them while it reads the other must first ask this.
inline bool may_overlap(const Array& a, const Array& b) {
  const auto starts_before_end = [](const ArrayState& x, const ArrayState& y) {
    const auto* const start = static_cast<const std::byte*>(x.buffer.get()) + x.block.begin;
    return std::less{}(start, static_cast<const std::byte*>(y.buffer.get()) + y.block.end);
  };
  return starts_before_end(a.state(), b.state()) && starts_before_end(b.state(), a.state());
}

/// A LongCall if there is that much to do. Other threads may then change the operands, so a kernel
/// checks each index as it uses it.
inline std::optional<LongCall> long_call_for(std::int64_t elements) {
  if (elements <= 1 << 15) return std::nullopt;
  return std::optional<LongCall>(std::in_place);
}

}  // namespace corewise::detail
