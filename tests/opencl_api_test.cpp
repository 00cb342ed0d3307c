// Our declarations of OpenCL against its own header, where that is installed.

#if __has_include(<CL/cl.h>)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <gtest/gtest.h>

#include <type_traits>
#include <vector>

#include "gpu/opencl/api.hpp"

namespace corewise::detail::gpu::cl {
namespace {

/// How a value is passed: its size if it is an integer, and 0 if it is a pointer.
template <class T>
constexpr int passing =
    std::is_pointer_v<T>
        ? 0
        : (std::is_signed_v<T> ? -1 : 1) *
              static_cast<int>(sizeof(std::conditional_t<std::is_pointer_v<T>, int, T>));

template <class Result, class... Parameters>
std::vector<int> convention(Result (* /*function*/)(Parameters...)) {
  return {passing<Result>, passing<Parameters>...};
}

TEST(OpenCl, OurDeclarationsAreThoseOfItsHeader) {
#define SAME_VALUE(ours, theirs, value) EXPECT_EQ(ours, static_cast<std::int64_t>(theirs));
  COREWISE_CL_CONSTANTS(SAME_VALUE)
#define SAME_CALL(ours, theirs, ...) \
  EXPECT_EQ(convention(Functions{}.ours), convention(decltype(&(theirs)){})) << #theirs;
  COREWISE_CL_FUNCTIONS(SAME_CALL)
}

}  // namespace
}  // namespace corewise::detail::gpu::cl
#endif
