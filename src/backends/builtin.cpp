// The library's own back ends: a line each.

#include <vector>

#include "backends/blas/blas.hpp"
#include "backends/disk/disk.hpp"
#include "backends/gpu/gpu.hpp"
#include "backends/native/native.hpp"
#include "dispatch/backend.hpp"

namespace corewise::detail {

std::vector<Registration> builtin_backends() {
  return {
      {.name = "native", .open = single(native::open)},
      {.name = "blas", .open = single(blas::open)},
      {.name = "disk", .open = single(disk::open), .is_on_request = true},
      {.name = "cuda", .open = gpu::cu::open, .is_numbered = true},
      {.name = "opencl", .open = gpu::cl::open, .is_on_request = true, .is_numbered = true},
  };
}

}  // namespace corewise::detail
