// Which of the matrix kernels suits which request.

#include <algorithm>
#include <array>
#include <utility>

#include "backend/native/instruction_set.hpp"
#include "backend/native/loop.hpp"
#include "backend/native/maps.hpp"
#include "backend/native/providers.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"

namespace corewise::detail::native {
namespace {

/// The extent that the routines are specialised on: the order of a square matrix, or the inner
/// dimension of a product. -1 if the first core is not a matrix.
std::int64_t order_of(const Request& request) {
  const Dims& core = request.geometry.layouts[0].core_shape;
  return core.size() == 2 ? core[1] : -1;
}

bool is_uniform(const Request& request) {
  const auto fits = [n = order_of(request)](std::int64_t extent) {
    return extent == n || extent == 1;
  };
  return std::ranges::all_of(request.geometry.layouts, [&](const Layout& layout) {
    return std::ranges::all_of(layout.core_shape, fits);
  });
}

/// The real numbers in all cores of one item.
double reals_in_item(const Request& request) {
  double reals = 0;
  for (std::size_t i = 0; i < request.dtypes.size(); ++i) {
    reals += static_cast<double>(element_count(request.geometry.layouts[i].core_shape)) *
             (is_complex(request.dtypes[i]) ? 2 : 1);
  }
  return reals;
}

/// Nanoseconds for one item, to within a small factor.
double cost_of(const Request& request) {
  const double effort = request.primitive.name.starts_with("eig") ? 8 : 1;
  return 1 + (reals_in_item(request) * effort *
              (0.7 + (0.02 * static_cast<double>(order_of(request)))));
}

Accepted accept_routine(const Request& request, const LaneLoop& routine) {
  const Loop loop{
      .body = routine.run, .cost = cost_of(request), .granule = routine.width, .reads_first = true};
  const std::string how = routine.width == 1
                              ? "one matrix"
                              : text(instruction_set().name, ", ", routine.width, " matrices");
  return accept(request, loop, text(how, " at a time", routine.unrolled ? ", unrolled" : ""));
}

/// In reals, as measured. Past it, transposing costs more than the idle lanes of a tile do.
double largest_product_in_lanes(const Request& request) {
  const Dims& result = request.geometry.layouts[2].core_shape;
  const bool thin = (result[0] == 1) != (result[1] == 1);
  return request.dtypes[0] == float64 && !thin ? 80 : 300;
}

bool has_contiguous_rows(const Layout& matrix) {
  return matrix.core_shape[1] == 1 || matrix.core_strides[1] == itemsize(matrix.dtype);
}

bool has_contiguous_columns(const Layout& matrix) {
  return matrix.core_shape[0] == 1 || matrix.core_strides[0] == itemsize(matrix.dtype);
}

/// Runs a product as Cᵀ = BᵀAᵀ.
struct Transposed {
  LoopFunction product;

  void operator()(Run run) const {
    std::array<Items, 3> operands{run.operands[1], run.operands[0], run.operands[2]};
    std::array<std::array<std::int64_t, 4>, 3> swapped;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      Items& matrix = operands[i];
      swapped[i] = {matrix.shape[1], matrix.shape[0], matrix.strides[1], matrix.strides[0]};
      matrix.shape = swapped[i].data();
      matrix.strides = swapped[i].data() + 2;
    }
    run.operands = operands.data();
    product(run);
  }
};

}  // namespace

Answer prepare_lanes(const Request& request) {
  const std::int64_t n = order_of(request);
  const LaneLoop routine =
      instruction_set().in_lanes(request.primitive.name, request.dtypes[0], n, is_uniform(request));
  if (routine.run == nullptr) return {};
  const std::int64_t items = element_count(request.geometry.loop_shape);
  if (items * 4 <= routine.width || items == 1) {
    return Declined{text(items, items == 1 ? " item" : " items", " would leave most of ",
                         routine.width, " lanes idle")};
  }
  const double reals = reals_in_item(request);
  if (n > largest_order_in_lanes || reals * instruction_set().vector_bytes > 1 << 20) {
    return Declined{"a matrix in every lane would outgrow the second-level cache"};
  }
  if (request.primitive.name == "matmul" && reals > largest_product_in_lanes(request)) {
    return Declined{"these matrices are large enough to fill vectors without being transposed"};
  }
  return accept_routine(request, routine);
}

Answer prepare_single(const Request& request) {
  const auto find_in = [&](const InstructionSet& set) {
    return set.singly(request.primitive.name, request.dtypes[0], order_of(request),
                      is_uniform(request));
  };
  const LaneLoop narrow = find_in(narrow_instruction_set());
  if (narrow.run == nullptr) return {};
  return accept_routine(request, narrow.unrolled ? narrow : find_in(instruction_set()));
}

Answer prepare_product(const Request& request) {
  if (request.primitive.name != "matmul") return {};
  if (request.geometry.loop_shape.empty() && is_uniform(request) &&
      narrow_instruction_set()
          .singly("matmul", request.dtypes[0], order_of(request), true)
          .unrolled) {
    return Declined{"one tiny product takes less time than setting up a tile"};
  }
  const DType dtype = working_dtype(request.dtypes[0]);
  const auto& layouts = request.geometry.layouts;
  const Layout& a = layouts[0];
  const Layout& b = layouts[1];
  const Layout& c = layouts[2];
  const auto need_rows = [&](unsigned i) { return has_contiguous_rows(layouts[i]) ? 0U : 1U << i; };
  const std::string isa(instruction_set().name);
  Loop loop{.body = {}, .dtypes = {dtype, dtype, dtype}, .cost = cost_of(request)};

  // An operand that is converted arrives row-major, whatever its layout was.
  const bool as_stored = b.dtype == dtype && request.dtypes[1] == dtype;
  const bool column_result = c.core_shape[1] == 1;
  const bool thin = column_result || c.core_shape[0] == 1;
  const bool columns_usable = column_result || (as_stored && has_contiguous_columns(b));
  if (thin && columns_usable && (has_contiguous_rows(a) || c.core_shape[0] == 1)) {
    loop.body = instruction_set().dot_product(dtype);
    loop.contiguous = need_rows(0) | (has_contiguous_columns(b) ? 0U : 0b10U);
    return accept(request, loop, isa + " dot products");
  }
  const LoopFunction tiled = instruction_set().tiled_product(dtype);
  if (kind(dtype) == 'f' && column_result) {
    loop.body = Transposed{tiled};
    loop.contiguous = has_contiguous_columns(c) ? 0U : 0b100U;
    return accept(request, loop, isa + " register tiles, on the transposes");
  }
  loop.body = tiled;
  loop.contiguous = need_rows(2) | (is_complex(dtype) ? need_rows(0) : 0) |
                    (is_inexact(dtype) ? 0 : need_rows(1));
  return accept(request, loop, isa + (is_inexact(dtype) ? " register tiles" : " rows, exact"));
}

}  // namespace corewise::detail::native
