// Indexing with arrays, as gathers and scatters.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "api/host/kernels.hpp"
#include "core/array_state.hpp"
#include "operation/engine.hpp"
#include "operation/families.hpp"
#include "operation/mistakes.hpp"
#include "operation/promotion.hpp"
#include "operation/recorder.hpp"
#include "table/primitives.hpp"

namespace corewise {
namespace detail {
namespace {

bool has_array(std::span<const Selector> selectors) {
  return std::ranges::any_of(selectors,
                             [](const Selector& entry) { return entry.array.defined(); });
}

/// False also if it is not quickly known.
bool are_known_within(const Array& positions, std::int64_t extent) {
  const auto extremes = extremes_on_host(positions);
  return extremes && extremes->first >= -extent && extremes->second < extent;
}

Array basic_view(const Array& x, std::span<const Selector> selectors) {
  if (selectors.size() == 1) return x[selectors[0].basic];
  std::vector<Index> indices;
  indices.reserve(selectors.size());
  for (const Selector& selector : selectors) indices.push_back(selector.basic);
  return x[indices];
}

/// Assigns by `where`, which needs no positions, if the only array among the selectors is a mask
/// and the value is the same for all that it selects. False if it has done nothing.
bool assign_under_mask(const Array& x, std::span<const Selector> selectors, const Input& value) {
  const auto is_array = [](const Selector& entry) { return entry.array.defined(); };
  const auto found = std::ranges::find_if(selectors, is_array);
  const Array& mask = found->array;
  if (mask.dtype() != bool_ || std::ranges::count_if(selectors, is_array) != 1 || !x.writeable())
    return false;
  // For part of an array, positions are the quicker way if they can be had.
  if (!is_traced(mask) && (selectors.size() != 1 || mask.shape() != x.shape())) return false;

  std::vector<Index> basic;
  for (const Selector& entry : selectors) {
    const bool is_mask = is_array(entry);
    basic.insert(basic.end(), is_mask ? mask.ndim() : 1, is_mask ? Index(Slice{}) : entry.basic);
  }
  const Array view = x[basic];
  const auto kind_of = [](const Selector& entry) { return entry.basic.kind; };
  const auto axes_in = [&](std::span<const Selector> part) {
    return std::ssize(part) - std::ranges::count(part, Index::Kind::position, kind_of);
  };
  const std::span before(selectors.begin(), found);
  const std::int64_t after = std::ranges::count(before, Index::Kind::ellipsis, kind_of) != 0
                                 ? axes_in({found + 1, selectors.end()})
                                 : view.ndim() - mask.ndim() - axes_in(before);
  const auto masked = std::span(view.shape()).last(mask.ndim() + after).first(mask.ndim());
  if (!std::ranges::equal(masked, mask.shape()) ||
      (value.array() != nullptr && value.array()->ndim() > after)) {
    return false;
  }
  where(with_unit_axes(mask, 0, after), value, view,
        {.out = view, .dtype = x.dtype(), .casting = Casting::unsafe});
  return true;
}

/// NumPy's rules for a list of selectors. The axes of `x` that no array indexes are kept, and the
/// axes that the index arrays broadcast to go in among them.
class Addressing {
 public:
  Addressing(std::string_view function, const Array& x, std::span<const Selector> selectors)
      : function_(function) {
    std::vector<Index> basic;
    std::int64_t consumed = 0;
    for (const Selector& selector : selectors) {
      const std::int64_t axes = axes_taken(selector);
      consumed += axes;
      if (!selector.array.defined()) {
        basic.push_back(selector.basic);
      } else if (axes == 0) {
        basic.push_back(newaxis);  // A lone bool indexes a new axis.
      } else {
        basic.insert(basic.end(), axes, Slice{});
      }
    }
    view_ = x[basic];
    divide_axes(selectors, x.ndim() - consumed);
    if (indexed_.empty()) index_new_axis(backend(x.device()).zeros({}, int64));
    for (const Indexed& indexed : indexed_) {
      const std::optional<Dims> joint = try_broadcast(index_shape_, indexed.positions.shape());
      if (!joint) {
        fail<IndexError>(function_, "index arrays of shapes ", index_shape_, " and ",
                         indexed.positions.shape(), " do not broadcast");
      }
      index_shape_ = *joint;
    }
  }

