#include "backends/gpu/runtime/tuning.hpp"

#include <algorithm>
#include <charconv>
#include <corewise/errors.hpp>
#include <cstdint>
#include <map>
#include <string_view>
#include <system_error>
#include <vector>

#include "core/environment.hpp"
#include "core/text.hpp"

namespace corewise::detail::gpu {
namespace {

Tuning from_environment() {
  constexpr const char* variable = "COREWISE_GPU_TUNING";
  Tuning chosen;
  const std::map<std::string_view, std::int64_t*> sizes{
      {"thread_bytes", &chosen.thread_bytes},       {"group_bytes", &chosen.group_bytes},
      {"factor_order", &chosen.factor_order},       {"product_order", &chosen.product_order},
      {"iteration_order", &chosen.iteration_order}, {"transform_length", &chosen.transform_length}};
  for (std::string_view rest = environment(variable); !rest.empty();) {
    const std::string_view setting = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(setting.size() + 1, rest.size()));
    const std::string_view name = setting.substr(0, setting.find('='));
    const std::string_view digits = setting.substr(std::min(name.size() + 1, setting.size()));
    std::uint16_t size = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size);
    if (!sizes.contains(name) || error != std::errc{} || end != digits.data() + digits.size()) {
      std::vector<std::string_view> names;
      for (const auto& known : sizes) names.push_back(known.first);
      fail<ValueError>(variable, "expected name=size with a size up to 65535 and a name among ",
                       join(names), ", got \"", setting, '"');
    }
    *sizes.at(name) = size;
  }
  return chosen;
}

}  // namespace

const Tuning& tuning() {
  static const Tuning chosen = from_environment();
  return chosen;
}

}  // namespace corewise::detail::gpu
