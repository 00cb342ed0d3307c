// Between the engine's calls and what runs them: operands, masks and failures.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/operands.hpp"
#include "backends/gpu/methods/methods.hpp"
#include "backends/gpu/programs/items.hpp"
#include "core/counters.hpp"
#include "function/trace.hpp"

namespace corewise::detail::gpu {
namespace {

/// One byte crosses, unless an item has failed.
void report(const Array& failed, const Call& call) {
  if (!failed.defined() || call.failures == nullptr || !any(failed)) return;
  const std::vector<bool> flags = broadcast_to(failed, call.geometry.loop_shape).to_vector<bool>();
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i]) call.failures->push_back(static_cast<std::int64_t>(i));
  }
}

/// The engine has counted the call as one launch. Here each kernel counts itself.
void uncount_call() { totals.launches -= 1; }

/// A kernel cannot throw, so the least exponent comes to the host.
void refuse_negative(const Array& exponents, const Array& mask) {
  if (kind(exponents.dtype()) != 'i') return;
  const bool is_number = exponents.state().backend->memory->is_host();
  const auto least = min(mask.defined() && !is_number ? where(mask, exponents, 0) : exponents)
                         .item<std::int64_t>();
  if (least < 0) fail<ValueError>("pow", "an integer needs an exponent of at least 0, got ", least);
}

class OnItems final : public Kernel {
 public:
  OnItems(const Request& request, ItemKernel kernel, std::string backend)
      : kernel_(std::move(kernel)),
        backend_(std::move(backend)),
        is_integer_power_(ufunc_of(request) == UfuncId::pow && kind(request.dtypes[0]) == 'i') {}

  void run(const Call& call) const override {
    const Device device(backend_);
    Arrays operands;
    for (std::size_t i = 0; i < call.addresses.size(); ++i)
      operands.push_back(operand_of(call, i, device.backend()));
    if (is_integer_power_)
      refuse_negative(operands[1], call.geometry.masked ? operands.back() : Array{});
    const Array failed = kernel_.run(call.geometry.loop_shape, std::move(operands));
    uncount_call();
    report(failed, call);
  }

 private:
  ItemKernel kernel_;
  std::string backend_;
  bool is_integer_power_;
};

class ByMethod final : public Kernel {
 public:
  ByMethod(const Request& request, Method method, std::string backend)
      : operation_(function::operation_for(request)),
        method_(method),
        backend_(std::move(backend)) {}

  void run(const Call& call) const override {
    const Device device(backend_);
    const Geometry& geometry = call.geometry;
    Task task{operation_,
              geometry.loop_shape,
              {},
              geometry.masked ? operand_of(call, geometry.operands(), device.backend()) : Array{}};
    for (std::size_t i = 0; i < geometry.operands(); ++i) {
      const Array given = operand_of(call, i, device.backend());
      task.operands.push_back(i < geometry.inputs ? input(given, i, device)
                                                  : output(given, i, call));
    }
    Array failed = method_(task);
    uncount_call();
    if (failed.defined() && task.mask.defined()) failed = failed & task.mask;
    for (std::size_t i = geometry.inputs; i < geometry.operands(); ++i) {
      const Array out = operand_of(call, i, device.backend());
      const auto over_core = [&](const Array& flags) {
        return flags.defined() ? with_unit_axes(flags, 0, out.ndim() - flags.ndim()) : flags;
      };
      if (failed.defined() && is_inexact(out.dtype()) && method_ != gather && method_ != scatter) {
        execute(builtin("copy"),
                {is_complex(task[i].dtype()) ? Scalar(std::complex(nan, nan)) : Scalar(nan)},
                {.out = task[i], .where = over_core(failed), .dtype = task[i].dtype()});
      }
      if (task[i].state().buffer == out.state().buffer) continue;
      execute(builtin("copy"), {asarray(task[i], dtype(i))},
              {.out = out, .where = over_core(task.mask), .casting = Casting::unsafe});
    }
    report(failed, call);
  }

 private:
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

  Array output(const Array& given, std::size_t i, const Call& call) const {
    const bool is_usable = given.dtype() == working(i) && given.dtype() == dtype(i) &&
                           !call.in_place && !call.geometry.masked;
    return is_usable || method_ == scatter ? given : empty_like(given, working(i));
  }

  /// It travels as the argument of a kernel.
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

Array through_host(const Task& task) {
  const std::size_t inputs = task.operation.inputs();
  Arrays host;
  for (std::size_t i = 0; i < inputs; ++i) host.push_back(task[i].to_device("native"));
  Options options;
  for (std::size_t i = inputs; i < task.operands.size(); ++i)
    options.out.push_back(backend("native").empty(task[i].shape(), task[i].dtype()));
  Array failed;
  try {
    Arrays results(options.out.size());
    execute(task.operation, std::vector<Input>(host.begin(), host.end()), options, results);
  } catch (const LinAlgError& error) {
    failed = backend("native").zeros(task.loop, bool_);
    for (const Dims& index : error.indices)
      failed[std::vector<Index>(index.begin(), index.end())] = true;
  }
  const Device device = task.operands.back().device();
  for (std::size_t i = inputs; i < task.operands.size(); ++i)
    copyto(task[i], options.out[i - inputs].to_device(device));
  return failed.defined() ? failed.to_device(device) : failed;
}

}  // namespace corewise::detail::gpu
