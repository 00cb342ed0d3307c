// Makes a `Kernel` for the engine out of a program for each item, or out of a `Method`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "api/array_call.hpp"
#include "backends/gpu/methods/methods.hpp"
#include "backends/gpu/programs/items.hpp"
#include "core/counters.hpp"

namespace corewise::detail::gpu {
namespace {

/// The engine has counted the call as one launch. Here each kernel counts itself.
void uncount_call() { totals.launches -= 1; }

/// A kernel cannot throw, so the host checks the least exponent of an integer power.
void refuse_negative(const Array& exponents, const Array& mask) {
  if (kind(exponents.dtype()) != 'i') return;
  const bool is_number = exponents.state().backend->memory->is_host();
  const auto least = min(mask.defined() && !is_number ? where(mask, exponents, 0) : exponents)
                         .item<std::int64_t>();
  if (least < 0) fail<ValueError>("pow", "an integer needs an exponent of at least 0, got ", least);
}

/// Replaces each input that is also an output by a copy, with the strides that the kernel expects.
void set_inputs_aside(Arrays& operands, std::size_t inputs) {
  for (Array& input : std::span(operands).first(inputs)) {
    const auto is_input = [&](const Array& out) {
      return device_address(out) == device_address(input);
    };
    if (std::ranges::none_of(std::span(operands).subspan(inputs), is_input)) continue;
    const std::int64_t size = itemsize(input.dtype());
    const Extent reach = extent_of(input.shape(), input.strides(), input.dtype());
    const Array all = view_of(input, (reach.end - reach.begin) / size, size, reach.begin).copy();
    input = view_of(all, input.shape(), input.strides(), -reach.begin);
  }
}

class OnItems final : public Kernel {
 public:
  OnItems(const Request& request, ItemKernel kernel, std::string backend)
      : kernel_(std::move(kernel)),
        backend_(std::move(backend)),
        is_integer_power_(ufunc_of(request) == UfuncId::pow && kind(request.dtypes[0]) == 'i') {}

  void run(const Call& call) const override {
    ArrayCall arrays(call, Device(backend_).backend());
    if (is_integer_power_) refuse_negative(arrays[1], arrays.mask);
    if (call.in_place && kernel_.writes_as_it_reads())
      set_inputs_aside(arrays.operands, call.geometry.inputs);
    if (arrays.mask.defined()) arrays.operands.push_back(arrays.mask);
    const Array failed = kernel_.run(arrays.loop, std::move(arrays.operands));
    uncount_call();
    arrays.report(failed);
  }

 private:
  ItemKernel kernel_;
  std::string backend_;
  bool is_integer_power_;
};

class ByMethod final : public Kernel {
 public:
  ByMethod(const Request& request, Method method, std::string backend)
      : operation_(operation_for(request)), method_(method), backend_(std::move(backend)) {}

  void run(const Call& call) const override {
    const Device device(backend_);
    const ArrayCall given(call, device.backend());
    const std::size_t inputs = operation_.inputs();
    Task task{given, operation_};
    for (std::size_t i = 0; i < task.operands.size(); ++i)
      task.operands[i] = i < inputs ? input(given[i], i, device) : output(given, i);
    Array failed = method_(task);
    uncount_call();
    if (failed.defined() && task.mask.defined()) failed = failed & task.mask;
    for (std::size_t i = inputs; i < task.operands.size(); ++i) {
      const Array& result = task[i];
      if (failed.defined() && is_inexact(given[i].dtype()) && family() != Family::indexing) {
        execute(
            builtin("copy"), {failed_value(result.dtype())},
            {.out = result, .where = spread_over_cores(failed, result), .dtype = result.dtype()});
      }
      if (result.state().buffer != given[i].state().buffer)
        given.deliver(i, asarray(result, dtype(i)));
    }
    given.report(failed);
  }

 private:
  Family family() const { return operation_.computation.row().family; }
  DType dtype(std::size_t i) const { return operation_.loops[0][i]; }

  /// Sums of float16 are kept in float32.
  DType working(std::size_t i) const {
    return method_ == gpu::reduce || method_ == scan || method_ == product ? working_dtype(dtype(i))
                                                                           : dtype(i);
  }

  Array input(const Array& given, std::size_t i, Device device) const {
    const Array placed = given.device() == device ? given : number_on(device, given);
    return method_ == gpu::reduce && !operation_.program
               ? placed
               : asarray(asarray(placed, dtype(i)), working(i));
  }

  Array output(const ArrayCall& given, std::size_t i) const {
    const bool is_usable = working(i) == dtype(i) && given.can_write(i, dtype(i));
    return is_usable || method_ == scatter ? given[i] : empty_like(given[i], working(i));
  }

  /// Puts a plain number on the device as the argument of a kernel, so that no copy is waited for.
  static Array number_on(Device device, const Array& number) {
    const Array placed = backend(device).empty(number.shape(), number.dtype());
    launch({.loop = {},
            .operands = {placed.reshape({}), number.reshape({})},
            .body = "\n  AT(0, 0, 0, 0) = *(const E0*)NUMBER(1);\n"});
    return placed;
  }

  Operation operation_;
  Method method_;
  std::string backend_;
};

}  // namespace

Accepted on_items(const Request& request, const ItemKernel& kernel, const Driver& driver) {
  return {
      .kernel = std::make_shared<OnItems>(request, kernel, driver.backend),
      .description = kernel.description,
      .details = [source = kernel.body](bool with_source) { return with_source ? source : ""; }};
}

Accepted by_method(const Request& request, Method method, const Driver& driver,
                   std::string_view description) {
  return {.kernel = std::make_shared<ByMethod>(request, method, driver.backend),
          .description = std::string(description)};
}

}  // namespace corewise::detail::gpu
