#include <corewise/cuda.hpp>
#include <string_view>
#include <utility>

#include "backends/gpu/cuda/cuda.hpp"
#include "backends/gpu/methods/methods.hpp"

namespace corewise::cuda {
namespace {

using detail::gpu::gpu_of;
using detail::gpu::cu::Cuda;

void order(Device device, Stream earlier, Stream later) {
  if (earlier == later) return;
  gpu_of(device).with_driver(
      [&](detail::gpu::Driver& driver) { static_cast<Cuda&>(driver).order(earlier, later); });
}

}  // namespace

void* lend(const Array& x, Stream consumer) {
  const std::string_view name = x.device().name();
  if (name != "cuda" && !name.starts_with("cuda:")) {
    detail::fail<ValueError>("lend", "wants an array on cuda, got one on ", name,
                             "; use to_device");
  }
  detail::require_values(x);
  order(x.device(), nullptr, consumer);
  return detail::gpu::device_address(x);
}

Array borrow(void* data, DType dtype, bool writeable, const Dims& shape, const WrapOptions& options,
             Stream producer) {
  // That checks the shape, strides and alignment, and reads nothing.
  detail::ArrayState state = backend("native").wrap(data, dtype, writeable, shape, options).state();
  const auto& first = static_cast<const Cuda&>(gpu_of("cuda").driver());
  const int ordinal = detail::element_count(shape) == 0 ? 0 : first.ordinal_holding(data);
  const Device device(detail::device_name("cuda", ordinal));
  order(device, producer, nullptr);
  state.backend = &device.backend();
  return detail::make_array(std::move(state));
}

}  // namespace corewise::cuda
