#pragma once

#include <string_view>

namespace corewise::detail::gpu::cu {

/// `Driver::prelude` for CUDA.
inline constexpr std::string_view cuda_prelude = R"(
typedef signed char i8; typedef unsigned char u8; typedef short i16; typedef unsigned short u16;
typedef int i32; typedef unsigned u32; typedef long long i64; typedef unsigned long long u64;
typedef u16 f16; typedef float f32; typedef double f64;
#define HAS_FLOAT64
#define KERNEL extern "C" __global__
#define ROOM_FOR(groups) __launch_bounds__(GROUP_SIZE, groups)
#define PER_THREAD const
#define IN_STEP(test) (test)
#define FUNCTION static __device__ inline
#define GLOBAL
#define LOCAL __shared__
#define BARRIER (GROUP_SIZE <= 32 ? __syncwarp() : __syncthreads())
#define HIGH_PRODUCT(a, b) __umul64hi(a, b)
#define GROUP ((i64)blockIdx.x)
#define THREAD_IN_GROUP ((int)threadIdx.x)
template <class To, class From> FUNCTION To bits_as(From x) { To y; memcpy(&y, &x, sizeof y); return y; }
#define BITS(T, x) bits_as<T>(x)
#ifdef __CUDA_ARCH__
FUNCTION f32 half_to_float(f16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
FUNCTION f16 float_to_half(f64 x) { f16 y; asm("cvt.rn.f16.f64 %0, %1;" : "=h"(y) : "d"(x)); return y; }
#endif
)";

}  // namespace corewise::detail::gpu::cu