  Array gather() const {
    const Array source = operand(index_shape_.size());
    std::vector<Array> positions;
    for (const Indexed& indexed : indexed_) positions.push_back(in_loop(indexed.positions));
    std::vector<Input> inputs{source};
    inputs.insert(inputs.end(), positions.begin(), positions.end());
    Options options{.signature = {view_.dtype()}, .order = Order::C};
    options.signature.resize(inputs.size(), int64);
    options.signature.emplace_back();

    const Bounds bounds = bounds_for_kernel();
    if (bounds == Bounds::kept) check_bounds();
    Array result;
    try {
      execute(gather_of(function_, indexed_.size(), bounds), inputs, options, {&result, 1});
    } catch (const IndexError&) {
      check_bounds();  // For the better message.
      throw;
    }
    if (result.size() == 0) check_bounds();
    return result;
  }

  /// Puts the value, or applies the ufunc in `dtype`.
  void scatter(const std::optional<Input>& value, DType dtype, const Operation* ufunc) const {
    if (!view_.writeable()) fail<ValueError>(function_, "the destination is read-only");
    // With the index arrays flattened, a repeated index is met in their row-major order.
    const Dims shape = splice(kept_shape_, place_, 0, index_shape_);
    check_shape(function_, shape, dtype);
    const Dims flat_shape = splice(kept_shape_, place_, 0, element_count(index_shape_));
    Array values;
    if (value && value->array() != nullptr) {
      values = broadcast_to(fitted(function_, *value->array(), shape), shape).reshape(flat_shape);
    }
    check_bounds();
    std::vector<Array> positions;
    for (const Indexed& indexed : indexed_) {
      positions.push_back(in_loop(broadcast_to(indexed.positions, index_shape_).reshape(-1)));
    }
    std::vector<Input> inputs(positions.begin(), positions.end());
    Options options{.out = operand(1), .casting = Casting::unsafe};
    options.signature.resize(inputs.size(), int64);
    if (value) {
      inputs.push_back(values.defined() ? Input(values) : *value);
      options.signature.emplace_back(dtype);
    }
    options.signature.emplace_back(view_.dtype());
    Array result;
    execute(scatter_of(function_, indexed_.size(), ufunc, bounds_for_kernel()), inputs, options,
            {&result, 1});
  }

 private:
  struct Indexed {
    Array positions;
    std::int64_t size;
    std::int64_t stride;
    std::int64_t axis = -1;  ///< Of `x`; -1 if the positions come from a mask.
  };

  std::int64_t axes_taken(const Selector& selector) const {
    using enum Index::Kind;
    const Array& array = selector.array;
    if (!array.defined())
      return selector.basic.kind == position || selector.basic.kind == slice ? 1 : 0;
    if (is_inexact(array.dtype())) {
      fail<IndexError>(function_, "an index array must hold integers or bool, got ", array.dtype());
    }
    return array.dtype() == bool_ ? array.ndim() : 1;
  }

  void divide_axes(std::span<const Selector> selectors, std::int64_t in_ellipsis) {
    using enum Index::Kind;
    std::int64_t source_axis = 0;
    int groups = 0;  // Of adjacent arrays, among which integers count.
    bool in_group = false;
    for (const Selector& selector : selectors) {
      const Array& array = selector.array;
      const bool advanced = array.defined() || selector.basic.kind == position;
      if (advanced && !in_group) place_ = ++groups == 1 ? kept_shape_.size() : 0;
      in_group = advanced;
      if (!advanced) {
        keep(selector.basic.kind == ellipsis ? in_ellipsis : 1);
        source_axis += selector.basic.kind == ellipsis ? in_ellipsis : 0;
      } else if (array.defined() && array.dtype() == bool_) {
        index_by_mask(array.ndim() == 0 ? array[corewise::newaxis] : array, source_axis);
      } else if (array.defined()) {
        indexed_.push_back({array, view_.shape()[next_], view_.strides()[next_], source_axis});
        ++next_;
      }
      source_axis += axes_taken(selector);
    }
    keep(view_.ndim() - static_cast<std::int64_t>(next_));
  }

