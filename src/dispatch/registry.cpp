#include <algorithm>
#include <atomic>
#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <ostream>
#include <string_view>
#include <utility>
#include <vector>

#include "core/counters.hpp"
#include "core/environment.hpp"
#include "core/scanner.hpp"
#include "core/text.hpp"
#include "dispatch/backend.hpp"

namespace corewise {
namespace {

using extension::Backend;

/// A link of a list that only grows, so that reading it needs no lock. None is ever destroyed,
/// since arrays may outlive any static.
class Entry : public detail::Registration {
 public:
  static constexpr std::size_t most_devices = 32;

  Entry(const Registration& registration, Entry* earlier)
      : Registration(registration), earlier(earlier), devices_(is_numbered ? most_devices : 1) {}

  const Backend& backend(int ordinal = 0) {
    Backend& backend = devices_[ordinal].backend;
    std::call_once(devices_[ordinal].opened, [&] {
      try {
        backend = open(ordinal);
      } catch (const std::exception& error) {
        backend.unavailable = *error.what() != '\0' ? error.what() : "it failed to open";
      }
      if (backend.unavailable.empty() && backend.memory == nullptr) {
        backend.unavailable = "it has no memory";
      }
      backend.name = detail::device_name(name, ordinal);
      backend.precedence = place_;
    });
    return backend;
  }

  /// Which of its devices has that name, if any.
  std::optional<int> ordinal_of(std::string_view device) const {
    if (device == name) return 0;
    if (!is_numbered || !device.starts_with(name) || device[name.size()] != ':') return {};
    const auto number = detail::whole_number(device.substr(name.size() + 1));
    return number && std::cmp_less(*number, most_devices) ? std::optional<int>(*number)
                                                          : std::nullopt;
  }

  Entry* const earlier;

 private:
  struct Slot {
    std::once_flag opened;
    Backend backend;
  };

  std::size_t place_ = earlier != nullptr ? earlier->place_ + 1 : 0;
  std::vector<Slot> devices_;
};

/// "auto" tries the latest first.
std::atomic<Entry*>& latest_entry() {
  static std::atomic<Entry*> latest = [] {
    Entry* entry = nullptr;
    for (detail::Registration& builtin : detail::builtin_backends()) {
      builtin.open = [open = std::move(builtin.open)](int ordinal) {
        Backend backend = open(ordinal);
        detail::mark_as_own(backend);
        return backend;
      };
      entry = new Entry(builtin, entry);
    }
    return entry;
  }();
  return latest;
}

const Backend& find_backend(std::string_view name) {
  const auto is_best = [](Entry& entry) {
    return entry.earlier == nullptr || (!entry.is_on_request && entry.backend().automatic &&
                                        entry.backend().unavailable.empty());
  };
  for (Entry* entry = latest_entry(); entry != nullptr; entry = entry->earlier) {
    if (name == "auto" && is_best(*entry)) return entry->backend();
    if (const std::optional<int> ordinal = entry->ordinal_of(name)) return entry->backend(*ordinal);
  }
  std::vector<std::string_view> names;
  for (const Entry* entry = latest_entry(); entry != nullptr; entry = entry->earlier) {
    names.insert(names.begin(), entry->name);
  }
  detail::fail<ValueError>("backend", "expected ", detail::join(names), " or auto, got \"", name,
                           '"');
}

thread_local const Backend* scoped_backend = nullptr;

}  // namespace

void register_backend(const std::string& name, const std::function<Backend()>& open) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz0123456789_";
  if (name.empty() || name[0] < 'a' || name.find_first_not_of(letters) != std::string::npos) {
    detail::fail<ValueError>("register_backend", "wants a name of a-z, 0-9 and _ that starts ",
                             "with a letter, got \"", name, '"');
  }
  if (!open) detail::fail<ValueError>("register_backend", "wants a function to open ", name);
  for (Entry* latest = latest_entry();;) {
    bool taken = name == "auto";
    for (const Entry* entry = latest; entry != nullptr; entry = entry->earlier) {
      taken = taken || entry->name == name;
    }
    if (taken) detail::fail<ValueError>("register_backend", "wants a new name, got \"", name, '"');
    auto* added = new Entry({.name = name, .open = detail::single(open)}, latest);
    if (latest_entry().compare_exchange_strong(latest, added)) return;
    delete added;
  }
}

std::string detail::device_name(std::string_view backend, int ordinal) {
  return ordinal == 0 ? std::string(backend) : text(backend, ':', ordinal);
}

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
  for (Entry* entry = latest_entry(); entry != nullptr; entry = entry->earlier) {
    const Backend& opened = entry->backend();
    all[entry->name] = {.available = opened.unavailable.empty(),
                        .reason = opened.unavailable,
                        .details = opened.details};
  }
  return all;
}

Device default_device() {
  if (scoped_backend != nullptr) return Device(*scoped_backend);
  static const Device configured = [] {
    const std::string_view name = detail::environment("COREWISE_BACKEND");
    if (!name.empty()) return Device(name);
    return Device(find_backend("blas").automatic ? "blas" : "native");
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
