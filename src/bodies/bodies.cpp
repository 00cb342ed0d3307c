#include "bodies/bodies.hpp"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace corewise::detail {

Operation bodies::routine(std::string_view name, std::string_view summary,
                          std::string_view signature, std::string_view pattern, TracedBody body) {
  Operation operation = *define_traced(signature, std::move(body), {.name = std::string(name)});
  operation.summary = summary;
  operation.loops = linalg_loops(pattern);
  operation.promotion = Promotion::linalg;
  return operation;
}

std::vector<Operation> builtins_with_bodies() { return bodies::linalg_rows(); }

}  // namespace corewise::detail
