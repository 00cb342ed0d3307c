#include "gpu/cuda/nvrtc.hpp"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "backend/kernel_cache.hpp"

namespace corewise::detail::gpu::cu {

Nvrtc::Nvrtc(int release, int architecture)
    : target_(text("--gpu-architecture=sm_", architecture)) {
  const SharedLibrary library = open_library("nvrtc", "COREWISE_NVRTC", release);
  NvrtcFunctions& functions = nvrtc_;
  COREWISE_NVRTC_FUNCTIONS(COREWISE_FIND)
  int major = 0;
  int minor = 0;
  nvrtc_.get_version(&major, &minor);
  has_own_cache_ = major >= 13;
  version_ = text("NVRTC ", major, '.', minor);
}

std::string Nvrtc::cubin(const std::string& source) const {
  KernelCache cache;
  const std::string key = text(version_, ' ', target_, '\n', source);
  if (std::optional<std::string> known = cache.find(key)) return *std::move(known);
  std::string made = compile(source);
  cache.store(key, made);
  return made;
}

std::string Nvrtc::compile(const std::string& source) const {
  Handle program = nullptr;
  if (const Status status =
          nvrtc_.create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
      status != 0) {
    fail<BackendError>("cuda", version_, " cannot take a kernel's source: error ", status);
  }
  const std::unique_ptr<Handle, Status (*)(Handle*)> owner(&program, nvrtc_.destroy);
  const auto fetch = [&](auto get_size, auto get) {
    Size size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };
  // Programs say where they want a fused multiply-add.
  std::vector options{target_.c_str(), "--fmad=false", "--disable-warnings"};
  if (has_own_cache_) options.push_back("--no-cache");
  if (nvrtc_.compile(program, options.size(), options.data()) != 0) {
    fail<BackendError>("cuda", version_, " cannot compile a kernel with ", target_, ": ",
                       fetch(nvrtc_.get_log_size, nvrtc_.get_log).substr(0, 2000));
  }
  return fetch(nvrtc_.get_cubin_size, nvrtc_.get_cubin);
}

}  // namespace corewise::detail::gpu::cu
