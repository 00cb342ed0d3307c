// For what a device has no kernel for: the operands are copied to native, and the results back.

#include <cstddef>
#include <vector>

#include "backends/gpu/methods/methods.hpp"

namespace corewise::detail::gpu {

Array through_host(const Task& task) {
  const std::size_t inputs = task.operation.inputs();
  std::vector<Input> on_host;
  for (std::size_t i = 0; i < inputs; ++i) on_host.emplace_back(task[i].to_device("native"));
  Options options;
  for (std::size_t i = inputs; i < task.operands.size(); ++i)
    options.out.push_back(backend("native").empty(task[i].shape(), task[i].dtype()));
  Arrays results(options.out.size());
  const Array failed = execute_with_flags(task.operation, on_host, options, results);
  const Device device = task.operands.back().device();
  for (std::size_t i = inputs; i < task.operands.size(); ++i)
    copyto(task[i], results[i - inputs].to_device(device));
  return failed.defined() ? asarray(failed, bool_).to_device(device) : failed;
}

}  // namespace corewise::detail::gpu
