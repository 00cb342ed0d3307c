#pragma once

// The primitives on the cores of one item, as IR.

#include <corewise/dims.hpp>
#include <corewise/primitive.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ir/formulas.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::ir {

/// An operand's core: a strided view of a local. Places in it count the local's own elements.
struct Window {
  Id local = none;
  DType stored = bool_;
  DType computed = bool_;  ///< What reading gives, and what writing rounds to first.
  Index start = {};
  Dims shape = {};
  Dims strides = {};
  Number number = {};       ///< What a window without a local holds.
  Value mask = {};          ///< If defined, the lanes in which writing takes effect.
  Value displacement = {};  ///< If defined, each lane adds its own to every place.

  /// Of the element with those indices.
  Index place(Index i) const { return offset(start, strides[0], i); }
  Index place(Index i, Index j) const { return offset(place(i), strides[1], j); }
  Number read(Index at) const;
  void write(Index at, Number value) const;
};

/// All of a new local, row-major.
Window new_window(DType dtype, const Dims& shape);

/// Calls `body(places)` in a nest of loops over `shape`, with a place for each of `strides`.
void for_each_element(std::span<const std::int64_t> shape, std::span<const Dims> strides,
                      const std::vector<Index>& starts,
                      const std::function<void(const std::vector<Index>&)>& body);

/// For windows of the same shape.
void copy(const Window& from, const Window& to);

/// Whether `add_primitive` takes it, given the dtypes to compute in and the first core's shape. For
/// a Fourier transform it is that of the signal, which is the longer core.
bool has_primitive(const Computation& computation, std::span<const DType> dtypes,
                   const Dims& shape);

/// Adds the primitive to the program being built. Returns whether the item failed. Outputs must
/// not overlap inputs, but for a map.
Value add_primitive(const Computation& computation, std::span<const Window> operands,
                    std::size_t inputs);

/// The same for a program, whose operands these are. Returns its status, a uint8.
Value add_program(const Program& program, std::span<const Window> operands);

/// Reduces the `term` of the elements at each place of the inputs' cores, which have one shape.
void add_reduction(UfuncId function, std::span<const Window> inputs, const Window& out,
                   const std::function<Number(std::span<const Window>)>& term);
void add_scan(UfuncId function, const Window& in, const Window& out);
void add_location(UfuncId function, const Window& in, const Window& out);
/// A gather or a scatter. Returns whether an index was out of range.
Value add_indexing(const Computation& computation, std::span<const Window> operands);
void add_search(const Window& sorted, const Window& wanted, const Window& out, bool from_right);
/// Gives `store(row, column, value)` each entry of the product.
void add_product(const Window& a, const Window& b, bool conjugates,
                 const std::function<void(Index, Index, Number)>& store);

/// A longer Fourier transform is faster on its own, and a larger prime takes too many instructions.
inline constexpr std::int64_t longest_transform = 64;
inline constexpr std::int64_t largest_prime_in_transform = 13;
bool has_fourier_transform(std::int64_t n);
void add_fourier_transform(Variant variant, const Window& in, const Window& out);

/// For the matrix routines of algorithm/.
bool has_routine(PrimitiveId primitive);
/// Returns whether the item failed, in which case the `spoiled` operands become NaN.
Value add_routine(const Computation& computation, std::span<const Window> operands,
                  std::span<const Window> spoiled);

/// In the order of `sort`, which puts NaN last.
Value sorts_before(Number a, Number b);
/// Whether `argmax`, for `maximum`, or `argmin` prefers a to an earlier b. A NaN beats any number.
Value is_more_extreme(UfuncId function, Number a, Number b);

}  // namespace corewise::detail::ir
