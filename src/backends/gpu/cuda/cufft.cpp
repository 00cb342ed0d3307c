// Long Fourier transforms in cuFFT.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "algorithm/fourier/passes.hpp"
#include "backends/common/fourier_steps.hpp"
#include "backends/gpu/cuda/library_calls.hpp"
#include "backends/gpu/cuda/library_methods.hpp"

namespace corewise::detail::gpu::cu {
namespace {

void check_cufft(Status status, std::string_view attempt) {
  if (status == fft_out_of_memory)
    fail<MemoryError>("cuda", "cuFFT has no memory left to ", attempt);
  if (status != 0) fail<BackendError>("cuda", "cuFFT cannot ", attempt, ": error ", status);
}

/// Making a plan takes far longer than running it, so the last few are kept. Their workspaces are
/// not: those come from our pool at each call. The context must be current.
const Cufft::Plan& plan_for(Cufft& library, const Cufft::Batch& batch) {
  constexpr std::size_t most_plans = 16;
  auto& plans = library.plans;
  if (const auto found = std::ranges::find(plans, batch, &Cufft::Plan::batch);
      found != plans.end()) {
    plans.splice(plans.begin(), plans, found);
    return *found;
  }
  for (; plans.size() >= most_plans; plans.pop_back()) library.destroy(plans.back().handle);
  Cufft::Plan plan{.batch = batch};
  check_cufft(library.create(&plan.handle), "start");
  Long length = batch.length;
  Status status = library.set_auto_allocation(plan.handle, 0);
  if (status == 0) {
    status = library.make_plan(plan.handle, 1, &length, nullptr, 1, 0, type_of(batch.from), nullptr,
                               1, 0, type_of(batch.to), batch.count, &plan.workspace_bytes,
                               type_of(promote_types(batch.from, batch.to)));
  }
  if (status != 0) library.destroy(plan.handle);
  check_cufft(status, "make a plan");
  return plans.emplace_front(plan);
}

/// Row-major without gaps, and aligned as complex numbers are, which cuFFT wants of reals too.
bool suits_cufft(const Array& x) {
  return x.c_contiguous() && reinterpret_cast<std::intptr_t>(device_address(x)) % 16 == 0;
}

}  // namespace

Cufft* Cuda::cufft() const {
  return cufft_.get([&] {
    const SharedLibrary library = nvrtc_.toolkit().open("cufft", "COREWISE_CUFFT", 1);
    Cufft functions{};
    COREWISE_CUFFT_FUNCTIONS(COREWISE_FIND)
    return functions;
  });
}

Array transform_by_cufft(const Task& task) {
  const Variant variant = task.computation().variant;
  const std::int64_t n = std::max(task[0].shape(-1), task[1].shape(-1));
  // The transform to reals overwrites its input, and wants the ends real.
  const Array in = !is_complex(task[1].dtype()) ? with_real_ends(task[0], n)
                   : suits_cufft(task[0])       ? task[0]
                                                : task[0].copy(Order::C);
  const Dims shape = splice(in.shape(), task.loop.size(), 1, task[1].shape(-1));
  const bool is_direct = suits_cufft(task[1]) && task[1].shape() == shape;
  const Array out = is_direct ? task[1] : task.beside().empty(shape, task[1].dtype());
  const Cufft::Batch batch{n, in.size() / in.shape(-1), in.dtype(), out.dtype()};
  const auto with_plan = [&](const auto& work) {
    with_cuda(out, [&](Cuda& cuda) {
      const auto context = cuda.enter();
      work(*cuda.cufft(), plan_for(*cuda.cufft(), batch));
    });
  };

  Size bytes = 0;
  with_plan(
      [&](const Cufft& /*library*/, const Cufft::Plan& plan) { bytes = plan.workspace_bytes; });
  const Array workspace = task.beside().empty(static_cast<std::int64_t>(bytes) + 1, uint8);
  with_plan([&](const Cufft& library, const Cufft::Plan& plan) {
    check_cufft(library.set_workspace(plan.handle, device_address(workspace)), "take a workspace");
    check_cufft(library.run(plan.handle, device_address(in), device_address(out),
                            variant.inverse ? fft_inverse : fft_forward),
                "run a transform");
  });
  totals.launches += 1;
  if (!is_direct || variant.scaling != Scaling::none)
    corewise::multiply(out, algorithm::scale_of(variant.scaling, n), {.out = task[1]});
  return {};
}

}  // namespace corewise::detail::gpu::cu
