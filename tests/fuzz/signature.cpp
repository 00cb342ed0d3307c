#include "operation/signature.hpp"

#include <string_view>

#include "fuzz.hpp"

void check(std::string_view input) {
  const corewise::detail::Signature parsed(input);
  // What it prints must parse, so nothing may be thrown from here on.
  [&]() noexcept {
    const corewise::detail::Signature again(parsed.text);
    require(again.text == parsed.text && again.cores == parsed.cores);
    require(again.inputs == parsed.inputs && parsed.inputs < parsed.cores.size());
  }();
}
