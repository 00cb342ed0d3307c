#include "api/streamed_variance.hpp"

#include <cstdint>
#include <string_view>
#include <vector>

#include "api/compose.hpp"
#include "api/pieces.hpp"
#include "dispatch/limited_memory.hpp"

namespace corewise::detail {

Array streamed_variance(std::string_view function, const Array& x, const ReduceOptions& options,
                        double correction, bool leaves_out_nan) {
  if (!is_streamed(x) || options.where.defined() || options.initial || options.dtype) return {};
  const Dims axes = selected_axes(function, options.axis, x.shape().size());
  const Dims shape = reduced_shape(x.shape(), axes, true);
  const Dims result_shape = reduced_shape(x.shape(), axes, options.keepdims);
  check_out(function, options.out, result_shape);
  constexpr std::int64_t bytes_for_each_result = 128;
  const auto& memory = dynamic_cast<const LimitedMemory&>(*x.device().backend().memory);
  if (element_count(shape) > memory.working_bytes() / bytes_for_each_result) return {};

  const DType dtype = as_inexact(x.dtype());
  Array totals;
  Array counts;
  const auto add_to = [&](Array& sums, const Box& box, const Array& terms) {
    const DType wide = promote_types(terms.dtype(), widest_real(terms.device()));
    if (!sums.defined()) sums = backend(terms.device()).zeros(shape, wide);
    box.cut(sums) += sum(terms, {.axis = axes, .dtype = wide, .keepdims = true});
  };
  for_each_piece(function, {x}, [&](const Box& box, const std::vector<Array>& part) {
    const Array counts_in = leaves_out_nan ? ~isnan(part[0]) : ones_like(part[0], bool_);
    add_to(totals, box, where(counts_in, part[0], false));
    add_to(counts, box, counts_in);
  });
  const Array means = totals / counts;
  Array squares;
  for_each_piece(function, {x}, [&](const Box& box, const std::vector<Array>& part) {
    const Array terms = square(abs(part[0] - box.cut(means)));
    add_to(squares, box, leaves_out_nan ? where(isnan(part[0]), 0, terms) : terms);
  });
  counts -= correction;
  const Array result = asarray(squares / where(counts > 0, counts, nan), real_dtype(dtype))
                           .reshape(result_shape)
                           .to_device(x.device());
  return delivered(result, options.out);
}

}  // namespace corewise::detail
