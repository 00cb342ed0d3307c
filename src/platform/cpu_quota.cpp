#include "platform/cpu_quota.hpp"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace corewise::detail::platform {
namespace {

using Path = std::filesystem::path;

/// Where the group `top` of a hierarchy, and all below it, can be seen.
struct CgroupMount {
  bool is_v2;
  Path top;
  Path folder;
};

bool lists_cpu(const std::string& controllers) {
  return (',' + controllers + ',').find(",cpu,") != std::string::npos;
}

std::vector<CgroupMount> cgroup_mounts(const Path& root) {
  // The usual places, since a sandbox may not list them.
  std::vector<CgroupMount> mounts{{true, "/", "/sys/fs/cgroup"},
                                  {false, "/", "/sys/fs/cgroup/cpu"}};
  std::ifstream table(root / "proc/self/mountinfo");
  for (std::string line; std::getline(table, line);) {
    // id parent device top folder options... - type source controllers
    std::istringstream fields(line);
    std::string word;
    std::string top;
    std::string folder;
    std::string type;
    fields >> word >> word >> word >> top >> folder;
    while (fields >> word && word != "-") continue;
    fields >> type >> word >> word;
    if (type == "cgroup2" || (type == "cgroup" && lists_cpu(word)))
      mounts.push_back({type == "cgroup2", top, folder});
  }
  return mounts;
}

/// A group without one holds "max" in v2, and -1 in v1.
std::optional<std::int64_t> own_quota(const Path& group, bool is_v2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (is_v2) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(((quota - 1) / period) + 1) : std::nullopt;
}

/// The path of this process's group.
Path own_group(const Path& root, bool is_v2) {
  std::ifstream table(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(table, id, ':') &&
                                          std::getline(table, controllers, ':') &&
                                          std::getline(table, path);) {
    if (is_v2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return "/";
}

}  // namespace

std::optional<std::int64_t> cpu_quota(const Path& root) {
  std::optional<std::int64_t> least;
  for (const CgroupMount& mount : cgroup_mounts(root)) {
    Path group = root / mount.folder.relative_path();
    const auto heed = [&] {
      if (const std::optional<std::int64_t> quota = own_quota(group, mount.is_v2))
        least = std::min(*quota, least.value_or(*quota));
    };
    heed();
    for (const Path& name : own_group(root, mount.is_v2).lexically_relative(mount.top)) {
      if (name == "..") break;
      group /= name;
      heed();
    }
  }
  return least;
}

}  // namespace corewise::detail::platform
