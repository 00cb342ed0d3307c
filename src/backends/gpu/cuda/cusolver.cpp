#include <functional>
#include <string_view>

#include "backends/gpu/cuda/cuda.hpp"

namespace corewise::detail::gpu::cu {
namespace {

void check_cusolver(Status status, std::string_view attempt) {
  if (status == solver_out_of_memory)
    fail<MemoryError>("cuda", "cuSOLVER has no memory left to ", attempt);
  if (status != 0) fail<BackendError>("cuda", "cuSOLVER cannot ", attempt, ": error ", status);
}

}  // namespace

Cusolver* Cuda::cusolver() const {
  return cusolver_.get([&] {
    const SharedLibrary library = nvrtc_.toolkit().open("cusolver", "COREWISE_CUSOLVER", 1);
    Cusolver functions{};
    COREWISE_CUSOLVER_FUNCTIONS(COREWISE_FIND)
    COREWISE_CUSOLVER_FAMILIES(COREWISE_FIND_FAMILY)
    return functions;
  });
}

void Cuda::call_cusolver(std::string_view routine,
                         const std::function<Status(const Cusolver&)>& call) {
  const auto context = enter();
  Cusolver& library = *cusolver();
  const auto make = [&](Handle& handle, Status (*create)(Handle*)) {
    if (handle != nullptr) return;
    Handle made = nullptr;
    const Status status = create(&made);
    check_cusolver(status != 0 && is_nearly_full() ? solver_out_of_memory : status, "start");
    handle = made;
  };
  make(library.handle, library.create);
  make(library.settings, library.create_settings);
  check_cusolver(call(library), text("run ", routine));
}

}  // namespace corewise::detail::gpu::cu
