// From the schedule of one item to a program: a local for each storage, and a nest of loops for
// each step.

#include "function/running/lower.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/shape.hpp"
#include "ir/cores.hpp"

namespace corewise::detail::function {
namespace {

using ir::Window;

std::int64_t real_size(DType dtype) { return itemsize(real_dtype(dtype)); }

class Lowering {
 public:
  explicit Lowering(const Schedule& schedule)
      : schedule_(schedule), locals_(schedule.storages.size(), ir::none) {
    ir::Program& program = builder_.program();
    for (std::size_t i = 0; i < schedule.inputs; ++i) local_of(static_cast<VariableId>(i));
    for (const Place& result : schedule.results) local_of(result.variable);
    program.inputs = static_cast<ir::Id>(schedule.inputs);
    program.operands = static_cast<ir::Id>(program.locals.size());
    for_each_step(schedule.steps,
                  [&](const Step& step) { program.can_fail = program.can_fail || step.raises; });
    status_ = ir::new_window(uint8, {});
    status_.write(0, {ir::number(uint8, 0)});
    for_each_step(schedule.steps, [&](const Step& step) {
      for (const Place& place : step.places) {
        if (!place.is_number()) local_of(place.variable);
      }
    });
    add(schedule.steps);
  }

  ir::Program finish() && { return std::move(builder_.program()); }

 private:
  ir::Id local_of(VariableId id) {
    if (locals_[id] != ir::none) return locals_[id];
    const Variable& storage = schedule_.storages[id];
    const DType dtype = ir::storage_dtype(storage.dtype);
    locals_[id] = ir::new_local(dtype, storage.bytes / itemsize(dtype));
    if (storage.kind == Variable::Kind::constant) {
      const std::byte* const bytes = address_of(storage.values.state()).host();
      for (std::int64_t at = 0; at < storage.bytes; at += itemsize(dtype)) {
        ir::write(locals_[id], at / itemsize(dtype), ir::constant(dtype, bytes + at).re);
      }
    }
    return locals_[id];
  }

  static Dims in_reals(Dims strides, DType dtype) {
    for (std::int64_t& stride : strides) stride /= real_size(dtype);
    return strides;
  }

  Window window_on(const Place& place) const {
    const Layout& layout = place.layout;
    if (place.is_number()) return {.computed = layout.dtype, .number = constant_at(place)};
    return {.local = locals_[place.variable],
            .stored = layout.dtype,
            .computed = layout.dtype,
            .start = place.offset / real_size(layout.dtype),
            .shape = layout.core_shape,
            .strides = in_reals(layout.core_strides, layout.dtype)};
  }

  /// An input that the step overwrites, other than element by element, is read from a copy.
  static void protect(const Step& step, const Place& input, Window& window) {
    const auto spoils = [&](const Place& out) {
      return out.variable == input.variable &&
             !(out.offset == input.offset && out.layout.dtype == input.layout.dtype &&
               out.layout.loop_strides == input.layout.loop_strides &&
               step.operation->signature.dimensions.empty());
    };
    if (std::ranges::none_of(step.outputs(), spoils)) return;
    const ir::Local original = ir::Builder::current().program().locals[window.local];
    const ir::Id copy = ir::new_local(original.dtype, original.size);
    ir::loop(0, original.size, [&](ir::Index i) { ir::write(copy, i, ir::read(window.local, i)); });
    window.local = copy;
  }

  void add_call(const Step& step, std::vector<Window> windows) {
    const Operation& operation = *step.operation;
    const ir::Value wanted =
        step.condition() ? windows.back().read(windows.back().start).re : ir::number(bool_, 1);
    const ir::OnlyWhere only(wanted);
    windows.resize(operation.operands());
    for (std::size_t i = 0; i < windows.size(); ++i) {
      windows[i].computed = operation.loops[0][i];
      if (step.condition()) windows[i].mask = wanted;
    }
    const ir::Value failed =
        operation.program ? ir::add_program(*operation.program, windows)
                          : ir::add_primitive(operation.computation, windows, operation.inputs());
    if (step.raises) note_failure(step, failed, wanted);
  }

  /// `failed` is a primitive's flag or a program's status.
  void note_failure(const Step& step, ir::Value failed, ir::Value wanted) const {
    const ir::Value fault = failed.dtype == bool_ ? ir::number(uint8, step.fault)
                                                  : failed + ir::number(uint8, step.fault - 1);
    const ir::Value earlier = status_.read(0).re;
    const ir::Value bit = ir::number(uint8, ir::index_fault);
    const ir::Value replaces = (earlier == like(earlier, 0)) | ((earlier & bit) < (fault & bit));
    status_.write(0, {select(ir::cast(failed, bool_) & wanted & replaces, fault, earlier)});
  }

  void add(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      std::vector<Window> windows;
      std::vector<Dims> strides;
      std::vector<ir::Index> starts;
      for (const Place& place : step.places) {
        windows.push_back(window_on(place));
        if (&place < step.outputs().data() || &place == step.condition())
          protect(step, place, windows.back());
        strides.push_back(in_reals(place.layout.loop_strides, place.layout.dtype));
        starts.push_back(windows.back().start);
      }
      Dims shape = step.loop_shape;
      collapse(shape, strides);
      const auto for_each_item = [&](const auto& visit) {
        ir::for_each_element(shape, strides, starts, [&](const std::vector<ir::Index>& places) {
          for (std::size_t i = 0; i < places.size(); ++i) windows[i].start = places[i];
          visit();
        });
      };
      if (step.operation) {
        for_each_item([&] { add_call(step, windows); });
        continue;
      }
      ir::repeat(step.limit, [&](ir::Index round) {
        if (step.condition()) {
          const Window any = ir::new_window(bool_, {});
          any.write(0, {ir::number(bool_, 0)});
          for_each_item(
              [&] { any.write(0, {any.read(0).re | windows[0].read(windows[0].start).re}); });
          ir::leave_unless_any(any.read(0).re);
        }
        if (step.index != no_variable) {
          ir::write(local_of(step.index), 0,
                    ir::count(round, int64) + ir::from_bits(int64, step.first_index));
        }
        add(step.body);
      });
    }
  }

  const Schedule& schedule_;
  ir::Builder builder_{{}};
  std::vector<ir::Id> locals_;
  Window status_;
};

}  // namespace

std::shared_ptr<const ir::Program> lower(const Schedule& schedule) {
  return std::make_shared<const ir::Program>(Lowering(schedule).finish());
}

ir::Number constant_at(const Place& number) {
  std::array<double, 2> element;
  number.number.store(number.layout.dtype, &element);
  return ir::constant(number.layout.dtype, &element);
}

}  // namespace corewise::detail::function
