#include "function/tracing/loop_state.hpp"

#include <cstddef>
#include <string_view>
#include <utility>

#include "api/compose.hpp"
#include "function/tracing/tracer.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail::function {
namespace {

bool is_same_array(const ArrayState& a, const ArrayState& b) {
  return a.buffer == b.buffer && a.offset == b.offset && a.backend == b.backend &&
         a.dtype == b.dtype && a.shape == b.shape && a.strides == b.strides;
}

}  // namespace

Device device_among(const Inputs& inputs) {
  for (const Input& input : inputs) {
    if (input.array() != nullptr) return input.array()->device();
  }
  return default_device();
}

Arrays starting_state(const Inputs& initial) {
  Arrays state;
  Tracer* const tracer = Tracer::current();
  for (const Input& input : initial) {
    const Array array = as_array(input, device_among(initial));
    state.push_back(tracer != nullptr ? tracer->copy_of(array, array.dtype()) : array.copy());
  }
  return state;
}

Arrays unshared(Arrays state) {
  for (Array& array : state) {
    // Other handles may share the old ArrayState, which counts as one user of the buffer.
    array = make_array(array.state());
    if (array.state().buffer.use_count() > 1) array = array.copy();
  }
  return state;
}

Arrays conformed(std::string_view function, const Inputs& returned, const Arrays& state,
                 bool wraps) {
  if (returned.size() != state.size()) {
    fail<ValueError>(function, "the state has ", state.size(), " arrays, but the body returned ",
                     returned.size());
  }
  Arrays next = state;
  for (std::size_t i = 0; i < next.size(); ++i) {
    const Array* const array = returned[i].array();
    if (array != nullptr && is_same_array(array->state(), state[i].state())) continue;
    if (array != nullptr && try_broadcast(array->shape(), state[i].shape()) != state[i].shape()) {
      fail<ValueError>(function, "array ", i, " of the state has shape ", state[i].shape(),
                       ", but the body returned shape ", array->shape(),
                       "; start from an array of that shape");
    }
    const Typed got = typed(returned[i]);
    const DType dtype = state[i].dtype();
    const bool is_wrapped = wraps && is_integer(got.dtype) && is_integer(dtype);
    if (!is_wrapped && !can_cast(got.dtype, dtype, Casting::same_kind) &&
        !(got.weak && adopts(got.dtype, dtype))) {
      fail<TypeError>(function, "array ", i, " of the state is ", dtype, ", but the body returned ",
                      got.dtype, "; start from that dtype");
    }
    next[i] = empty_like(state[i]);
    copyto(next[i], returned[i], Casting::unsafe);
  }
  return next;
}

}  // namespace corewise::detail::function
