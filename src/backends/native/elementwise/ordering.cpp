#include "algorithm/ordering.hpp"

#include <array>
#include <cmath>
#include <corewise/view.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "backends/native/providers.hpp"
#include "backends/native/runtime/loop.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native {
namespace {

template <class T>
T* item(const Run& run, std::size_t operand, std::int64_t i) {
  return reinterpret_cast<T*>(run.operands[operand].data + (i * run.operands[operand].step));
}

template <class T>
View<const T, 1> first_input(const Run& run, std::int64_t i) {
  return {item<const T>(run, 0, i), run.operands[0].shape, run.operands[0].strides};
}

template <class T>
void sort(const Run& run) {
  const std::int64_t n = run.operands[0].shape[0];
  const Scratch spare(n * std::int64_t{sizeof(T)});
  for (std::int64_t i = 0; i < run.count; ++i) {
    const View<const T, 1> values = first_input<T>(run, i);
    T* sorted = item<T>(run, 1, i);
    for (std::int64_t j = 0; j < n; ++j) sorted[j] = values[j];
    algorithm::sort(sorted, spare.as<T>(), n, [](T value) { return value; }, checkpoint);
  }
}

template <class T>
struct Placed {
  T value;
  std::int64_t position;
};

struct ValueOfPlaced {
  auto operator()(const auto& placed) const { return placed.value; }
};

template <class T>
void argsort(const Run& run) {
  // Real numbers are sorted as their keys, so that one instance serves them all.
  using Item = Placed<std::conditional_t<StdComplex<T>, T, std::uint64_t>>;
  const std::int64_t n = run.operands[0].shape[0];
  const Scratch workspace(2 * n * std::int64_t{sizeof(Item)});
  Item* const items = workspace.as<Item>();
  for (std::int64_t i = 0; i < run.count; ++i) {
    const View<const T, 1> values = first_input<T>(run, i);
    for (std::int64_t j = 0; j < n; ++j) {
      if constexpr (StdComplex<T>) {
        items[j] = {values[j], j};
      } else {
        items[j] = {algorithm::sort_key(values[j]), j};
      }
    }
    algorithm::sort(items, items + n, n, ValueOfPlaced{}, checkpoint);
    auto* positions = item<std::int64_t>(run, 1, i);
    for (std::int64_t j = 0; j < n; ++j) positions[j] = items[j].position;
  }
}

template <class T>
void search(const Run& run) {
  constexpr std::int64_t group = 8;
  std::int64_t i = 0;
  for (; run.operands[0].step == 0 && i + group <= run.count; i += group) {
    std::array<T, group> values;
    for (std::int64_t j = 0; j < group; ++j) values[j] = *item<T>(run, 1, i + j);
    const View<const T, 1> sorted = first_input<T>(run, 0);
    const auto places = run.variant.upper ? algorithm::search_each<true>(sorted, values)
                                          : algorithm::search_each<false>(sorted, values);
    for (std::int64_t j = 0; j < group; ++j) *item<std::int64_t>(run, 2, i + j) = places[j];
  }
  for (; i < run.count; ++i) {
    *item<std::int64_t>(run, 2, i) =
        algorithm::search(first_input<T>(run, i), *item<T>(run, 1, i), run.variant.upper);
  }
}

}  // namespace

Answer prepare_ordering(const Request& request) {
  const PrimitiveId id = id_of(request);
  if (id != PrimitiveId::sort && id != PrimitiveId::argsort && id != PrimitiveId::search) return {};
  const auto n = static_cast<double>(request.geometry.layouts[0].core_shape[0]);
  const double search_cost = 4 * std::log2(n + 2);
  // A bool from elsewhere may be any byte, which C++ may not read as bool.
  return visit(request.dtypes[0] == bool_ ? uint8 : request.dtypes[0], [&]<class T>() {
    if (id == PrimitiveId::search)
      return accept(request, {.body = search<T>, .cost = search_cost}, "bisection");
    const Loop loop{.body = id == PrimitiveId::sort ? sort<T> : argsort<T>,
                    .cost = (n + 1) * 20,
                    .contiguous = 0b10};
    return accept(request, loop, "radix sort");
  });
}

}  // namespace corewise::detail::native
