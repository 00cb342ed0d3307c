#include "api/array_call.hpp"

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "dispatch/failure_log.hpp"

namespace corewise::detail {
namespace {

Array operand_of(const Call& call, std::size_t i, const Backend& backend) {
  const Layout& layout = call.geometry.layouts[i];
  ArrayState state{.buffer = Buffer(Buffer(), call.addresses[i].block),
                   .offset = call.addresses[i].offset,
                   .backend = layout.on_host ? &Device("native").backend() : &backend,
                   .dtype = layout.dtype,
                   .shape = call.geometry.loop_shape,
                   .strides = layout.loop_strides};
  for (std::size_t axis = 0; axis < state.shape.size(); ++axis) {
    if (state.strides[axis] == 0) state.shape[axis] = 1;
  }
  state.shape.append(layout.core_shape);
  state.strides.append(layout.core_strides);
  return make_array(std::move(state));
}

}  // namespace

ArrayCall::ArrayCall(const Call& call, const Backend& backend)
    : loop(call.geometry.loop_shape), in_place(call.in_place), failures(call.failures) {
  const std::size_t count = call.geometry.operands();
  operands.reserve(call.addresses.size());
  for (std::size_t i = 0; i < count; ++i) operands.push_back(operand_of(call, i, backend));
  if (call.geometry.masked) mask = operand_of(call, count, backend);
}

void ArrayCall::deliver(std::size_t i, const Array& result) const {
  const Array& out = operands[i];
  if (result.state().buffer == out.state().buffer) return;
  execute(builtin("copy"), {result},
          {.out = out, .where = spread_over_cores(mask, out), .casting = Casting::unsafe});
}

void ArrayCall::report(const Array& failed) const {
  if (!failed.defined() || failures == nullptr) return;
  if (!failed.state().backend->memory->is_host() && !any(failed)) return;
  report(broadcast_to(failed, loop), Dims::filled(loop.size(), 0));
}

void ArrayCall::report(const Array& failed, const Dims& start) const {
  if (!failed.defined() || failures == nullptr) return;
  const Array on_host =
      (failed.c_contiguous() ? failed : failed.copy(Order::C)).to_device("native");
  const auto* const statuses = static_cast<const std::uint8_t*>(on_host.untyped_data());
  std::vector<FailedItem> items;
  const Dims& box = failed.shape();
  for (std::int64_t i = 0, count = failed.size(); i < count; ++i) {
    if (statuses[i] == 0) continue;
    std::int64_t position = 0;
    std::int64_t inner = count;  // How many items one step along the axis passes.
    for (std::size_t axis = 0; axis < loop.size(); ++axis) {
      inner /= box[axis];
      position = (position * loop[axis]) + start[axis] + (i / inner % box[axis]);
    }
    items.push_back({position, statuses[i]});
  }
  FailureLog::append(*failures, items);
}

Array spread_over_cores(const Array& flags, const Array& x) {
  return flags.defined() ? with_unit_axes(flags, 0, x.ndim() - flags.ndim()) : flags;
}

Scalar failed_value(DType dtype) {
  if (is_complex(dtype)) return std::complex(nan, nan);
  return is_inexact(dtype) ? Scalar(nan) : Scalar(0);
}

Operation operation_on(const Dims& core_ranks, std::size_t inputs, const DTypes& dtypes,
                       const Operation& model) {
  std::string signature;
  for (std::size_t i = 0; i < core_ranks.size(); ++i) {
    std::vector<std::string> names;
    for (std::int64_t axis = 0; axis < core_ranks[i]; ++axis)
      names.push_back(text('d', i, '_', axis));
    signature += text(i == inputs ? "->" : i > 0 ? "," : "", '(', join(names), ')');
  }
  return {.name = model.name,
          .signature = Signature(signature),
          .loops = {dtypes},
          .promotion = Promotion::exact,
          .computation = model.computation,
          .failure = model.failure,
          .faults = model.faults,
          .threaded = model.threaded,
          .trace = model.trace,
          .program = model.program,
          .compose = model.compose,
          .prefers_to_compose = model.prefers_to_compose,
          .derivative = model.derivative};
}

Operation operation_for(const Request& request) {
  Dims core_ranks;
  for (std::size_t i = 0; i < request.geometry.operands(); ++i)
    core_ranks.push_back(std::ssize(request.geometry.layouts[i].core_shape));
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
  Operation operation = operation_on(core_ranks, request.geometry.inputs, dtypes, model);
  if (const UserLoop* const loop = request.user_loop) {
    // No copy, which a cached plan would keep alive with all that it has captured.
    const auto run = [loop](const Items* items, std::int64_t count) { loop->run(items, count); };
    operation.user_loops = {{loop->dtypes, run}};
  }
  return operation;
}

}  // namespace corewise::detail
