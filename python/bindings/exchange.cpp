// Memory on a GPU, to and from other libraries. The protocols are in the package:
// _lending.py and _exchange.py.

#include <nanobind/ndarray.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "module.hpp"

namespace corewise::python {
namespace {

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  constexpr std::array codes{Code::Bool, Code::Int, Code::UInt, Code::Float, Code::Complex};
  return {.code = static_cast<std::uint8_t>(codes.at(std::string_view("biufc").find(kind(dtype)))),
          .bits = static_cast<std::uint8_t>(8 * itemsize(dtype)),
          .lanes = 1};
}

/// An object whose `__dlpack__` makes the capsules.
template <class... Access>
nb::object as_tensor(nb::handle owner, const Array& x, int ordinal) {
  const std::vector<std::size_t> shape(x.shape().begin(), x.shape().end());
  Dims steps = x.strides();
  for (std::int64_t& step : steps) step /= itemsize(x.dtype());
  return nb::cast(nb::ndarray<nb::array_api, Access...>(
                      cuda::lend(x), shape.size(), shape.data(), owner, steps.data(),
                      dlpack_dtype(x.dtype()), nb::device::cuda::value, ordinal),
                  nb::rv_policy::reference);
}

template <class... Access>
Array borrow_tensor(const nb::ndarray<Access...>& tensor) {
  for (int i = 0; i <= static_cast<int>(complex128); ++i) {
    const auto dtype = static_cast<DType>(i);
    if (dlpack_dtype(dtype) != tensor.dtype()) continue;
    Dims shape;
    WrapOptions options{.owner = std::make_shared<nb::ndarray<Access...>>(tensor)};
    for (std::size_t axis = 0; axis < tensor.ndim(); ++axis) {
      shape.push_back(static_cast<std::int64_t>(tensor.shape(axis)));
      options.strides.push_back(tensor.stride(axis) * itemsize(dtype));
    }
    return cuda::borrow(const_cast<void*>(static_cast<const void*>(tensor.data())), dtype,
                        sizeof...(Access) == 0, shape, options);
  }
  throw nb::buffer_error(
      "from_dlpack: wants bool, integers, or real or complex floats of up to 64 bits");
}

nb::object borrow_capsule(nb::handle capsule) {
  if (nb::ndarray<> tensor; nb::try_cast(capsule, tensor, false))
    return make_ndarray(borrow_tensor(tensor));
  if (nb::ndarray<nb::ro> tensor; nb::try_cast(capsule, tensor, false))
    return make_ndarray(borrow_tensor(tensor));
  throw nb::buffer_error("from_dlpack: wants an unused capsule of DLPack 0 or 1");
}

/// Sets the flag that tells a consumer that the memory is its own. A legacy capsule has no flags.
void mark_copied(nb::handle capsule) {
  struct VersionedHead {
    std::uint32_t major, minor;
    void* context;
    void (*deleter)(void*);
    std::uint64_t flags;
  };
  constexpr const char* name = "dltensor_versioned";
  constexpr std::uint64_t is_copied = 2;
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return;
  static_cast<VersionedHead*>(PyCapsule_GetPointer(capsule.ptr(), name))->flags |= is_copied;
}

}  // namespace

void bind_exchange(nb::module_& module) {
  module.def("set_cuda_borrower", set_cuda_borrower);
  module.def("lend", [](nb::handle x, std::uintptr_t stream) {
    return std::bit_cast<std::uintptr_t>(
        cuda::lend(from<Held>(x).array, std::bit_cast<cuda::Stream>(stream)));
  });
  module.def("lend_tensor", [](nb::handle x, int ordinal) {
    const auto array = from<Array>(x);
    return array.writeable() ? as_tensor<>(x, array, ordinal)
                             : as_tensor<nb::ro>(x, array, ordinal);
  });
  module.def(
      "borrow", [](nb::handle owner, std::uintptr_t address, nb::handle dtype, bool writeable,
                   nb::handle shape, nb::handle strides, std::uintptr_t stream) {
        const WrapOptions options{.strides = from<Dims>(strides), .owner = shared_owner(owner)};
        return make_ndarray(cuda::borrow(std::bit_cast<void*>(address), from<DType>(dtype),
                                         writeable, from<Dims>(shape), options,
                                         std::bit_cast<cuda::Stream>(stream)));
      });
  module.def("borrow_capsule", borrow_capsule);
  module.def("mark_copied", mark_copied);
}

}  // namespace corewise::python
