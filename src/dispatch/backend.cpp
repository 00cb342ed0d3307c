#include "dispatch/backend.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <variant>

#include "core/text.hpp"

namespace corewise::detail {
namespace {

struct OwnPrepare {
  Answer operator()(const Request& request) const { return prepare(request); }

  std::function<Answer(const Request&)> prepare;
};

bool is_outside(const Provider& provider) {
  return provider.prepare.target<OwnPrepare>() == nullptr;
}

}  // namespace

void mark_as_own(Backend& backend) {
  for (Provider& provider : backend.providers) {
    if (is_outside(provider)) provider.prepare = OwnPrepare{std::move(provider.prepare)};
  }
}

bool has_outside_providers(const Backend& backend) {
  return std::ranges::any_of(backend.providers, is_outside);
}

bool is_taken_outside(const Backend& backend, const Request& request) {
  auto unasked = std::ranges::count_if(backend.providers, is_outside);
  for (const Provider& provider : backend.providers) {
    if (unasked == 0) break;
    if (std::holds_alternative<Accepted>(provider.prepare(request))) return is_outside(provider);
    if (is_outside(provider)) --unasked;
  }
  return false;
}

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
