#pragma once

#include <corewise/creation.hpp>
#include <corewise/device.hpp>
#include <corewise/fft.hpp>
#include <corewise/random.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace corewise {

struct BackendInfo {
  bool available = false;
  std::string reason;   ///< Why it is not available.
  std::string details;  ///< What it runs on; for native, the instruction set.
};

/// Every back end, by name.
COREWISE_API std::map<std::string, BackendInfo> backends();

/// The namespace of a back end chosen at run time: `backend("auto").zeros({3})`.
inline Namespace backend(Device device) { return Namespace(device); }

/// Where `corewise::zeros` and its like make arrays on this thread: the innermost `use`, else
/// `COREWISE_BACKEND`, else blas if it is found, else native.
COREWISE_API Device default_device();

/// While it lives, `default_device()` on this thread is the given one.
class COREWISE_API DeviceScope {
 public:
  explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  const extension::Backend* outer_;
};

[[nodiscard]] inline DeviceScope use(Device device) { return DeviceScope(device); }

/// Running totals for the process: "launches", "compiles", "bytes_to_device",
/// "bytes_from_device", "bytes_read" and "bytes_written".
COREWISE_API std::map<std::string, std::int64_t> counters();

/// A GPU keeps the memory of freed arrays for new ones. This gives it back, so that other libraries
/// can have it, and returns its bytes. On any other device it returns 0.
COREWISE_API std::int64_t free_cached_memory(Device device);

/// How many threads one call may use, from 1 to 1024. The default is `COREWISE_NUM_THREADS`, else
/// the cores that this process may use.
COREWISE_API void set_num_threads(int count);
COREWISE_API int get_num_threads();

/// The C compiler for kernels that are not compiled yet: a name, a path, or "none". It takes the
/// place of `COREWISE_COMPILER`, until it is set to "". Throws ValueError if there is no such
/// program.
COREWISE_API void set_compiler(const std::string& compiler);
/// The folder of compiled kernels. It takes the place of `COREWISE_CACHE_DIR`, until it is set to
/// "".
COREWISE_API void set_cache_dir(const std::string& path);
/// The most bytes that the folder may hold, in place of `COREWISE_CACHE_SIZE`.
COREWISE_API void set_cache_size(std::int64_t bytes);

struct ExplainOptions {
  bool source = false;  ///< Adds the source of each generated kernel.
};

namespace detail {
/// Ends an explanation where a value is read. It is no std::exception, so handlers let it pass.
struct COREWISE_API ValuesNeeded {};
COREWISE_API std::string explain(const std::function<void()>& calls, ExplainOptions options);
/// For a binding, before blas is opened: the library that its package manager has installed.
COREWISE_API void offer_blas(std::string path);
/// Likewise the C compiler to use if there is none on the path.
COREWISE_API void offer_compiler(std::string path);
/// Likewise before cuda is opened: one more folder with NVRTC, cuBLAS, cuSOLVER or cuFFT.
COREWISE_API void offer_cuda(std::string folder);
}  // namespace detail

/// The kernel that each call in `f(arguments...)` would run, and why those before it declined.
/// No kernel runs, so arrays that `f` makes hold no values, and the text ends where it reads one.
/// For keywords, pass a lambda: `explain([&] { matmul(a, b, {.dtype = float32}); })`.
template <class F, class... Arguments>
std::string explain(const F& f, const Arguments&... arguments) {
  return detail::explain([&] { f(arguments...); }, {});
}

/// `explain({.source = true}, f, arguments...)`.
template <class F, class... Arguments>
std::string explain(const ExplainOptions& options, const F& f, const Arguments&... arguments) {
  return detail::explain([&] { f(arguments...); }, options);
}

#define COREWISE_HOME Namespace(default_device())
#include <corewise/detail/creation.inc>

/// All of Corewise, making its arrays on the back end that needs no other library.
namespace native {
using namespace corewise;  // NOLINT(google-build-using-namespace): the alias offers every name
#define COREWISE_HOME backend("native")
#include <corewise/detail/creation.inc>  // NOLINT(readability-duplicate-include)
}  // namespace native

/// All of Corewise, making its arrays on the back end that gives large matrices to BLAS and LAPACK.
namespace blas {
using namespace corewise;  // NOLINT(google-build-using-namespace)
#define COREWISE_HOME backend("blas")
#include <corewise/detail/creation.inc>  // NOLINT(readability-duplicate-include)
}  // namespace blas

/// All of Corewise, making its arrays on an NVIDIA GPU.
namespace cuda {
using namespace corewise;  // NOLINT(google-build-using-namespace)
#define COREWISE_HOME backend("cuda")
#include <corewise/detail/creation.inc>  // NOLINT(readability-duplicate-include)
}  // namespace cuda

/// All of Corewise, making its arrays on an OpenCL device.
namespace opencl {
using namespace corewise;  // NOLINT(google-build-using-namespace)
#define COREWISE_HOME backend("opencl")
#include <corewise/detail/creation.inc>  // NOLINT(readability-duplicate-include)
}  // namespace opencl

}  // namespace corewise
