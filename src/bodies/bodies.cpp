#include "bodies/bodies.hpp"

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace corewise::detail {

Operation bodies::routine(std::string_view name, std::string_view summary,
                          std::string_view signature, std::string_view pattern, TracedBody body,
                          CustomRule::Push push) {
  Operation operation = *define_traced(signature, std::move(body), {.name = std::string(name)});
  operation.summary = summary;
  operation.loops = linalg_loops(pattern);
  operation.promotion = Promotion::linalg;
  operation.module = "linalg";
  if (push) {
    operation.derivative = std::make_shared<const CustomRule>(
        CustomRule{.push = std::move(push), .arguments = operation.inputs()});
  }
  return operation;
}

std::vector<Operation> builtins_with_bodies() {
  std::vector<Operation> rows = bodies::linalg_rows();
  for (Operation& row : bodies::ufunc_rows()) rows.push_back(std::move(row));
  for (Operation& row : bodies::special_rows()) rows.push_back(std::move(row));
  return rows;
}

}  // namespace corewise::detail