  void keep(std::int64_t axes) {
    for (; axes > 0; --axes, ++next_) {
      kept_shape_.push_back(view_.shape()[next_]);
      kept_strides_.push_back(view_.strides()[next_]);
    }
  }

  void index_new_axis(Array positions) { indexed_.push_back({std::move(positions), 1, 0}); }

  void index_by_mask(Array mask, std::int64_t source_axis) {
    Dims shape;
    Dims strides;
    for (std::int64_t i = 0; i < mask.ndim(); ++i, ++next_) {
      // The Array API lets an empty axis of a mask stand for one of any size.
      shape.push_back(mask.shape(i) == 0 ? 0 : view_.shape()[next_]);
      strides.push_back(view_.strides()[next_]);
    }
    if (shape != mask.shape()) {
      fail<IndexError>(function_, "a mask from axis ", source_axis, " on needs shape ", shape,
                       ", got ", mask.shape());
    }
    mask = with_values(mask, function_, function_ == "assignment" ? "mask assignment" : "mask");
    collapse(shape, {&strides, 1});
    if (shape.empty()) {
      index_new_axis(flatnonzero(mask));
      return;
    }
    const std::vector<Array> positions = nonzero(mask.reshape(shape));
    for (std::size_t i = 0; i < shape.size(); ++i)
      indexed_.push_back({positions[i], shape[i], strides[i]});
  }

  /// A traced body checks its constant indices once, as it is traced, and not for each item.
  Bounds bounds_for_kernel() const {
    const bool are_constant = Recorder::current() != nullptr &&
                              std::ranges::none_of(indexed_, is_traced, &Indexed::positions);
    return are_constant ? Bounds::kept : Bounds::unknown;
  }

  void check_bounds() const {
    for (const Indexed& indexed : indexed_) {
      // As in NumPy, a lone index must be in range even if it selects nothing.
      if (indexed.axis < 0 || (indexed.positions.ndim() > 0 && element_count(index_shape_) == 0))
        continue;
      if (is_traced(indexed.positions)) continue;  // The kernel will check them.
      if (are_known_within(indexed.positions, indexed.size)) continue;
      for (const Array& extreme : {min(indexed.positions), max(indexed.positions)}) {
        const auto position = extreme.item<std::int64_t>();
        if (position >= -indexed.size && position < indexed.size) continue;
        fail<IndexError>(function_, to_string(extreme), " is out of bounds for axis ", indexed.axis,
                         " of size ", indexed.size);
      }
    }
  }

  /// The kept axes as the loop, with `index_rank` broadcast axes among them, and the indexed ones
  /// as the core.
  Array operand(std::size_t index_rank) const {
    Dims shape = splice(kept_shape_, place_, 0, Dims::filled(index_rank, 1));
    Dims strides = splice(kept_strides_, place_, 0, Dims::filled(index_rank, 0));
    for (const Indexed& indexed : indexed_) {
      shape.push_back(indexed.size);
      strides.push_back(indexed.stride);
    }
    return view_of(view_, shape, strides);
  }

  Array in_loop(const Array& positions) const {
    return with_unit_axes(positions, 0, kept_shape_.size() - place_);
  }

