#include "platform/cpu_quota.hpp"

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>

#include "support.hpp"

namespace test {
namespace {

using Files = std::map<std::string, std::string>;

std::optional<std::int64_t> quota_with(const Files& files) {
  const std::filesystem::path root =
      std::filesystem::temp_directory_path() / ("corewise-quota-" + std::to_string(getpid()));
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content << '\n';
  }
  const std::optional<std::int64_t> quota = corewise::detail::platform::cpu_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

TEST(CpuQuota, TheLeastOfNestedGroupsCounts) {
  Files files{{"proc/self/cgroup", "0::/pods/one/job"},
              {"sys/fs/cgroup/pods/one/job/cpu.max", "max 100000"},
              {"sys/fs/cgroup/pods/two/cpu.max", "100000 100000"}};
  EXPECT_EQ(quota_with(files), std::nullopt);
  files["sys/fs/cgroup/cpu.max"] = "800000 100000";
  EXPECT_EQ(quota_with(files), 8);
  files["sys/fs/cgroup/pods/one/cpu.max"] = "125000 50000";
  files["sys/fs/cgroup/pods/one/job/cpu.max"] = "400000 100000";
  EXPECT_EQ(quota_with(files), 3);
  EXPECT_EQ(quota_with({}), std::nullopt);
}

TEST(CpuQuota, Version1CountsInAContainerThatSeesOnlyItsOwnGroup) {
  const std::string mount = "sys/fs/cgroup/cpu,cpuacct";
  Files files{{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc/job\n0::/"},
              {"proc/self/mountinfo",
               "30 25 0:26 /other /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
               "31 25 0:27 /docker/abc /" +
                   mount + " ro,nosuid master:11 - cgroup cgroup rw,cpu,cpuacct"},
              {mount + "/cpu.cfs_quota_us", "400000"},
              {mount + "/cpu.cfs_period_us", "100000"},
              {mount + "/job/cpu.cfs_quota_us", "-1"},
              {mount + "/job/cpu.cfs_period_us", "100000"}};
  EXPECT_EQ(quota_with(files), 4);
  files[mount + "/job/cpu.cfs_quota_us"] = "50000";
  EXPECT_EQ(quota_with(files), 1);
}

}  // namespace
}  // namespace test
