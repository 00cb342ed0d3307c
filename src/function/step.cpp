#include "function/step.hpp"

#include <iterator>
#include <memory>
#include <span>

#include "api/array_call.hpp"

namespace corewise::detail::function {

Dims core_ranks(std::span<const Place> places) {
  Dims ranks;
  for (const Place& place : places) ranks.push_back(std::ssize(place.layout.core_shape));
  return ranks;
}

Step copy_step(const Dims& shape, const Place& from, const Place& to) {
  const DType dtype = to.layout.dtype;
  return {.operation = std::make_shared<const Operation>(
              operation_on({0, 0}, 1, {dtype, dtype}, builtin(UfuncId::none))),
          .loop_shape = shape,
          .places = {from, to}};
}

}  // namespace corewise::detail::function
