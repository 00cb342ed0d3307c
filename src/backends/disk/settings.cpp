#include "backends/disk/settings.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "api/compose.hpp"
#include "core/environment.hpp"
#include "core/file.hpp"
#include "core/fork.hpp"
#include "core/scanner.hpp"
#include "operation/plan.hpp"

namespace corewise {
namespace detail::disk {
namespace {

constexpr std::int64_t largest_limit = std::int64_t{1} << 50;

std::int64_t configured_limit() {
  const std::string_view given = environment("COREWISE_MEMORY_LIMIT");
  if (given.empty()) return 1 << 30;
  const std::map<std::string_view, int> shifts{{"", 0},     {"K", 10}, {"KiB", 10}, {"M", 20},
                                               {"MiB", 20}, {"G", 30}, {"GiB", 30}};
  Scanner scanner(given);
  const std::int64_t count = whole_number(scanner.take_while(Scanner::is_digit)).value_or(0);
  const auto unit = shifts.find(scanner.word());
  if (unit == shifts.end() || !scanner.at_end() || count < 1 ||
      count > largest_limit >> unit->second) {
    fail<ValueError>("COREWISE_MEMORY_LIMIT",
                     "wants bytes, or a whole number of KiB, MiB or GiB, got \"", given, '"');
  }
  return count << unit->second;
}

std::string configured_folder() {
  for (const char* variable : {"COREWISE_SCRATCH_DIR", "TMPDIR"}) {
    if (!environment(variable).empty()) return std::filesystem::absolute(environment(variable));
  }
  return "/var/tmp";  // /tmp is often kept in memory.
}

Device best_host_device() {
  try {
    if (Device("blas").backend().automatic) return "blas";
  } catch (const BackendError&) {  // NOLINT(bugprone-empty-catch): there is none to prefer
  }
  return "native";
}

struct Settings {
  using Report = std::function<void(const corewise::disk::Progress&)>;

  static Settings& instance() {
    static Settings& settings = *new Settings;  // Arrays may outlive any static.
    return settings;
  }

  std::atomic<std::int64_t> limit = configured_limit();
  std::string folder = configured_folder();  ///< Guarded by `brief_mutex`.
  std::atomic<Device> device = best_host_device();
};

/// It is kept outside `Settings`, so that a binding can set it without opening any back end.
/// Guarded by `brief_mutex`.
std::shared_ptr<const Settings::Report>& report_slot() {
  static auto& slot = *new auto(std::make_shared<const Settings::Report>());
  return slot;
}

}  // namespace

void require_room(std::string_view function, double bytes, std::string_view purpose) {
  if (bytes <= static_cast<double>(room())) return;
  const double least = std::min(std::ceil(bytes * 8 / 7), 9e18);
  fail<MemoryError>(function, "needs a memory limit of at least ", static_cast<std::int64_t>(least),
                    " bytes ", purpose, ", got ", corewise::disk::get_memory_limit(),
                    "; raise it with disk.set_memory_limit");
}

std::function<void(const corewise::disk::Progress&)> progress_report() {
  std::unique_lock lock(brief_mutex());
  const auto report = report_slot();
  lock.unlock();
  return *report;
}

}  // namespace detail::disk

using detail::disk::Settings;

void disk::set_memory_limit(std::int64_t bytes) {
  if (bytes < 1 || bytes > detail::disk::largest_limit) {
    detail::fail<ValueError>("set_memory_limit", "wants from 1 to 2^50 bytes, got ", bytes);
  }
  Settings::instance().limit = bytes;
  detail::replan_traced_functions();
}

std::int64_t disk::get_memory_limit() { return Settings::instance().limit; }

void disk::set_scratch_folder(const std::string& path) {
  const detail::ScratchFile trial(path);
  Settings& settings = Settings::instance();
  const std::string absolute = std::filesystem::absolute(path);
  const std::scoped_lock lock(detail::brief_mutex());
  settings.folder = absolute;
}

std::string disk::get_scratch_folder() {
  const Settings& settings = Settings::instance();
  const std::scoped_lock lock(detail::brief_mutex());
  return settings.folder;
}

void disk::set_tile_device(Device device) {
  if (device.name() == "disk")
    detail::fail<ValueError>("set_tile_device", "wants a back end with a memory, got disk");
  Settings::instance().device = device;
}

Device disk::get_tile_device() { return Settings::instance().device; }

void disk::set_progress(std::function<void(const Progress&)> report) {
  // The old one is destroyed after the lock is released.
  auto other = std::make_shared<const Settings::Report>(std::move(report));
  const std::scoped_lock lock(detail::brief_mutex());
  detail::disk::report_slot().swap(other);
}

}  // namespace corewise
