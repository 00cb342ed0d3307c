// Compiles only if our declarations of OpenCL are those of its own header, where that is installed.

#if __has_include(<CL/cl.h>)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "conventions.hpp"
#include "gpu/opencl/api.hpp"

namespace corewise::detail::gpu::cl {

COREWISE_CL_CONSTANTS(SAME_VALUE)
COREWISE_CL_FUNCTIONS(SAME_CALL)

}  // namespace corewise::detail::gpu::cl
#endif
