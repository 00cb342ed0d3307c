#include "backend/backend.hpp"

#include <utility>

#include "core/text.hpp"

namespace corewise::detail {

std::shared_ptr<const Kernel> kernel_for(const Backend& backend, const Request& request,
                                         std::string* log) {
  for (const Provider& provider : backend.providers) {
    Answer answer = provider.prepare(request);
    if (const auto* declined = std::get_if<Declined>(&answer); declined && log) {
      *log += text("  ", provider.name, " declined: ", declined->reason, '\n');
    }
    if (auto* accepted = std::get_if<Accepted>(&answer)) {
      if (log) *log += text("  ", provider.name, " runs it: ", accepted->description, '\n');
      return std::move(accepted->kernel);
    }
  }
  return nullptr;
}

}  // namespace corewise::detail
