#include "operation/binding.hpp"

#include <algorithm>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "core/shape.hpp"
#include "core/text.hpp"

namespace corewise::detail {
namespace {

class Binder {
 public:
  Binder(const Operation& operation, std::span<const ArrayState* const> arrays,
         const Options& options)
      : operation_(operation), signature_(operation.signature), arrays_(arrays), options_(options) {
    for (const ArrayState* array : arrays) {
      binding_.operands.push_back({.shape = array != nullptr ? array->shape : Dims{}});
    }
    for (const Signature::Dimension& dimension : signature_.dimensions) {
      binding_.sizes.push_back(dimension.size);
      binding_.absent.push_back(false);
    }
  }

  ShapeBinding bind_cores() && {
    read_cores();
    return std::move(binding_);
  }

  ShapeBinding bind() && {
    read_cores();
    compute_remaining_sizes();
    broadcast_loop();
    for (std::size_t i = signature_.inputs; i < arrays_.size(); ++i) shape_output(i);
    return std::move(binding_);
  }

 private:
  void read_cores() {
    check_keywords();
    if (operation_.promotion == Promotion::linalg) check_square();
    for (std::size_t i = 0; i < arrays_.size(); ++i) drop_optional_dimensions(i);
    place_cores();
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      if (has_shape(i)) read_core_sizes(i);
    }
  }

  bool has_shape(std::size_t operand) const {
    return operand < signature_.inputs || arrays_[operand] != nullptr;
  }

  bool outputs_have_cores() const {
    return !std::all_of(signature_.cores.begin() + static_cast<std::ptrdiff_t>(signature_.inputs),
                        signature_.cores.end(), std::mem_fn(&Dims::empty));
  }

  /// The operand's core dimensions that this call has.
  Dims present(std::size_t operand) const {
    Dims places;
    for (const std::int64_t place : signature_.cores[operand]) {
      if (!binding_.absent[place]) places.push_back(place);
    }
    return places;
  }

  bool keeps_dims(std::size_t operand) const {
    return options_.keepdims && operand >= signature_.inputs;
  }

  std::size_t core_rank(std::size_t operand) const {
    return keeps_dims(operand) ? signature_.cores[0].size() : present(operand).size();
  }

  template <class Exception, class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    if (signature_.dimensions.empty()) fail<Exception>(operation_.name, parts...);
    fail<Exception>(operation_.name, parts..., " (signature ", signature_.text, ")");
  }

  void check_keywords() const {
    const std::span cores(signature_.cores);
    if (options_.axis && !options_.axes.empty()) refuse<TypeError>("takes axis or axes, got both");
    // A reduction over no axes is the one operation without cores that takes them.
    if (signature_.dimensions.empty() && !operation_.is_unordered() &&
        (options_.axis || !options_.axes.empty() || options_.keepdims)) {
      refuse<TypeError>("is elementwise, so it takes no axis, axes or keepdims");
    }
    const auto several = [](const Dims& core) { return core.size() > 1; };
    if (options_.axis &&
        (signature_.dimensions.size() != 1 || std::ranges::any_of(cores, several))) {
      refuse<TypeError>("axis needs a single core dimension that all operands share; use axes");
    }
    const auto differs = [&](const Dims& core) { return core.size() != cores[0].size(); };
    const std::span given = cores.first(signature_.inputs - operation_.hidden_inputs.size());
    if (options_.keepdims && (outputs_have_cores() || std::ranges::any_of(given, differs))) {
      refuse<TypeError>(
          "keepdims needs inputs with equally many core dimensions, and outputs "
          "with none");
    }
    const std::size_t entries = options_.axes.size();
    const bool inputs_suffice = entries == signature_.inputs && !outputs_have_cores();
    if (entries != 0 && entries != cores.size() && !inputs_suffice) {
      refuse<ValueError>("axes needs an entry for each of ", cores.size(), " operands, got ",
                         entries);
    }
  }

  /// NumPy's linalg has an exception of its own for these two faults of the first operand.
  void check_square() const {
    const Dims& shape = binding_.operands[0].shape;
    const Dims& core = signature_.cores[0];
    const bool square = core.size() == 2 && core[0] == core[1] && options_.axes.empty();
    if (shape.size() >= core.size() && (!square || shape.back() == shape[shape.size() - 2])) return;
    throw LinAlgError(text(operation_.name, ": wants a ", square ? "square " : "",
                           "matrix or a stack of them, got shape ", shape),
                      {});
  }

  /// An operand with too few dimensions does without its optional ones, from the left, and then
  /// so does every other operand.
  void drop_optional_dimensions(std::size_t operand) {
    if (!has_shape(operand)) return;
    const Dims& shape = binding_.operands[operand].shape;
    for (const std::int64_t place : signature_.cores[operand]) {
      if (shape.size() < core_rank(operand) && signature_.dimensions[place].optional) {
        binding_.absent[place] = true;
        binding_.sizes[place] = 1;
      }
    }
    if (shape.size() < core_rank(operand)) {
      refuse<ValueError>(operation_.operand_name(operand), " needs at least ", core_rank(operand),
                         " dimensions, got shape ", shape);
    }
  }

