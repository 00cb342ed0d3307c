#include <corewise/backends.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/environment.hpp"
#include "gpu/cuda/api.hpp"

namespace corewise::detail {
namespace {

std::string& offered_cuda_folder() {
  static std::string folder;
  return folder;
}

}  // namespace

void offer_cuda(std::string folder) { offered_cuda_folder() = std::move(folder); }

gpu::SharedLibrary gpu::cu::open_library(std::string_view stem, const char* setting, int release,
                                         int lag) {
  const std::string remedy = text("install corewise[cuda], or name the library in ", setting);
  if (const auto chosen = environment(setting); !chosen.empty())
    return {{std::string(chosen)}, remedy};
  // A driver runs what was made for its own release or an earlier one.
  std::vector<std::string> paths;
  for (int major = release; major >= 12; --major) {
    const std::string file = text("lib", stem, ".so.", major - lag);
    if (!offered_cuda_folder().empty()) paths.push_back(text(offered_cuda_folder(), '/', file));
    paths.push_back(file);
    paths.push_back("/usr/local/cuda/lib64/" + file);
  }
  if (paths.empty()) throw BackendError(text("wants a driver for CUDA 12 or later, got ", release));
  return {paths, remedy};
}

}  // namespace corewise::detail
