// Functions that move elements: within a memory, between memories, and out to the caller.

#include <cstddef>
#include <span>
#include <utility>

#include "api/compose.hpp"
#include "operation/engine.hpp"
#include "operation/mistakes.hpp"
#include "operation/promotion.hpp"

namespace corewise {
namespace {

using detail::fail;

const detail::Operation& copying() {
  static const detail::Operation& operation = detail::builtin("copy");
  return operation;
}

Array copy_as(const Input& source, DType dtype, Options options) {
  options.signature = {dtype, dtype};
  options.casting = Casting::unsafe;
  return detail::execute(copying(), {source}, options);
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
  const Array values = detail::fitted(function, *source.array(), destination.shape());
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

Array Array::copy(Order order) const {
  return detail::execute(copying(), {*this}, {.order = order});
}

Array Array::astype(DType dtype, Casting casting) const {
  check_cast("astype", *this, dtype, casting);
  return detail::is_traced_number(*this) ? copy_as(detail::as_strong(*this), dtype, {})
                                         : copy_as(*this, dtype, {});
}

Array astype(const Array& x, DType dtype) { return x.astype(dtype); }

Array Array::to_device(Device device) const {
  const detail::Backend& target = device.backend();
  if (target.memory == state().backend->memory || detail::is_traced(*this)) {
    detail::ArrayState moved = state();
    moved.backend = &target;
    return detail::make_array(std::move(moved));
  }
  if (f_contiguous() && !c_contiguous()) return T().to_device(device).T();
  const Array result = backend(device).empty(shape(), dtype());
  if (detail::is_explaining()) return result;
  const detail::Address destination = detail::address_of(result.state());
  if (target.memory->is_host()) {
    read(dtype(), destination.host());
  } else {
    const Array host = to_device("native");
    const Array packed = host.c_contiguous() ? host : host.copy();
    target.memory->write(packed.untyped_data(), destination, nbytes());
  }
  return result;
}

void Array::read(DType dtype, void* destination) const {
  if (size() == 1 && detail::is_traced(*this)) {
    if (dtype == bool_)
      return detail::with_values(*this, "a condition", "branch").read(dtype, destination);
    if (detail::is_inexact(this->dtype())) detail::refuse_traced(*this, "item", "number");
    return detail::with_values(*this, "item", "number").read(dtype, destination);
  }
  detail::require_values(*this);
  // One number is not worth a launch, and a device may have no float64 to convert to.
  const detail::Backend& home = *state().backend;
  if (dtype != this->dtype() && !home.memory->is_host() && (size() == 1 || !home.has_float64))
    return to_device("native").read(dtype, destination);
  const Array packed =
      dtype == this->dtype() && c_contiguous() ? *this : copy_as(*this, dtype, {.order = Order::C});
  home.memory->read(detail::address_of(packed.state()), destination, packed.nbytes());
  if (dtype != bool_) return;
  // Any byte but 0 is true, and C++ allows only 1.
  for (std::byte& flag : std::span(static_cast<std::byte*>(destination), size())) {
    flag = std::byte{flag != std::byte{0}};
  }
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
  detail::require_values(*this);
  return detail::address_of(state()).host();
}

}  // namespace corewise
