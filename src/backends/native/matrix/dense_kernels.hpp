#pragma once

#include "algorithm/blocked/kernels.hpp"

namespace corewise::detail::native {

using blocked::Matrix;
using blocked::Part;
using blocked::RealOf;
using blocked::Size;
using blocked::Update;

/// The arithmetic of algorithm/blocked/kernels.hpp in one instruction set.
template <class T>
struct DenseKernels {
  decltype(&blocked::multiply<T>) multiply;
  decltype(&blocked::multiply_hermitian<T>) multiply_hermitian;
  decltype(&blocked::substitute<T>) substitute;
  decltype(&blocked::divide<T>) divide;
  decltype(&blocked::largest_part<T>) largest_part;
  decltype(&blocked::find_pivot<T>) find_pivot;
  decltype(&blocked::copy<T>) copy;
};

/// Whether a product of reals, m×k by k×n, repays copying its factors into panels.
constexpr bool is_worth_packing(Size m, Size k, Size n) {
  return m > (k * n > 1 << 21 ? 16 : 36) && n > 32 && k > 16 &&
         (m * k) + (k * n) + (m * n) > 60'000;
}

}  // namespace corewise::detail::native
