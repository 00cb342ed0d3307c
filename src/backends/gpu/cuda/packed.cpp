#include "backends/gpu/cuda/packed.hpp"

#include <cstddef>
#include <cstdint>

#include "backends/gpu/cuda/handover.hpp"

namespace corewise::detail::gpu::cu {

Array packed_matrices(const Array& like, const Dims& loop, std::int64_t rows,
                      std::int64_t columns) {
  return backend(like.device())
      .empty(splice(loop, loop.size(), 0, {columns, rows}), like.dtype())
      .mT();
}

Array packed_copy(const Array& a, const Dims& loop) {
  const Array packed = packed_matrices(a, loop, a.shape(-2), a.shape(-1));
  copyto(packed, a);
  return packed;
}

Array vectors_for(const Array& a, std::int64_t length, DType dtype) {
  return backend(a.device()).empty(splice(a.shape(), a.ndim() - 2, 2, length), dtype);
}

Array numbers_for(const Array& a, DType dtype) {
  return backend(a.device()).empty(loop_of(a), dtype);
}

void* item_address(const Array& x, const Dims& loop, std::int64_t item) {
  std::int64_t offset = 0;
  for (std::size_t axis = loop.size(); axis-- > 0; item /= loop[axis])
    offset += x.shape()[axis] == 1 ? 0 : item % loop[axis] * x.strides()[axis];
  return address_of(x.state()).host() + offset;
}

Array address_table(const Array& x, const Dims& loop) {
  const Array table = backend(x.device()).empty(loop, uint64);
  launch({.loop = loop,
          .operands = {table, x},
          .body = "\n  AT(0, thread, 0, 0).v[0] = (u64)START(1, thread);\n"});
  return table;
}

void set_identity(const Array& x) {
  const bool is_by_columns = x.strides()[x.ndim() - 2] < x.strides().back();
  launch({.loop = loop_of(x),
          .operands = {is_by_columns ? x.mT() : x},
          .body = R"(
  const idx line = thread / SIZE(1), i = line % SIZE(0), j = thread % SIZE(1);
  E0 entry = {{0}};
  entry.v[0] = i == j;
  AT(0, line / SIZE(0), i, j) = entry;
)",
          .threads_for_item = x.shape(-2) * x.shape(-1)});
}

SolveCalls::SolveCalls(const Array& factors, const Array& x)
    : loop(element_count(loop_of(factors)) == 1 ? loop_of(factors) : loop_of(x)),
      items(element_count(loop)),
      order(x.shape(-2)),
      columns(x.size() / (items * order)),
      is_batched(is_solve_batched(items, order, columns)) {}

}  // namespace corewise::detail::gpu::cu
