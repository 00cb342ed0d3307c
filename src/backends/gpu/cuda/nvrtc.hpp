#pragma once

#include <string>
#include <vector>

#include "backends/gpu/cuda/api.hpp"

namespace corewise::detail::gpu::cu {

/// NVIDIA's compiler, behind the kernel cache. It makes CUBINs, since a driver refuses the PTX of
/// any later release.
class Nvrtc {
 public:
  /// The latest release that the driver can run and that knows the architecture, such as 90.
  /// Throws if there is none.
  Nvrtc(int driver_version, int architecture);

  /// Any thread may call it at any time.
  std::string cubin(const std::string& source) const;
  /// The other libraries of a release serve the same GPUs as its compiler.
  const Toolkit& toolkit() const { return toolkit_; }

 private:
  /// Returns the architectures that it compiles for, in ascending order.
  std::vector<int> open();
  std::string compile(const std::string& source) const;

  Toolkit toolkit_;
  NvrtcFunctions nvrtc_{};
  std::string version_;
  std::string target_;
  bool has_own_cache_ = false;
};

}  // namespace corewise::detail::gpu::cu