  std::string_view function_;
  Array view_;            ///< `x` under the basic indices, with a whole slice for each other.
  std::size_t next_ = 0;  ///< The first of its axes that is not yet kept or indexed.
  Dims kept_shape_;
  Dims kept_strides_;
  std::vector<Indexed> indexed_;
  Dims index_shape_;
  std::size_t place_ = 0;  ///< Of `index_shape_` among the kept axes.
};

}  // namespace
}  // namespace detail

using detail::Addressing;
using detail::fail;

Array get_item(const Array& x, std::span<const Selector> selectors) {
  if (!detail::has_array(selectors)) return detail::basic_view(x, selectors);
  if (selectors.size() == 1) {
    if (Array found = detail::select_on_host(x, selectors[0].array); found.defined()) return found;
  }
  return Addressing("index", x, selectors).gather();
}

void set_item(const Array& x, std::span<const Selector> selectors, const Input& value) {
  if (!detail::has_array(selectors)) {
    detail::basic_view(x, selectors) = value;
    return;
  }
  if (detail::assign_under_mask(x, selectors, value)) return;
  if (selectors.size() == 1 && value.array() != nullptr &&
      detail::assign_on_host(x, selectors[0].array, *value.array())) {
    return;
  }
  Addressing("assignment", x, selectors).scatter(value, x.dtype(), nullptr);
}

void Gufunc::at(const Array& x, const std::vector<Selector>& selectors,
                const std::optional<Input>& value) const {
  const detail::Operation& ufunc = operation();
  if (ufunc.computation.id != detail::PrimitiveId::map)
    fail<TypeError>(name(), "at needs a built-in elementwise ufunc");
  if (nin() != (value ? 2 : 1)) {
    fail<ValueError>(name(), "at needs ", nin() == 1 ? "no value" : "a value");
  }
  if (value && ufunc.computation.ufunc == detail::UfuncId::add && x.ndim() == 1 &&
      selectors.size() == 1 && selectors[0].array.defined() &&
      detail::are_known_within(selectors[0].array, x.size()) &&
      detail::add_at_on_host(x, selectors[0].array, *value)) {
    return;
  }
  std::vector<Input> inputs{x};
  if (value) inputs.push_back(*value);
  const detail::DTypes& loop = ufunc.loops[detail::choose_loop(ufunc, inputs, {})];
  if (loop.back() != loop[0] || (!value && loop[0] != x.dtype())) {
    fail<TypeError>(name(), "at needs a result of the dtype of its input, got ", loop.back(),
                    " from ", x.dtype());
  }
  Addressing(ufunc.name, x, selectors).scatter(value, loop[0], &ufunc);
}

Array take(const Array& x, const Array& indices, std::optional<std::int64_t> axis, IndexMode mode) {
  if (!axis) return take(x.reshape(-1), indices, 0, mode);
  if (!detail::is_integer(indices.dtype())) {
    fail<TypeError>("take", "indices must be integers, got ", indices.dtype());
  }
  if (x.ndim() == 1 && (*axis == 0 || *axis == -1) && mode == IndexMode::raise) {
    if (Array found = detail::select_on_host(x, indices); found.defined()) return found;
  }
  const std::int64_t place = detail::axis_of("take", x, *axis);
  const Array positions = detail::by_mode(indices, x.shape(place), mode);
  return Addressing("take", x, detail::selecting(place, positions)).gather();
}

Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis) {
  constexpr std::string_view function = "take_along_axis";
  const std::size_t place = detail::normalize_axis(function, axis, x.shape().size());
  if (!detail::is_integer(indices.dtype())) {
    fail<IndexError>(function, "indices must be integers, got ", indices.dtype());
  }
  if (indices.ndim() != x.ndim()) {
    fail<ValueError>(function, "indices need ", x.ndim(), " dimensions, got shape ",
                     indices.shape());
  }
  Dims shape = detail::splice(x.shape(), place, 1, 1);
  if (!detail::try_broadcast(shape, indices.shape())) {
    fail<IndexError>(function, "shapes ", x.shape(), " and ", indices.shape(),
                     " do not broadcast apart from axis ", axis);
  }
  // The axis becomes the core, and leaves a broadcast one in the loop.
  Dims strides = x.strides();
  shape.push_back(x.shape()[place]);
  strides.push_back(x.strides()[place]);
  return detail::execute(detail::gather_of(function, 1),
                         {detail::view_of(x, shape, strides), indices},
                         {.signature = {x.dtype(), int64, x.dtype()}, .order = Order::C});
}

}  // namespace corewise
