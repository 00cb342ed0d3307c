#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "algorithm/selection.hpp"
#include "api/compose.hpp"
#include "api/host/kernels.hpp"
#include "api/host/vectors.hpp"

namespace corewise::detail {
namespace {

/// `items` is contiguous, as `ranks` is.
template <class Item>
void partition_items(std::span<Item> items, const Vector<std::int64_t>& ranks, const auto& key) {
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
        []<class T>(const Vector<T>& line, const Vector<std::int64_t>& at,
                    const View<T, 1>& result) {
          for (std::int64_t i = 0; i < line.size(); ++i) result[i] = line[i];
          partition_items(std::span(result.data(), line.size()), at, [](T item) { return item; });
        },
        {.name = "partition"});
    return kernel(x, ranks, {.out = out, .casting = Casting::unsafe});
  }

  static Array positions(const Array& x, const Array& ranks, const Array& out) {
    static const auto kernel =
        gufunc<Types...>("(n),(k)->(n)",
                         []<class T>(const Vector<T>& line, const Vector<std::int64_t>& at,
                                     const View<std::int64_t, 1>& result) {
                           for (std::int64_t i = 0; i < line.size(); ++i) result[i] = i;
                           partition_items(std::span(result.data(), line.size()), at,
                                           [&](std::int64_t i) { return line[i]; });
                         },
                         {.name = "argpartition"});
    return kernel(x, ranks, {.out = out});
  }
};

}  // namespace

Array partition_on_host(const Array& x, const std::vector<std::int64_t>& ranks, std::int64_t axis,
                        bool gives_positions) {
  const bool has_loop =
      x.dtype() == float64 || x.dtype() == float32 || x.dtype() == int64 || x.dtype() == int32;
  if (!are_on_host({x}) || !has_loop || x.size() == 0) return {};
  if (!gives_positions && x.shape(axis) <= longest_line_to_sort) return {};
  using Kernels = Partitions<std::int32_t, std::int64_t, float, double>;
  const Array lines = moveaxis(x, axis, -1);
  const Array out = empty_beside(x, lines.shape(), gives_positions ? int64 : x.dtype());
  const Array at = backend(x.device()).array(ranks);
  return moveaxis((gives_positions ? Kernels::positions : Kernels::values)(lines, at, out), -1,
                  axis);
}

}  // namespace corewise::detail
