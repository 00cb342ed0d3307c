#include <unistd.h>

#include <corewise/backends.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/gpu/cuda/api.hpp"
#include "core/environment.hpp"

namespace corewise::detail {
namespace {

std::vector<std::string>& offered_cuda_folders() {
  static std::vector<std::string> folders;
  return folders;
}

}  // namespace

void offer_cuda(std::string folder) { offered_cuda_folders().push_back(std::move(folder)); }

std::string gpu::cu::Toolkit::describe_driver() const {
  return text("the driver is for CUDA ", driver_version / 1000, '.', driver_version % 1000 / 10);
}

gpu::SharedLibrary gpu::cu::Toolkit::open(std::string_view stem, const char* setting,
                                          int lag) const {
  if (release < earliest_release)
    throw BackendError(text(describe_driver(), "; install one for CUDA 12 or later"));
  const std::string remedy =
      text(describe_driver(), "; install corewise[", release == 12 ? "cuda12" : "cuda",
           "], or name the library in ", setting);
  if (const auto chosen = environment(setting); !chosen.empty())
    return {{std::string(chosen)}, remedy};
  // A driver runs what was made for its own release or an earlier one.
  std::vector<std::string> paths;
  for (int major = release; major >= earliest_release; --major) {
    const std::string file = text("lib", stem, ".so.", major - lag);
    for (const std::string& folder : offered_cuda_folders()) {
      if (std::string path = text(folder, '/', file); access(path.c_str(), F_OK) == 0)
        paths.push_back(std::move(path));
    }
    paths.push_back(file);
    paths.push_back("/usr/local/cuda/lib64/" + file);
  }
  return {paths, remedy};
}

}  // namespace corewise::detail
