#include "algorithm/ordering.hpp"

#include <cmath>
#include <corewise/view.hpp>

#include "backend/native/loop.hpp"
#include "backend/native/providers.hpp"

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
  for (std::int64_t i = 0; i < run.count; ++i)
    algorithm::sort(first_input<T>(run, i), item<T>(run, 1, i));
}

template <class T>
void argsort(const Run& run) {
  const Scratch keyed(run.operands[0].shape[0] * std::int64_t{sizeof(algorithm::Keyed<T>)});
  for (std::int64_t i = 0; i < run.count; ++i) {
    algorithm::argsort(first_input<T>(run, i), item<std::int64_t>(run, 1, i),
                       keyed.as<algorithm::Keyed<T>>());
  }
}

template <class T>
void search(const Run& run) {
  for (std::int64_t i = 0; i < run.count; ++i) {
    *item<std::int64_t>(run, 2, i) =
        algorithm::search(first_input<T>(run, i), *item<T>(run, 1, i), run.variant.upper);
  }
}

template <class T>
void gather(const Run& run) {
  const Items source = run.operands[0];
  const Items indices = run.operands[1];
  const Items out = run.operands[2];
  const std::int64_t size = source.shape[0];
  const std::int64_t stride = source.strides[0];
  for (std::int64_t i = 0; i < run.count; ++i) {
    const std::int64_t index = *reinterpret_cast<std::int64_t*>(indices.data + (i * indices.step));
    if (index < -size || index >= size) [[unlikely]] {
      run.report_failure(i);
      return;  // The call is lost, and one example makes the message.
    }
    const std::int64_t offset = (i * source.step) + ((index < 0 ? index + size : index) * stride);
    *reinterpret_cast<T*>(out.data + (i * out.step)) = *reinterpret_cast<T*>(source.data + offset);
  }
}

}  // namespace

Answer prepare_ordering(const Request& request) {
  const std::string_view name = request.primitive.name;
  if (name != "sort" && name != "argsort" && name != "search" && name != "gather") return {};
  const auto n = static_cast<double>(request.geometry.layouts[0].core_shape[0]);
  const double search_cost = 4 * std::log2(n + 2);
  return visit(request.dtypes[0], [&]<class T>() {
    if (name == "gather") return accept(request, {.body = gather<T>, .cost = 2}, "gather");
    if (name == "search")
      return accept(request, {.body = search<T>, .cost = search_cost}, "bisection");
    const Loop loop{.body = name == "sort" ? sort<T> : argsort<T>,
                    .cost = (n + 1) * search_cost,
                    .contiguous = 0b10};
    return accept(request, loop, "introsort");
  });
}

}  // namespace corewise::detail::native
