#include "function/trace.hpp"

#include "core/text.hpp"

namespace corewise::detail::function {

Operation operation_on(std::span<const Place> operands, std::size_t inputs, const DTypes& dtypes,
                       const Operation& model) {
  std::string signature;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    std::vector<std::string> names;
    for (std::size_t axis = 0; axis < operands[i].layout.core_shape.size(); ++axis) {
      names.push_back(text('d', i, '_', axis));
    }
    signature += text(i == inputs ? "->" : i > 0 ? "," : "", '(', join(names), ')');
  }
  return {.name = model.name,
          .signature = Signature(signature),
          .loops = {dtypes},
          .promotion = Promotion::exact,
          .primitive = model.primitive,
          .failure = model.failure,
          .unordered = model.unordered,
          .updates = model.updates,
          .threaded = model.threaded,
          .program = model.program,
          .compose = model.compose};
}

}  // namespace corewise::detail::function
