#pragma once

#include <string_view>

namespace corewise::detail::gpu::cl {

/// `Driver::prelude` for OpenCL.
inline constexpr std::string_view opencl_prelude = R"(
#pragma OPENCL FP_CONTRACT OFF
typedef char i8; typedef uchar u8; typedef short i16; typedef ushort u16; typedef ushort f16;
typedef int i32; typedef uint u32; typedef long i64; typedef ulong u64; typedef float f32;
#define KERNEL __kernel
#define ROOM_FOR(groups)
// PoCL 3.1 gives wrong results where its optimiser sees one test of a thread's place on both sides
// of a barrier. So there it must read such values afresh. It also copies the rest of a kernel at
// each branch around a barrier, which for `eig` would take many minutes. A barrier in a loop's test
// keeps the optimiser from turning that test into such a branch.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define PER_THREAD volatile
#define IN_STEP(test) (BARRIER, (test))
#else
#define PER_THREAD const
#define IN_STEP(test) (test)
#endif
#define FUNCTION static inline
#define GLOBAL __global
#define LOCAL __local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define HIGH_PRODUCT(a, b) mul_hi(a, b)
#define GROUP ((i64)get_group_id(0))
#define THREAD_IN_GROUP ((int)get_local_id(0))
#define BITS(T, x) as_##T(x)
#define as_i8 as_char
#define as_u8 as_uchar
#define as_i16 as_short
#define as_u16 as_ushort
#define as_f16 as_ushort
#define as_i32 as_int
#define as_u32 as_uint
#define as_i64 as_long
#define as_u64 as_ulong
#define as_f32 as_float
#define as_f64 as_double
FUNCTION f32 half_to_float(f16 x) { return vload_half(0, (const half*)&x); }
#ifdef HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
FUNCTION f16 float_to_half(f64 x) { f16 y; vstore_half_rte(x, 0, (half*)&y); return y; }
#else
FUNCTION f16 float_to_half(f32 x) { f16 y; vstore_half_rte(x, 0, (half*)&y); return y; }
#endif
)";

}  // namespace corewise::detail::gpu::cl
