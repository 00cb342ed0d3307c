#include "api/host_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <corewise/detail/host_views.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "algorithm/masks.hpp"
#include "algorithm/ordering.hpp"
#include "algorithm/selection.hpp"
#include "api/compose.hpp"
#include "core/long_call.hpp"

namespace corewise::detail {
namespace {

template <class T>
using Vector = View<const T, 1>;

bool are_on_host(std::initializer_list<Input> inputs) {
  return std::ranges::all_of(inputs, [](const Input& x) {
    return x.array() == nullptr ||
           (x.array()->device().backend().memory->is_host() && !is_traced(*x.array()));
  });
}

/// `items` is contiguous, as `ranks` is.
template <class Item>
void partition_items(std::span<Item> items, Vector<std::int64_t> ranks, const auto& key) {
  if constexpr (std::is_floating_point_v<decltype(key(items[0]))>) {
    const auto is_number = [&](const Item& x) { return !std::isnan(key(x)); };
    if (!std::ranges::all_of(items, is_number))
      items = items.first(algorithm::move_to_front(items, is_number));
  }
  algorithm::select_each(items, std::span(ranks.data(), ranks.size()), 0, key);
}

template <class... Types>
struct Partitions {
  static Array values(const Array& x, const Array& ranks, const Array& out) {
    static const auto kernel = gufunc<Types...>(
        "(n),(k)->(n)",
        []<class T>(Vector<T> line, Vector<std::int64_t> at, View<T, 1> result) {
          for (std::int64_t i = 0; i < line.size(); ++i) result[i] = line[i];
          partition_items(std::span(result.data(), line.size()), at, [](T item) { return item; });
        },
        {.name = "partition"});
    return kernel(x, ranks, {.out = out, .casting = Casting::unsafe});
  }

  static Array positions(const Array& x, const Array& ranks, const Array& out) {
    static const auto kernel = gufunc<Types...>(
        "(n),(k)->(n)",
        []<class T>(Vector<T> line, Vector<std::int64_t> at, View<std::int64_t, 1> result) {
          for (std::int64_t i = 0; i < line.size(); ++i) result[i] = i;
          partition_items(std::span(result.data(), line.size()), at,
                          [&](std::int64_t i) { return line[i]; });
        },
        {.name = "argpartition"});
    return kernel(x, ranks, {.out = out});
  }
};

std::byte* bytes_of(const Array& x) { return address_of(x.state()).host(); }

bool are_dense_on_host(const Array& x, const Array& index) {
  return is_eager() && x.device() == index.device() &&
         are_on_host({borrowed(x), borrowed(index)}) && x.size() != 0 && index.size() != 0 &&
         index.c_contiguous() && x.c_contiguous();
}

/// Between the elements of `x` that the mask selects and those of `packed`. Another thread may have
/// changed the mask since it was counted, so this watches the room.
template <bool Gathering>
void move_selected(const Array& x, const Array& mask, const Array& packed) {
  std::optional<LongCall> long_call;
  if (x.size() > 1 << 15) long_call.emplace();
  visit(x.dtype(), [&]<class T>() {
    std::byte* const whole = bytes_of(x);
    std::byte* const few = bytes_of(packed);
    const auto move = [=, room = packed.size()](std::int64_t place, std::int64_t rank, auto count) {
      std::byte* const a = whole + (place * sizeof(T));
      std::byte* const b = few + (rank * sizeof(T));
      if (rank + count <= room)
        std::memcpy(Gathering ? b : a, Gathering ? a : b, count * sizeof(T));
    };
    algorithm::for_each_selected(reinterpret_cast<const std::uint8_t*>(bytes_of(mask)), x.size(),
                                 move);
  });
}

std::int64_t count_selected(const Array& mask) {
  if (mask.size() > 512) return count_nonzero(mask).item<std::int64_t>();
  return mask.size() - std::count(bytes_of(mask), bytes_of(mask) + mask.size(), std::byte{0});
}

/// False if a position is out of range.
template <class T>
bool gather_few(const Array& x, const Array& positions, const Array& result) {
  const std::int64_t n = x.size();
  const std::byte* const from = bytes_of(x);
  std::byte* to = bytes_of(result);
  for (const std::int64_t at :
       std::span(reinterpret_cast<const std::int64_t*>(bytes_of(positions)), positions.size())) {
    if (at < -n || at >= n) return false;
    std::memcpy(to, from + ((at < 0 ? at + n : at) * sizeof(T)), sizeof(T));
    to += sizeof(T);
  }
  return true;
}

/// Sets `is_plain` unless some value needs the care that the composition takes.
void interpolate(Vector<double> x, Vector<double> knots, Vector<double> values, double left,
                 double right, View<double, 1> line, bool& is_plain) {
  const std::int64_t last = knots.size() - 1;
  is_plain = std::isfinite(knots[last] - knots[0]);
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
      low = is_next ? low + 1
                    : std::clamp<std::int64_t>(algorithm::search(knots, at, true), 1, last) - 1;
    }
    const double slope = (values[low + 1] - values[low]) / (knots[low + 1] - knots[low]);
    line[i] = at == knots[low] ? values[low] : (slope * (at - knots[low])) + values[low];
    is_plain = is_plain && std::isfinite(line[i]);
  }
}

}  // namespace

