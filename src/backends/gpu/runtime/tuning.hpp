#pragma once

#include <cstdint>

namespace corewise::detail::gpu {

/// The sizes at which one kind of kernel hands over to the next. `bench/gpu_tuning.py` times
/// others.
struct Tuning {
  /// A thread takes a whole item if the operands' cores are no larger than this.
  std::int64_t thread_bytes = 640;
  /// The local memory that a group aims for. With this much, 16 fit a multiprocessor of an H100.
  std::int64_t group_bytes = 13 << 10;
  /// The largest orders for teams: of LU, Cholesky, QR and substitution, and of products.
  std::int64_t factor_order = 77;
  std::int64_t product_order = 16;
  /// Past this order a team iterates for milliseconds. So a vendor's solver takes `eigh`, and no
  /// matrix goes to a team alone.
  std::int64_t iteration_order = 32;
  /// The longest Fourier transform for one thread, whose registers must hold the terms.
  std::int64_t transform_length = 32;
};

/// The defaults, changed by COREWISE_GPU_TUNING, as in "thread_bytes=512,factor_order=48".
const Tuning& tuning();

}  // namespace corewise::detail::gpu
