#pragma once

// Calls of cuBLAS and cuSOLVER on the device of the array `on`. Each counts as one launch.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "backends/gpu/cuda/cuda.hpp"
#include "backends/gpu/methods/methods.hpp"
#include "core/counters.hpp"

namespace corewise::detail::gpu::cu {

void with_cuda(const Array& on, const auto& work) {
  gpu_of(on.device()).with_driver([&](Driver& driver) { work(static_cast<Cuda&>(driver)); });
}

void run_in_cublas(const Array& on, std::string_view routine, const auto& call) {
  with_cuda(on, [&](Cuda& cuda) { cuda.call_cublas(routine, call); });
  totals.launches += 1;
}

void run_in_cusolver(const Array& on, std::string_view routine, const auto& call) {
  with_cuda(on, [&](Cuda& cuda) { cuda.call_cusolver(routine, call); });
  totals.launches += 1;
}

enum class WorkspaceFill : std::uint8_t { uninitialised, zeroed };

/// For a routine of cuSOLVER's generic interface. `size` gets the library and where to put the
/// bytes that are needed on the device and the host; `run` gets the library, those workspaces with
/// their sizes, and `info`.
void run_with_workspaces(const Array& on, std::string_view routine, void* info, const auto& size,
                         const auto& run, WorkspaceFill start = WorkspaceFill::uninitialised) {
  Size device_bytes = 0;
  Size host_bytes = 0;
  with_cuda(on, [&](Cuda& cuda) {
    cuda.call_cusolver(routine, [&](const Cusolver& library) {
      return size(library, &device_bytes, &host_bytes);
    });
  });
  const Namespace beside = backend(on.device());
  const auto words = static_cast<std::int64_t>(device_bytes / sizeof(std::uint64_t)) + 1;
  const Array on_device =
      start == WorkspaceFill::zeroed ? beside.zeros(words, uint64) : beside.empty(words, uint64);
  std::vector<std::byte> on_host(host_bytes);
  with_cuda(on, [&](Cuda& cuda) {
    cuda.call_cusolver(routine, [&](const Cusolver& library) {
      return run(library, device_address(on_device), device_bytes, on_host.data(), host_bytes,
                 info);
    });
    // Work in the queue may still use the host's part.
    if (host_bytes != 0) cuda.finish();
  });
  totals.launches += 1;
}

/// What a variant asks to be done to the matrix that it solves with.
inline Choice form_of(Variant variant, DType dtype) {
  if (!variant.transposed) return as_it_is;
  return variant.conjugate && is_complex(dtype) ? as_adjoint : as_transpose;
}

}  // namespace corewise::detail::gpu::cu
