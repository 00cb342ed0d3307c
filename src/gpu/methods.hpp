#pragma once

// How each primitive runs on a device.

#include <optional>

#include "gpu/launch.hpp"

namespace corewise::detail::gpu {

/// One thread for each item, running its program. It converts dtypes and applies the mask itself.
class ItemKernel {
 public:
  /// Nothing if there is no program for the request, or an item is too large for a thread.
  static std::optional<ItemKernel> of(const Request& request);

  /// For the operands of a call, and its mask. Returns which items failed, if any can.
  Array run(const Dims& loop, Arrays operands) const;
  std::string source() const { return body_; }

 private:
  std::string body_;
  std::size_t operands_ = 0;
  bool can_fail_ = false;
  std::int64_t group_size_ = 64;
};

/// A call on the device, in the dtypes to compute in. No output is an input.
struct Task {
  const Operation& operation;
  Dims loop;
  /// With the loop's axes, of extent 1 where they are broadcast, and then the core's.
  Arrays operands;
  Array mask;  ///< Only a scatter need heed it.

  const Array& operator[](std::size_t i) const { return operands[i]; }
  const Primitive& primitive() const { return operation.primitive; }
  Namespace beside() const { return backend(operands.back().device()); }
};

/// Returns which items failed, or nothing if none can.
using Method = Array (*)(const Task& task);

Array count_up(const Task& task);
Array reduce(const Task& task);  ///< Its inputs may have any dtype, unless it has a program.
Array locate(const Task& task);
Array scan(const Task& task);
Array merge_sort(const Task& task);
Array search(const Task& task);
Array find_true(const Task& task);
Array gather(const Task& task);
Array scatter(const Task& task);
Array product(const Task& task);

// For matrices of any size, by halving them down to products.
Array solve_triangular(const Task& task);
Array cholesky(const Task& task);
Array lu_factor(const Task& task);
Array lu_solve(const Task& task);
Array solve(const Task& task);  ///< And `inv`.
Array det(const Task& task);    ///< And `slogdet`.
Array qr(const Task& task);

Array through_host(const Task& task);

/// Reduces the elements that the C function `element` makes of the inputs' cores.
void reduce_into(const Array& out, const Dims& loop, Arrays inputs, const std::string& element,
                 std::string_view ufunc);

enum class Update : std::uint8_t { assign, add, subtract };

/// c = a b, or c ± a b, on stacks of one rank and dtype.
void multiply(const Array& c, Update update, const Array& a, const Array& b);

}  // namespace corewise::detail::gpu
