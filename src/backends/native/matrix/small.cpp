// Which of the matrix kernels suits which request.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "backends/native/elementwise/map_loops.hpp"
#include "backends/native/instruction_set.hpp"
#include "backends/native/jit/compiled_routines.hpp"
#include "backends/native/matrix/cost.hpp"
#include "backends/native/providers.hpp"
#include "backends/native/runtime/loop.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "table/primitives.hpp"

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

Accepted accept_routine(const Request& request, const LaneLoop& routine) {
  Loop loop{.body = routine.run,
            .cost = cost_of_matrices(request),
            .granule = routine.width,
            .reads_first = true,
            .gathers_lanes = routine.width > 1};
  // Lanes hold pivots and ranks as reals.
  for (const DType dtype : request.dtypes) {
    loop.dtypes.push_back(is_inexact(dtype) ? dtype : real_dtype(request.dtypes[0]));
  }
  const std::string how = routine.width == 1
                              ? "one matrix"
                              : text(instruction_set().name, ", ", routine.width, " matrices");
  return (routine.width == 1 ? accept : accept_and_compile)(
      request, loop, text(how, " at a time", routine.unrolled ? ", unrolled" : ""));
}

/// The largest orders at which a routine of algorithm/ beats the blocked one, as measured.
struct Reach {
  std::int64_t alone;     ///< For one matrix.
  std::int64_t in_lanes;  ///< With every lane in use.
};

Reach reach_of(const Request& request) {
  using enum PrimitiveId;
  const bool complex = is_complex(request.dtypes[0]);
  switch (id_of(request)) {
    case solve:
    case det:
    case slogdet: return {24, 76};
    case inv: return {32, 56};
    case cholesky: return {36, complex ? 80 : 68};
    case eigh: return {44, 136};
    case eigvalsh: return {128, largest_order_in_lanes};
    case svd:
    case lstsq: return {12, 80};
    case eig:
    case schur: return complex ? Reach{48, 128} : Reach{9, 96};
    case qr: return {8, 92};
    case lu_factor: return {5, complex ? 56 : 96};
    case lu_solve:
    case solve_triangular: return {5, complex ? 40 : 56};
    default: return {4, 64};
  }
}

/// The reals in all three matrices, as measured. Past that, moving them into lanes costs more than
/// a register tile loses by being partly empty.
double largest_product_in_lanes(const Request& request) {
  const Dims& result = request.geometry.layouts[2].core_shape;
  const bool thin = (result[0] == 1) != (result[1] == 1);
  return request.dtypes[0] == float64 && !thin ? 80 : 300;
}

/// Whether the loop's axis is the last of an input, whose items are then in lanes already.
bool is_interleaved(const Request& request) {
  return std::ranges::any_of(
      std::span(request.geometry.layouts).first(2), [](const Layout& layout) {
        return std::ranges::count(layout.loop_strides, itemsize(layout.dtype)) != 0;
      });
}

bool has_contiguous_rows(const Layout& matrix) {
  return matrix.core_shape[1] == 1 || matrix.core_strides[1] == itemsize(matrix.dtype);
}

bool has_contiguous_columns(const Layout& matrix) {
  return matrix.core_shape[0] == 1 || matrix.core_strides[0] == itemsize(matrix.dtype);
}

/// Runs a product as Cᵀ = BᵀAᵀ.
struct Transposed {
  std::function<void(const Run&)> product;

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

/// Runs rows times one broadcast matrix as a single product. Tiles give it the same bits.
struct Stacked {
  LoopFunction tiled;

  void operator()(Run run) const {
    std::array<Items, 3> operands{run.operands[0], run.operands[1], run.operands[2]};
    std::array<std::array<std::int64_t, 4>, 3> stacked;
    if (operands[1].step == 0) {
      for (const std::size_t i : {0, 2}) {
        Items& rows = operands[i];
        stacked[i] = {run.count, rows.shape[1], rows.step, rows.strides[1]};
        rows.shape = stacked[i].data();
        rows.strides = stacked[i].data() + 2;
        rows.step = 0;
      }
      run.operands = operands.data();
      run.count = 1;
    }
    tiled(run);
  }
};

}  // namespace

Answer prepare_tiny_product(const Request& request) {
  if (id_of(request) != PrimitiveId::matmul || request.geometry.loop_shape.empty()) return {};
  const std::int64_t n = order_of(request);
  const InstructionSet& set = narrow_instruction_set();
  const LoopFunction product = set.tiny_product(request.dtypes[0], n);
  const auto are_all = [&](const auto& is_in_order) {
    return std::ranges::all_of(request.geometry.layouts, [&](const Layout& matrix) {
      return matrix.dtype == request.dtypes[0] && matrix.core_shape == Dims{n, n} &&
             is_in_order(matrix.core_shape, matrix.core_strides, matrix.dtype);
    });
  };
  if (product == nullptr || !(are_all(is_row_major) || are_all(is_column_major))) return {};
  Loop loop{.body = product, .cost = cost_of_matrices(request), .reads_first = true};
  if (!are_all(is_row_major)) loop.body = Transposed{product};
  return accept(request, loop, text(set.name, ", a row of one matrix in each vector"));
}

