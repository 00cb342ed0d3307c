#pragma once

// What a kernel expects of CUDA, for the host's compiler. Threads of a group take turns, from one
// barrier to the next.

#include <math.h>
#include <string.h>
#include <ucontext.h>

#define __global__
#define __device__
#define __launch_bounds__(...)
#define __shared__ static

static struct {
  unsigned x;
} blockIdx, threadIdx;

static ucontext_t scheduler, threads[1024];
static char stacks[1024][1 << 16];
static bool is_waiting;

static void __syncthreads() {
  is_waiting = true;
  swapcontext(&threads[threadIdx.x], &scheduler);
}

static void __syncwarp() { __syncthreads(); }

static unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}
static long long min(long long a, long long b) { return a < b ? a : b; }
static float half_to_float(unsigned short x) { return __builtin_bit_cast(_Float16, x); }
static unsigned short float_to_half(double x) {
  return __builtin_bit_cast(unsigned short, static_cast<_Float16>(x));
}

template <class... Parameters>
static void call(void (*kernel)(Parameters...), void** values) {
  struct InOrder {
    InOrder(void (*kernel)(Parameters...), Parameters... values) { kernel(values...); }
  };
  InOrder{kernel, *static_cast<Parameters*>(*values++)...};
}

static void run_group(void (*thread)(), unsigned size, bool has_barriers) {
  for (threadIdx.x = 0; threadIdx.x < size; ++threadIdx.x) {
    if (has_barriers) {
      ucontext_t& own = threads[threadIdx.x];
      getcontext(&own);
      own.uc_stack = {stacks[threadIdx.x], 0, sizeof stacks[0]};
      own.uc_link = &scheduler;
      makecontext(&own, thread, 0);
    } else {
      thread();
    }
  }
  for (is_waiting = has_barriers; is_waiting;) {
    is_waiting = false;
    for (threadIdx.x = 0; threadIdx.x < size; ++threadIdx.x)
      swapcontext(&scheduler, &threads[threadIdx.x]);
  }
}

#define ENTRY(has_barriers)                                               \
  extern "C" void launch(unsigned groups, unsigned size, void** values) { \
    static void** given;                                                  \
    given = values;                                                       \
    for (blockIdx.x = 0; blockIdx.x < groups; ++blockIdx.x)               \
      run_group([] { call(run, given); }, size, has_barriers);            \
  }
