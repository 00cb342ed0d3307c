// Compiles only if our declarations are those of the vendors' own headers, where those are
// installed.

#if __has_include(<CL/cl.h>) && __has_include(<clblast_c.h>)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <clblast_c.h>

#include "backends/gpu/opencl/api.hpp"
#include "conventions.hpp"

namespace corewise::detail::gpu::cl {

COREWISE_CL_CONSTANTS(SAME_VALUE)
COREWISE_CL_FUNCTIONS(SAME_CALL)
COREWISE_CLBLAST_CONSTANTS(SAME_VALUE)
COREWISE_CLBLAST_FUNCTIONS(SAME_CALL)

}  // namespace corewise::detail::gpu::cl
#endif
