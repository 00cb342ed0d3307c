// Which method serves which request, and the work that all of them share.

#include <algorithm>
#include <map>

#include "api/operands.hpp"
#include "function/trace.hpp"
#include "gpu/device.hpp"
#include "gpu/methods.hpp"
#include "kernel/primitives.hpp"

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

class ThreadForItem final : public Kernel {
 public:
  ThreadForItem(ItemKernel kernel, std::string backend)
      : kernel_(std::move(kernel)), backend_(std::move(backend)) {}

  void run(const Call& call) const override {
    const Device device(backend_);
    Arrays operands;
    for (std::size_t i = 0; i < call.addresses.size(); ++i)
      operands.push_back(operand_of(call, i, device.backend()));
    report(kernel_.run(call.geometry.loop_shape, std::move(operands)), call);
  }

 private:
  ItemKernel kernel_;
  std::string backend_;
};

/// Gives a method its operands as it wants them, through copies where they are not.
class Staged final : public Kernel {
 public:
  Staged(const Request& request, Method method, std::string backend)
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

struct Described {
  Method method;
  std::string_view description;
};

const std::map<std::string_view, Described>& methods() {
  constexpr std::string_view halving = "by halving, down to products";
  static const auto& all = *new std::map<std::string_view, Described>{
      {"iota", {count_up, "counting"}},
      {"reduce", {gpu::reduce, "in passes of 32 elements for a thread"}},
      {"locate", {locate, "two reductions"}},
      {"scan", {scan, "in pieces, and then their ends"}},
      {"sort", {merge_sort, "merges by bisection"}},
      {"argsort", {merge_sort, "merges by bisection"}},
      {"search", {search, "bisection"}},
      {"nonzero", {find_true, "a scan and bisection"}},
      {"gather", {gather, "a thread for each element"}},
      {"scatter", {scatter, "sorted by element"}},
      {"matmul", {product, "tiles of 32×32, or a reduction for each entry"}},
      {"add_product", {product, "tiles of 32×32"}},
      {"subtract_product", {product, "tiles of 32×32"}},
      {"solve_triangular", {solve_triangular, halving}},
      {"cholesky", {cholesky, halving}},
      {"lu_factor", {lu_factor, halving}},
      {"lu_panel", {lu_factor, halving}},
      {"lu_solve", {lu_solve, halving}},
      {"solve", {solve, halving}},
      {"inv", {solve, halving}},
      {"det", {det, halving}},
      {"slogdet", {det, halving}},
      {"qr", {qr, halving}},
  };
  return all;
}

bool is_empty_routine(const Request& request) {
  const Dims& core = request.geometry.layouts[0].core_shape;
  return core.size() == 2 && element_count(core) == 0 &&
         kernel::has_routine(request.primitive.name) && request.primitive.name != "matmul";
}

/// `prepare`, unless the device lacks a dtype of the request.
Provider provider(std::string name, const Gpu& gpu,
                  const std::function<Answer(const Request&)>& prepare) {
  return {std::move(name), [&gpu, prepare](const Request& request) -> Answer {
            const auto is_double = [](DType dtype) { return real_dtype(dtype) == float64; };
            const bool wants_double =
                std::ranges::any_of(request.dtypes, is_double) ||
                std::ranges::any_of(request.geometry.layouts, is_double, &Layout::dtype);
            if (wants_double && !gpu.driver().has_float64)
              return Declined{gpu.driver().name + " has no float64; use float32"};
            return prepare(request);
          }};
}

}  // namespace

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

Backend backend_on(const std::string& name, std::unique_ptr<Driver> driver) {
  const Gpu& gpu = *new Gpu(std::move(driver));  // Arrays may outlive any static.
  const auto in_threads = [name](const Request& request) -> Answer {
    const std::optional<ItemKernel> kernel = ItemKernel::of(request);
    if (!kernel) return {};
    return Accepted{.kernel = std::make_shared<ThreadForItem>(*kernel, name),
                    .description = "a thread for each item",
                    .details = [source = kernel->source()](bool with_source) {
                      return with_source ? source : "";
                    }};
  };
  const auto by_method = [name](const Request& request) -> Answer {
    if (request.user_loop != nullptr)
      return Declined{"a gufunc of plain C++ runs only on the host"};
    const auto found = methods().find(request.primitive.name);
    if (found == methods().end() || is_empty_routine(request)) return {};
    return Accepted{.kernel = std::make_shared<Staged>(request, found->second.method, name),
                    .description = std::string(found->second.description)};
  };
  const auto on_host = [name](const Request& request) -> Answer {
    if (request.primitive.name != "eig" && !kernel::has_routine(request.primitive.name)) return {};
    return Accepted{.kernel = std::make_shared<Staged>(request, through_host, name),
                    .description = "copied to the host and back"};
  };
  return {.details = gpu.driver().name,
          .memory = &gpu,
          .providers = {provider("threads", gpu, in_threads), provider("stack", gpu, by_method),
                        provider("host", gpu, on_host)}};
}

}  // namespace corewise::detail::gpu
