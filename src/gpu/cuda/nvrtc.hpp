#pragma once

#include <string>

#include "gpu/cuda/api.hpp"

namespace corewise::detail::gpu::cu {

/// NVIDIA's compiler, behind the kernel cache. It makes CUBINs, since a driver refuses the PTX of
/// any later release.
class Nvrtc {
 public:
  /// For a driver of that major release, and an architecture such as 90.
  Nvrtc(int release, int architecture);

  std::string cubin(const std::string& source) const;

 private:
  std::string compile(const std::string& source) const;

  NvrtcFunctions nvrtc_{};
  std::string version_;
  std::string target_;
  bool has_own_cache_ = false;
};

}  // namespace corewise::detail::gpu::cu
