#include <algorithm>
#include <array>
#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <ostream>
#include <utility>

#include "backend/backend.hpp"
#include "backend/native/native.hpp"
#include "core/counters.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"

namespace corewise {
namespace {

using detail::Backend;

struct Entry {
  std::string_view name;
  const Backend& (*open)();  ///< Looks for its libraries the first time.
};

/// In the order that "auto" prefers them.
constexpr std::array registry{
    Entry{.name = "native", .open = detail::native::backend},
};

const Backend& find_backend(std::string_view name) {
  for (const Entry& entry : registry) {
    const bool last_resort = &entry == &registry.back();
    if (name == "auto" ? last_resort || entry.open().unavailable.empty() : name == entry.name) {
      return entry.open();
    }
  }
  std::array<std::string_view, registry.size()> names;
  std::ranges::transform(registry, names.begin(), &Entry::name);
  detail::fail<ValueError>("backend", "expected ", detail::join(names), " or auto, got \"", name,
                           '"');
}

thread_local const Backend* scoped_backend = nullptr;

}  // namespace

Device::Device(std::string_view name) : backend_(&find_backend(name)) {
  if (!backend_->unavailable.empty()) {
    detail::fail<BackendError>("backend", backend_->name,
                               " is unavailable: ", backend_->unavailable);
  }
}

std::string_view Device::name() const { return backend_->name; }

std::ostream& operator<<(std::ostream& stream, Device device) { return stream << device.name(); }

std::map<std::string, BackendInfo> backends() {
  std::map<std::string, BackendInfo> all;
  for (const Entry& entry : registry) {
    const Backend& opened = entry.open();
    all[std::string(entry.name)] = {.available = opened.unavailable.empty(),
                                    .reason = opened.unavailable,
                                    .details = opened.details};
  }
  return all;
}

Device default_device() {
  if (scoped_backend != nullptr) return Device(*scoped_backend);
  static const Device configured = [] {
    const std::string_view name = detail::environment("COREWISE_BACKEND");
    return Device(name.empty() ? "native" : name);
  }();
  return configured;
}

DeviceScope::DeviceScope(Device device)
    : outer_(std::exchange(scoped_backend, &device.backend())) {}

DeviceScope::~DeviceScope() { scoped_backend = outer_; }

std::map<std::string, std::int64_t> counters() {
  using detail::totals;
  return {{"launches", totals.launches},
          {"compiles", totals.compiles},
          {"bytes_to_device", totals.bytes_to_device},
          {"bytes_from_device", totals.bytes_from_device},
          {"bytes_read", totals.bytes_read},
          {"bytes_written", totals.bytes_written}};
}

}  // namespace corewise
