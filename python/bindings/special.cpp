// The functions of `special` and `linalg` that are gufuncs only once their arguments are known.

#include <utility>
#include <vector>

#include "binder.hpp"
#include "module.hpp"

namespace corewise::python {
namespace {

Array logsumexp(const Array& a, const Axes& axis, const OptionalArray& b, bool keepdims,
                const Options& options) {
  return special::logsumexp(a, {axis, b, keepdims}, options);
}

std::vector<Array> signed_logsumexp(const Array& a, const Axes& axis, const OptionalArray& b,
                                    bool keepdims, const Options& options) {
  auto [logarithm, sign] =
      special::logsumexp(a, {axis, b, keepdims}, special::ReturnSign{}, options);
  return {std::move(logarithm), std::move(sign)};
}

Array hermitian_function(const Array& a, nb::handle f, const Options& options) {
  const auto of_value = [f](const Array& w) {
    const nb::object value = call_python(f, values_of({&w, 1}));
    return arrays_from("hermitian_function", nb::make_tuple(value))[0];
  };
  return linalg::hermitian_function(of_value, a, options);
}

}  // namespace

void bind_special(nb::module_& module) {
  const Binder def(module, Binder::Results::values);
  def("logsumexp", logsumexp);
  def("signed_logsumexp", signed_logsumexp);
  def("softmax", special::softmax);
  def("log_softmax", special::log_softmax);
  def("hermitian_function", hermitian_function);
}

}  // namespace corewise::python
