#pragma once

// How each primitive runs on a device.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "algorithm/blocked/kernels.hpp"
#include "backends/gpu/runtime/device.hpp"
#include "backends/gpu/runtime/launch.hpp"

namespace corewise::detail::gpu {

using blocked::Update;

/// A call on the device, in the dtypes to compute in. No output is an input, and only a scatter
/// need heed the mask.
struct Task : ArrayCall {
  const Operation& operation;

  const Computation& computation() const { return operation.computation; }
  Namespace beside() const { return backend(operands.back().device()); }
};

/// Returns which items failed, or nothing if none can.
using Method = Array (*)(const Task& task);

/// A kernel that gives the method its operands as it wants them, through copies where they are not.
Accepted by_method(const Request& request, Method method, const Driver& driver,
                   std::string_view description);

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
Array long_transform(const Task& task);

// For matrices of any size, by halving them down to products.
Array solve_triangular(const Task& task);
Array cholesky(const Task& task);
Array lu_factor(const Task& task);
Array lu_solve(const Task& task);
Array solve(const Task& task);  ///< And `inv`.
Array det(const Task& task);    ///< And `slogdet`.
Array qr(const Task& task);

/// Gives the task of a `det` or `slogdet` its results, from the LU factors of its matrices. The
/// pivots number the rows from `first_row`.
void multiply_pivots(const Task& task, const Array& lu, const Array& pivots,
                     std::int64_t first_row);

enum class Flaw : std::uint8_t { zero, nan, zero_without_nan };

/// Flags the matrices that have such a flaw on their diagonal.
Array find_on_diagonal(const Array& a, Flaw flaw);

// By way of the SVD of a square matrix, which must have a kernel of its own.
Array oblong_svd(const Task& task);
Array lstsq(const Task& task);

/// Which of those two serves the request, if any.
Method by_square_svd(const Request& request);

/// Matrices whose largest entry is 1. One that is not finite has failed, and is zero.
struct Scaled {
  explicit Scaled(const Array& a);

  Array matrices;
  Array scales;  ///< What they were divided by, as vectors of one element.
  Array failed;
};

Array through_host(const Task& task);

/// Whether neighbouring items lie closer in memory than the elements of one item do. Neighbouring
/// threads should then take neighbouring items.
bool items_lie_closer(const Array& x, const Dims& loop);
/// Room for a value from each piece of each item, in the order in which the threads take them.
Array results_of_pieces(const Array& x, const Dims& loop, std::int64_t pieces, DType dtype);

/// Reduces the elements that the C function `element` makes of the inputs' cores.
void reduce_into(const Array& out, const Dims& loop, Arrays inputs, const std::string& element,
                 UfuncId ufunc);

/// c = a b, or c ± a b, on stacks of one rank and dtype.
void multiply(const Array& c, Update update, const Array& a, const Array& b);

/// Whether that would go to the vendor's library, if there is one.
bool suits_blas(const Driver& driver, DType dtype, std::int64_t m, std::int64_t n, std::int64_t k);
/// False if the library is absent, or cannot take these sizes.
bool multiply_by_blas(const Array& c, Update update, const Array& a, const Array& b);

}  // namespace corewise::detail::gpu