Array partition_on_host(const Array& x, const std::vector<std::int64_t>& ranks, std::int64_t axis,
                        bool gives_positions) {
  const bool has_loop =
      x.dtype() == float64 || x.dtype() == float32 || x.dtype() == int64 || x.dtype() == int32;
  if (!are_on_host({x}) || !has_loop || x.size() == 0) return {};
  using Kernels = Partitions<std::int32_t, std::int64_t, float, double>;
  const Array lines = moveaxis(x, axis, -1);
  const Array out = empty_beside(x, lines.shape(), gives_positions ? int64 : x.dtype());
  const Array at = backend(x.device()).array(ranks);
  return moveaxis((gives_positions ? Kernels::positions : Kernels::values)(lines, at, out), -1,
                  axis);
}

Array select_on_host(const Array& x, const Array& index) {
  if (!are_dense_on_host(x, index) || index.ndim() == 0) return {};
  if (index.dtype() == bool_ && index.shape() == x.shape()) {
    Array result = new_array(x.device(), x.dtype(), Dims{count_selected(index)});
    if (result.size() != 0) move_selected<true>(x, index, result);
    return result;
  }
  if (index.dtype() != int64 || x.ndim() != 1 || index.size() > 1 << 14) return {};
  const Array result = new_array(x.device(), x.dtype(), index.shape());
  return visit(x.dtype(),
               [&]<class T>() { return gather_few<T>(x, index, result) ? result : Array{}; });
}

bool assign_on_host(const Array& x, const Array& mask, const Array& values) {
  if (mask.dtype() != bool_ || mask.shape() != x.shape() || values.dtype() != x.dtype() ||
      values.ndim() != 1 || !x.writeable() || !are_dense_on_host(x, mask) ||
      !are_dense_on_host(x, values)) {
    return false;
  }
  const auto overlaps_x = [&](const Array& other) {
    return std::less{}(bytes_of(other), bytes_of(x) + x.nbytes()) &&
           std::less{}(bytes_of(x), bytes_of(other) + other.nbytes());
  };
  if (overlaps_x(mask) || overlaps_x(values) || count_selected(mask) != values.size()) return false;
  move_selected<false>(x, mask, values);
  return true;
}

Array interp_on_host(const Array& x, const Array& knots, const Array& values, const Input& left,
                     const Input& right) {
  if (!are_on_host({x, knots, values, left, right}) || knots.size() == 1 ||
      result_type({values, left, right}) != float64)
    return {};
  static const auto kernel =
      gufunc("(m),(n),(n),(),()->(m),()",
             [](Vector<double> at, Vector<double> xp, Vector<double> fp, double below, double above,
                View<double, 1> line,
                bool& is_plain) { interpolate(at, xp, fp, below, above, line, is_plain); },
             {.name = "interp"});
  const auto [line, is_plain] = kernel(x.reshape(-1), knots, values, left, right);
  return is_plain.size() == 1 && is_plain ? line.reshape(x.shape()) : Array{};
}

}  // namespace corewise::detail
