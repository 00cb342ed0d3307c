#pragma once

#include <corewise/detail/api.hpp>
#include <iosfwd>
#include <string>
#include <string_view>

namespace corewise {

namespace extension {
struct Backend;
}

/// The back end that holds an array and computes on it.
class COREWISE_API Device {
 public:
  /// By name, such as "blas" or "cuda:1", or "auto" for the best one available. Throws ValueError
  /// for an unknown name and BackendError, with the reason, for a back end that cannot run here.
  Device(std::string_view name);
  Device(const char* name) : Device(std::string_view(name)) {}
  Device(const std::string& name) : Device(std::string_view(name)) {}
  explicit Device(const extension::Backend& backend) : backend_(&backend) {}

  std::string_view name() const;
  const extension::Backend& backend() const { return *backend_; }

  friend bool operator==(const Device&, const Device&) = default;

 private:
  const extension::Backend* backend_;
};

COREWISE_API std::ostream& operator<<(std::ostream& stream, Device device);

}  // namespace corewise
