// Functions that move elements: within a memory, between memories, and out to the caller.

#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <corewise/manipulation.hpp>
#include <utility>
#include <vector>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "operation/engine.hpp"
#include "operation/promotion.hpp"

namespace corewise {
namespace {

using detail::fail;
using detail::splice;

Array copy_as(const Input& source, DType dtype, Options options) {
  static const detail::Operation& copy = detail::builtin("copy");
  options.signature = {dtype, dtype};
  options.casting = Casting::unsafe;
  return detail::execute(copy, {source}, options);
}

void check_cast(std::string_view function, const Input& source, DType to, Casting casting) {
  const detail::Typed from = detail::typed(source);
  if (can_cast(from.dtype, to, casting) || (from.weak && detail::adopts(from.dtype, to))) return;
  fail<TypeError>(function, "cannot cast from ", from.dtype, " to ", to, " with casting ",
                  detail::name(casting));
}

void assign(std::string_view function, const Array& destination, const Input& source,
            Casting casting) {
  if (!destination.writeable()) fail<ValueError>(function, "the destination is read-only");
  check_cast(function, source, destination.dtype(), casting);
  if (source.array() == nullptr) {
    copy_as(source, destination.dtype(), {.out = destination});
    return;
  }
  // Unlike a ufunc, assignment forgives extra leading axes of size 1.
  Array values = *source.array();
  while (values.ndim() > destination.ndim() && values.shape(0) == 1) values = values[0];
  if (detail::try_broadcast(values.shape(), destination.shape()) != destination.shape()) {
    fail<ValueError>(function, "shape ", source.array()->shape(), " does not broadcast to ",
                     destination.shape());
  }
  copy_as(values, destination.dtype(), {.out = destination});
}

}  // namespace

void copyto(const Array& destination, const Input& source, Casting casting) {
  assign("copyto", destination, source, casting);
}

// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void Array::operator=(const Input& value) && {
  assign("assignment", *this, value, Casting::unsafe);
}

Array Array::copy(Order order) const { return copy_as(*this, dtype(), {.order = order}); }

Array Array::astype(DType dtype, Casting casting) const {
  check_cast("astype", *this, dtype, casting);
  return copy_as(*this, dtype, {});
}

Array astype(const Array& x, DType dtype) { return x.astype(dtype); }

Array Array::to_device(Device device) const {
  const detail::Backend& target = device.backend();
  if (target.memory == state().backend->memory) {
    detail::ArrayState moved = state();
    moved.backend = &target;
    return detail::make_array(std::move(moved));
  }
  const Array result = backend(device).empty(shape(), dtype());
  std::vector<std::byte> staged(nbytes());
  read(dtype(), staged.data());
  target.memory->write(staged.data(), detail::address_of(result.state()), nbytes());
  return result;
}

void Array::read(DType dtype, void* destination) const {
  detail::require_values();
  const Array packed =
      dtype == this->dtype() && c_contiguous() ? *this : copy_as(*this, dtype, {.order = Order::C});
  state().backend->memory->read(detail::address_of(packed.state()), destination, packed.nbytes());
}

void* Array::host_data(DType dtype, bool writing) const {
  if (dtype != this->dtype())
    fail<TypeError>("data", "asked for ", dtype, ", but the array holds ", this->dtype());
  if (writing && !writeable())
    fail<ValueError>("data", "the array is read-only; ask for a const type");
  if (!state().backend->memory->is_host()) {
    fail<ValueError>("data", "needs host memory, got an array on ", device().name(),
                     "; use to_device");
  }
  detail::require_values();
  return detail::address_of(state()).host();
}

Array concat(const std::vector<Array>& arrays, std::int64_t axis) {
  if (arrays.empty()) fail<ValueError>("concat", "needs at least one array");
  const Array& first = arrays[0];
  const std::size_t joined = detail::normalize_axis("concat", axis, first.shape().size());
  Dims shape = splice(first.shape(), joined, 1, 0);
  std::vector<detail::Typed> dtypes;
  for (const Array& array : arrays) {
    if (array.ndim() != first.ndim() || splice(array.shape(), joined, 1, shape[joined]) != shape) {
      fail<ValueError>("concat", "shapes must match except along axis ", axis, ", got ",
                       first.shape(), " and ", array.shape());
    }
    if (__builtin_add_overflow(shape[joined], array.shape()[joined], &shape[joined])) {
      fail<ValueError>("concat", "the joined axis does not fit in 64 bits");
    }
    dtypes.push_back({.dtype = array.dtype()});
  }
  const Array result = backend(first.device()).empty(shape, detail::common_dtype(dtypes));
  std::int64_t offset = 0;
  for (const Array& array : arrays) {
    copyto(detail::view_of(result, array.shape(), result.strides(), offset), array);
    offset += array.shape()[joined] * result.strides()[joined];
  }
  return result;
}

Array stack(const std::vector<Array>& arrays, std::int64_t axis) {
  if (arrays.empty()) fail<ValueError>("stack", "needs at least one array");
  detail::normalize_axis("stack", axis, arrays[0].shape().size() + 1);
  std::vector<Array> expanded;
  for (const Array& array : arrays) {
    if (array.shape() != arrays[0].shape()) {
      fail<ValueError>("stack", "shapes must match, got ", arrays[0].shape(), " and ",
                       array.shape());
    }
    expanded.push_back(expand_dims(array, axis));
  }
  return concat(expanded, axis);
}

Array take(const Array& x, const Array& indices, std::optional<std::int64_t> axis) {
  if (!axis) return take(x.reshape({-1}), indices, 0);
  if (!detail::is_integer(indices.dtype())) {
    fail<TypeError>("take", "indices must be integers, got ", indices.dtype());
  }
  // As the gufunc "(n),()->()": x gains broadcast axes where the indices go, and they gain
  // broadcast axes for what follows.
  const std::size_t place = detail::normalize_axis("take", *axis, x.shape().size());
  const Dims none = Dims::filled(indices.shape().size(), 0);
  const Dims ones = Dims::filled(indices.shape().size(), 1);
  Dims shape = splice(x.shape(), place, 1, ones);
  Dims strides = splice(x.strides(), place, 1, none);
  shape.push_back(x.shape()[place]);
  strides.push_back(x.strides()[place]);
  Dims index_shape = indices.shape();
  Dims index_strides = indices.strides();
  index_shape.append(Dims::filled(x.shape().size() - place - 1, 1));
  index_strides.append(Dims::filled(x.shape().size() - place - 1, 0));
  return detail::execute(
      detail::builtin("take"),
      {detail::view_of(x, shape, strides), detail::view_of(indices, index_shape, index_strides)},
      {.signature = {x.dtype(), int64, x.dtype()}, .order = Order::C});
}

}  // namespace corewise
