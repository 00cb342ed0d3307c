#include "backends/gpu/cuda/nvrtc.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backends/common/kernel_cache.hpp"

namespace corewise::detail::gpu::cu {

Nvrtc::Nvrtc(int driver_version, int architecture)
    : toolkit_{.driver_version = driver_version, .release = driver_version / 1000},
      target_(text("--gpu-architecture=sm_", architecture)) {
  const auto has_ours = [&](const std::vector<int>& known) {
    return std::ranges::binary_search(known, architecture);
  };
  const std::vector<int> known = open();
  if (has_ours(known)) return;
  const std::string refusal =
      text(version_, " cannot compile for this GPU, which is sm_", architecture);
  if (known.empty() || architecture > known.front())
    throw BackendError(refusal + "; install a later NVRTC");
  // Each release drops the oldest GPUs, which its driver may still run.
  while (--toolkit_.release >= earliest_release) {
    try {
      if (has_ours(open())) return;
    } catch (const BackendError& error) {
      throw BackendError(text(refusal, ", and for an earlier one: ", error.what()));
    }
  }
  throw BackendError(text(refusal, "; the oldest that it knows is sm_", known.front()));
}

std::vector<int> Nvrtc::open() {
  const SharedLibrary library = toolkit_.open("nvrtc", "COREWISE_NVRTC");
  NvrtcFunctions& functions = nvrtc_;
  COREWISE_NVRTC_FUNCTIONS(COREWISE_FIND)
  int major = 0;
  int minor = 0;
  nvrtc_.get_version(&major, &minor);
  has_own_cache_ = std::pair(major, minor) >= std::pair(12, 9);
  version_ = text("NVRTC ", major, '.', minor);
  if (major > toolkit_.driver_version / 1000) {
    throw BackendError(text(toolkit_.describe_driver(), ", and cannot load what ", version_,
                            " compiles; name an earlier one in COREWISE_NVRTC"));
  }
  int count = 0;
  nvrtc_.count_architectures(&count);
  std::vector<int> architectures(count);
  nvrtc_.get_architectures(architectures.data());
  std::ranges::sort(architectures);
  return architectures;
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
