// Stands in front of the real OpenCL loader as a poorer device: one without float64, whose calls
// fail when a test says so. tests/python/test_opencl.py builds it.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

std::array<char, 64> failing_function;
cl_int failure = CL_SUCCESS;
int failures_left = 0;

bool fails(const char* function) {
  return std::strcmp(function, failing_function.data()) == 0 && failures_left-- > 0;
}

/// A driver may keep state for each thread, as Oclgrind does.
thread_local bool is_destroyed = false;
struct ThreadState {
  ~ThreadState() { is_destroyed = true; }
};

}  // namespace

extern "C" {

void fail_calls(const char* function, cl_int status, int times) {
  std::snprintf(failing_function.data(), failing_function.size(), "%s", function);
  failure = status;
  failures_left = times;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info property, size_t size, void* to,
                       size_t* needed) {
  const cl_int status = REAL(clGetDeviceInfo)(device, property, size, to, needed);
  if (property == CL_DEVICE_DOUBLE_FP_CONFIG && to != nullptr) std::memset(to, 0, size);
  return status;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint /*count*/, const char** sources,
                                     const size_t* /*lengths*/, cl_int* status) {
  std::array<const char*, 2> parts{"#define double this_device_has_no_double\n", sources[0]};
  return REAL(clCreateProgramWithSource)(context, parts.size(), parts.data(), nullptr, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  if (fails(__func__)) return failure;
  const std::string narrowed = std::string(options) + " -cl-single-precision-constant";
  return REAL(clBuildProgram)(program, count, devices, narrowed.c_str(), notify, data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t* offset, const size_t* threads, const size_t* together,
                              cl_uint count, const cl_event* awaited, cl_event* event) {
  if (fails(__func__)) return failure;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, threads, together, count,
                                      awaited, event);
}

cl_int clFlush(cl_command_queue queue) { return fails(__func__) ? failure : REAL(clFlush)(queue); }

cl_int clFinish(cl_command_queue queue) {
  if (is_destroyed) std::abort();
  thread_local const ThreadState state;
  std::puts("finished");
  std::fflush(stdout);
  return REAL(clFinish)(queue);
}
}