Answer prepare_lanes(const Request& request) {
  const PrimitiveId id = id_of(request);
  if (request.geometry.layouts[0].core_shape.size() != 2) return {};
  const LaneLoop general = instruction_set().general_in_lanes(id, request.dtypes[0]);
  const LaneLoop routine = general.run != nullptr
                               ? general
                               : instruction_set().in_lanes(id, request.dtypes[0],
                                                            order_of(request), is_uniform(request));
  if (routine.run == nullptr) return {};
  const std::int64_t n = general.run != nullptr
                             ? std::ranges::min(request.geometry.layouts[0].core_shape)
                             : order_of(request);
  if (general.run != nullptr && n == 0) return Declined{"the matrices are empty"};

  // A general routine has no form for one matrix, so a tiny one is worth the idle lanes.
  const std::int64_t items = element_count(request.geometry.loop_shape);
  const Reach reach = reach_of(request);
  const bool tiny = general.run != nullptr &&
                    reals_in_item(request) <= static_cast<double>(4 * reach.alone * reach.alone);
  // Eigenvalues take so many rotations that lanes win even from the third-level cache.
  const double reals = reals_in_item(request);
  const bool fits = is_one_of(id, PrimitiveId::eigh, PrimitiveId::eigvalsh) ||
                    reals * instruction_set().vector_bytes <= 2 << 20;
  if (n > reach.in_lanes || !fits) {
    return Declined{"a matrix in every lane would outgrow the second-level cache"};
  }
  // Lanes gain less over the blocked routine as the order grows, so fewer of them may be idle.
  const bool sparse = items <= routine.width / 4 || items < routine.width * n / reach.in_lanes;
  if ((sparse || items == 1) && !tiny) {
    return Declined{text(items, items == 1 ? " item" : " items", " would leave too many of ",
                         routine.width, " lanes idle")};
  }
  if (id == PrimitiveId::matmul && is_matrix_times_vectors(request) && n >= 7) {
    return Declined{"the vectors make one matrix"};
  }
  if (id == PrimitiveId::matmul && reals > largest_product_in_lanes(request) &&
      !is_interleaved(request)) {
    return Declined{"these matrices are large enough to fill vectors without being transposed"};
  }
  return accept_routine(request, routine);
}

Answer prepare_single(const Request& request) {
  const auto find_in = [&](const InstructionSet& set) {
    return set.singly(id_of(request), request.dtypes[0], order_of(request), is_uniform(request));
  };
  const LaneLoop narrow = find_in(narrow_instruction_set());
  if (narrow.run == nullptr) return {};
  if (order_of(request) > reach_of(request).alone) {
    return Declined{"at this order it pays to work in blocks"};
  }
  return accept_routine(request, narrow.unrolled ? narrow : find_in(instruction_set()));
}

Answer prepare_product(const Request& request) {
  if (id_of(request) != PrimitiveId::matmul) return {};
  if (request.geometry.loop_shape.empty() && is_uniform(request) &&
      narrow_instruction_set()
          .singly(PrimitiveId::matmul, request.dtypes[0], order_of(request), true)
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
  Loop loop{.body = {}, .dtypes = {dtype, dtype, dtype}, .cost = cost_of_matrices(request)};

  const LoopFunction tiled = instruction_set().tiled_product(dtype);
  const auto need_columns = [&](unsigned i) {
    return has_contiguous_columns(layouts[i]) ? 0U : 1U << i;
  };
  if (is_inexact(dtype) && is_matrix_times_vectors(request)) {
    const bool rows = c.core_shape[0] == 1;
    loop.body = Stacked{tiled};
    loop.granule = 48;  // Enough vectors to repay reading the matrix.
    if (!rows) loop.body = Transposed{loop.body};
    loop.contiguous = rows ? need_rows(0) | need_rows(2) : need_columns(1) | need_columns(2);
    return accept(request, loop, isa + " register tiles, with the vectors as one matrix");
  }

  // An operand that is converted arrives row-major, whatever its layout was.
  const bool as_stored = b.dtype == dtype && request.dtypes[1] == dtype;
  const bool column_result = c.core_shape[1] == 1;
  const bool thin = column_result || c.core_shape[0] == 1;
  const bool columns_usable = column_result || (as_stored && has_contiguous_columns(b));
  // Short dot products spend their time on summing across a vector.
  const bool many_short = kind(dtype) == 'f' && c.core_shape[0] >= 64 && a.core_shape[1] < 32;
  if (many_short && has_contiguous_rows(a)) {
    loop.body = tiled;
    loop.contiguous = need_rows(2);
    return accept(request, loop, isa + " register tiles");
  }
  // A long vector that is read once is not worth a copy as long as itself.
  if (element_count(c.core_shape) == 1 && a.core_shape[1] > 1 << 14) {
    loop.body = instruction_set().dot_product(dtype);
    return accept(request, loop, isa + " dot products");
  }
  if (thin && columns_usable && (has_contiguous_rows(a) || c.core_shape[0] == 1)) {
    loop.body = instruction_set().dot_product(dtype);
    loop.contiguous = need_rows(0) | need_columns(1);
    return accept(request, loop, isa + " dot products");
  }
  if (kind(dtype) == 'f' && column_result) {
    loop.body = Transposed{tiled};
    loop.contiguous = need_columns(2);
    return accept(request, loop, isa + " register tiles, on the transposes");
  }
  loop.body = tiled;
  loop.contiguous = need_rows(2) | (is_complex(dtype) ? need_rows(0) : 0) |
                    (is_inexact(dtype) ? 0 : need_rows(1));
  return accept(request, loop, isa + (is_inexact(dtype) ? " register tiles" : " rows, exact"));
}

}  // namespace corewise::detail::native
