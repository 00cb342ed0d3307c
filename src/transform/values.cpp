#include "transform/values.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "api/draws.hpp"
#include "function/passes/tidy.hpp"

namespace corewise::detail::transform {

Array unset(const Dims& shape, DType dtype) {
  check_shape(tracer().name(), shape, dtype);
  return tracer().allocate(Device("native").backend(), dtype, shape,
                           row_major_strides(shape, dtype));
}

Array traced_full(const Dims& shape, const Scalar& number, DType dtype) {
  Array filled = unset(shape, dtype);
  copyto(filled, number, Casting::unsafe);
  return filled;
}

Array or_zeros(const Array& derivative, const Dims& shape, DType dtype) {
  return derivative.defined() ? derivative : traced_full(shape, 0, dtype);
}

Array conjugated(const Array& x) { return x.defined() && is_complex(x.dtype()) ? conj(x) : x; }

Array as_terms(const Array& x, DType dtype) {
  return execute(builtin(UfuncId::chain_product), {x, 1.0},
                 {.out = unset(x.shape(), dtype), .dtype = dtype});
}

Array zero_terms(const Dims& shape, DType dtype) {
  return execute(builtin(UfuncId::chain_product), {0.0, 1.0},
                 {.out = unset(shape, dtype), .dtype = dtype});
}

Array unit_vectors(std::int64_t count, std::int64_t first, const Dims& shape, DType dtype) {
  // A kernel knows the zeros of a constant, but has to carry all of it.
  constexpr std::int64_t largest_constant = 1024;
  const std::int64_t size = element_count(shape);
  if (count == 0) return {};
  if (count * size <= largest_constant)
    return backend("native").eye(count, size, -first, dtype).reshape(joined(count, shape));
  const Array vectors = traced_full({count, size}, 0, dtype);
  write(view_of(vectors, size, (size + 1) * itemsize(dtype), first * size * itemsize(dtype)), 1);
  return vectors.reshape(joined(count, shape));
}

Array packed(const Array& x, const Dims& shape, DType dtype) {
  if (x.dtype() == dtype && x.c_contiguous() && is_traced(x)) return x.reshape(shape);
  return tracer().copy_of(is_complex(dtype) ? x : real(x), dtype).reshape(shape);
}

void write(const Array& target, const Input& source, const Array& mask) {
  execute(builtin(UfuncId::none), {source},
          {.out = target, .where = spread_over_cores(mask, target), .casting = Casting::unsafe});
}

Array view(const Array& value, const Place& place, const Dims& loop) {
  ArrayState state = value.state();
  state.dtype = place.layout.dtype;
  state.offset += place.offset;
  const std::size_t last = state.shape.size() - 1;
  state.shape = splice(state.shape, last, 1, joined(loop, place.layout.core_shape));
  state.strides =
      splice(state.strides, last, 1, joined(place.layout.loop_strides, place.layout.core_strides));
  return make_array(std::move(state));
}

bool covers(const Variable& value, const Place& place, const Dims& loop) {
  const Layout& layout = place.layout;
  const Dims shape = joined(loop, layout.core_shape);
  const Dims strides = joined(layout.loop_strides, layout.core_strides);
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] != 0 && shape[axis] != 1)
      axes.emplace_back(std::abs(strides[axis]), shape[axis]);
  }
  std::ranges::sort(axes);
  std::int64_t bytes = itemsize(layout.dtype);
  for (const auto& [stride, extent] : axes) bytes = stride == bytes ? stride * extent : 0;
  return bytes == value.bytes;
}

Recording record(const std::string& name, std::span<const Array> like, const TracedBody& body,
                 Serves serves) {
  function::Tracer inner(name, function::Tracer::Subject::item);
  Arrays arguments;
  for (const Array& x : like) {
    arguments.push_back(inner.add_input({.buffer = {},
                                         .backend = x.state().backend,
                                         .dtype = x.dtype(),
                                         .shape = x.shape(),
                                         .strides = row_major_strides(x.shape(), x.dtype())},
                                        std::nullopt));
  }
  if (serves == Serves::only_these) inner.set_point({like.begin(), like.end()});
  const Arrays results = body(arguments);
  Recording recording = std::move(inner).finish(results);
  recording.trace = function::tidied(std::move(recording.trace));
  return recording;
}

Arrays inputs_for(const Recording& recording, Arrays arguments) {
  const Backend& backend =
      arguments.empty() ? default_device().backend() : *arguments[0].state().backend;
  for (const SharedStream& stream : recording.trace.streams)
    arguments.push_back(next_keys(stream, {}, backend));
  std::ranges::copy(recording.captures, std::back_inserter(arguments));
  return arguments;
}

}  // namespace corewise::detail::transform
