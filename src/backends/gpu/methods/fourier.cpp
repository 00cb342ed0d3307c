// A Fourier transform that is too long for one thread.

#include "backends/common/fourier_steps.hpp"
#include "backends/gpu/methods/methods.hpp"

namespace corewise::detail::gpu {

Array long_transform(const Task& task) {
  transform_in_steps(task[0], task[1], task.computation().variant);
  return {};
}

}  // namespace corewise::detail::gpu
