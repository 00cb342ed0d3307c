#include "dispatch/backend.hpp"

#include <memory>
#include <utility>
#include <variant>

#include "core/text.hpp"

namespace corewise::detail {

std::shared_ptr<const Kernel> kernel_for(const Backend& backend, const Request& request,
                                         Explanation* log) {
  for (const Provider& provider : backend.providers) {
    Answer answer = provider.prepare(request);
    if (const auto* declined = std::get_if<Declined>(&answer); declined && log) {
      log->text += text("  ", provider.name, " declined: ", declined->reason, '\n');
    }
    if (auto* accepted = std::get_if<Accepted>(&answer)) {
      if (log && accepted->details) accepted->description += accepted->details(log->with_source);
      if (log) log->text += text("  ", provider.name, " runs it: ", accepted->description, '\n');
      return std::move(accepted->kernel);
    }
  }
  return nullptr;
}

}  // namespace corewise::detail