  void place_cores() {
    std::size_t loop_rank = options_.where.defined() ? options_.where.shape().size() : 0;
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      if (has_shape(i))
        loop_rank = std::max(loop_rank, binding_.operands[i].shape.size() - core_rank(i));
    }
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      place_core(i, has_shape(i) ? binding_.operands[i].shape.size() : loop_rank + core_rank(i));
    }
  }

  void place_core(std::size_t operand, std::size_t ndim) {
    const std::size_t rank = core_rank(operand);
    Bound& bound = binding_.operands[operand];
    if (operand < options_.axes.size()) {
      if (options_.axes[operand].size() != rank) {
        refuse<AxisError>(operation_.operand_name(operand), " has ", rank,
                          " core dimensions, but its entry in axes is ", options_.axes[operand]);
      }
      bound.core_axes = normalize_axes(operation_.name, options_.axes[operand], ndim);
    } else if (options_.axis && rank == 1) {
      bound.core_axes = normalize_axes(operation_.name, *options_.axis, ndim);
    } else {
      bound.core_axes = other_axes(axis_range(ndim - rank), ndim);
    }
    bound.loop_axes = other_axes(bound.core_axes, ndim);
  }

  void read_core_sizes(std::size_t operand) {
    const Bound& bound = binding_.operands[operand];
    const Dims places = present(operand);
    for (std::size_t i = 0; i < places.size(); ++i) {
      std::int64_t& size = binding_.sizes[places[i]];
      const std::int64_t got = bound.shape[bound.core_axes[i]];
      if (size == Signature::unknown) size = got;
      if (size != got) {
        refuse<ValueError>("core dimension ", signature_.dimensions[places[i]].name, " must be ",
                           size, ", got ", got, " in ", operation_.operand_name(operand),
                           " of shape ", bound.shape);
      }
    }
  }

  void compute_remaining_sizes() {
    if (operation_.output_sizes) apply_size_rule();
    for (std::size_t place = 0; place < binding_.sizes.size(); ++place) {
      if (binding_.sizes[place] != Signature::unknown) continue;
      refuse<ValueError>("no input gives the size of core dimension ",
                         signature_.dimensions[place].name,
                         "; pass out, or define the gufunc with sizes");
    }
  }

  void apply_size_rule() {
    CoreSizes sizes;
    for (std::size_t place = 0; place < binding_.sizes.size(); ++place) {
      if (binding_.sizes[place] == Signature::unknown) continue;
      sizes[signature_.dimensions[place].name] = binding_.sizes[place];
    }
    operation_.output_sizes(sizes);
    for (const auto& [name, size] : sizes) {
      const std::int64_t place = signature_.find(name);
      if (place == Signature::unknown) refuse<ValueError>("sizes set \"", name, "\", no dimension");
      if (size < 0) refuse<ValueError>("sizes made core dimension ", name, " negative: ", size);
      if (binding_.sizes[place] != Signature::unknown && binding_.sizes[place] != size) {
        refuse<ValueError>("core dimension ", name, " must be ", size, ", got ",
                           binding_.sizes[place]);
      }
      binding_.sizes[place] = size;
    }
  }

  Dims loop_shape_of(std::size_t operand) const {
    return pick(binding_.operands[operand].shape, binding_.operands[operand].loop_axes);
  }

  void broadcast_loop() {
    const auto include = [&](const Dims& shape, const auto& whose) {
      const std::optional<Dims> joint = try_broadcast(binding_.loop_shape, shape);
      if (!joint) {
        refuse<ValueError>("the loop shape ", shape, " of ", whose(), " does not broadcast with ",
                           binding_.loop_shape);
      }
      binding_.loop_shape = *joint;
    };
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      if (has_shape(i)) include(loop_shape_of(i), [&] { return operation_.operand_name(i); });
    }
    if (options_.where.defined()) include(options_.where.shape(), [] { return "where"; });
    check_shape(operation_.name, binding_.loop_shape, bool_);
  }

  void shape_output(std::size_t operand) {
    const Dims& loop_shape = binding_.loop_shape;
    const Dims core_shape = keeps_dims(operand) ? Dims::filled(core_rank(operand), 1)
                                                : pick(binding_.sizes, present(operand));
    Bound& bound = binding_.operands[operand];
    if (operation_.updates()) return;
    if (has_shape(operand)) {
      // As in NumPy, a gufunc's `out` may lack leading loop dimensions of size 1.
      Dims own = loop_shape_of(operand);
      if (!signature_.dimensions.empty()) {
        own = splice(own, 0, 0, Dims::filled(loop_shape.size() - own.size(), 1));
      }
      if (own == loop_shape && pick(bound.shape, bound.core_axes) == core_shape) return;
      refuse<ValueError>(operation_.operand_name(operand), " needs loop shape ", loop_shape,
                         " and core shape ", core_shape, ", got shape ", bound.shape);
    }
    bound.shape = Dims::filled(loop_shape.size() + core_shape.size(), 1);
    for (std::size_t i = 0; i < loop_shape.size(); ++i)
      bound.shape[bound.loop_axes[i]] = loop_shape[i];
    for (std::size_t i = 0; i < core_shape.size(); ++i)
      bound.shape[bound.core_axes[i]] = core_shape[i];
  }

  const Operation& operation_;
  const Signature& signature_;
  std::span<const ArrayState* const> arrays_;
  const Options& options_;
  ShapeBinding binding_;
};

}  // namespace

ShapeBinding bind_shapes(const Operation& operation, std::span<const ArrayState* const> arrays,
                         const Options& options) {
  return Binder(operation, arrays, options).bind();
}

ShapeBinding bind_cores(const Operation& operation, std::span<const ArrayState* const> arrays,
                        const Options& options) {
  return Binder(operation, arrays, options).bind_cores();
}

}  // namespace corewise::detail
