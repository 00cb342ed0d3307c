#include "function/trace.hpp"

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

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
          .computation = model.computation,
          .failure = model.failure,
          .threaded = model.threaded,
          .program = model.program,
          .compose = model.compose};
}

Operation operation_for(const Request& request) {
  std::vector<Place> places;
  for (std::size_t i = 0; i < request.geometry.operands(); ++i)
    places.push_back({.layout = request.geometry.layouts[i]});
  const Computation computation = parsed(request.primitive);
  const Operation model{
      .name = std::string(computation.id == PrimitiveId::map ? request.primitive.function
                                                             : request.primitive.name),
      .signature = Signature("->()"),
      .loops = {},
      .computation = computation,
      .failure = {.kind = Failure::Kind::linalg},
      .threaded = request.threaded,
      .program = request.program};
  DTypes dtypes;
  dtypes.append(request.dtypes);
  Operation operation = operation_on(places, request.geometry.inputs, dtypes, model);
  if (const UserLoop* const loop = request.user_loop) {
    // No copy, which a cached plan would keep alive with all that it has captured.
    const auto run = [loop](const Items* items, std::int64_t count) { loop->run(items, count); };
    operation.user_loops = {{loop->dtypes, run}};
  }
  return operation;
}

}  // namespace corewise::detail::function
