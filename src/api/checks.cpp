#include "api/checks.hpp"

#include <string_view>

#include "api/compose.hpp"
#include "operation/families.hpp"

namespace corewise::detail {

bool fails_check(std::string_view function, const Array& flags, std::string_view cause) {
  if (!is_traced(flags)) return any(flags).item<bool>();
  // The only index into one element is 0.
  Operation check = gather_of(function, 1);
  check.failure.cause = cause;
  execute(check, {backend(flags.device()).zeros(1, bool_), any(flags).astype(int64)});
  return false;
}

}  // namespace corewise::detail
