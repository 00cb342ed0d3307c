#pragma once

#include <corewise/reduction.hpp>
#include <string_view>

namespace corewise::detail {

struct Reduction {
  std::string_view name;      ///< For messages: "sum".
  std::string_view function;  ///< An associative and commutative ufunc: "add".
  bool has_identity = true;
};

/// The axes that `axis` stands for, each from 0.
Dims reduced_axes(std::string_view function, const Axes& axis, std::size_t ndim);

/// A reduction over k axes is the gufunc "(d0,...,dk-1)->()". It computes in `options.dtype`, else
/// in the promotion of `x` and `out`, else in `usual`.
Array reduce(const Reduction& reduction, const Array& x, DType usual, const ReduceOptions& options);

}  // namespace corewise::detail
