// From the schedule of one item to a program: a local for each storage, and a nest of loops for
// each step.

#include "function/running/lower.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/shape.hpp"
#include "function/running/chain.hpp"
#include "function/running/lifetimes.hpp"
#include "function/running/long_maps.hpp"
#include "ir/cores.hpp"
#include "ir/unrolling.hpp"

namespace corewise::detail::function {
namespace {

using ir::Window;

std::int64_t real_size(DType dtype) { return itemsize(real_dtype(dtype)); }

/// Unlike `calls_in`, it counts the steps of the programs that they call, to compare with
/// `ir::work_of`.
double unfused_calls_in(const std::vector<Step>& steps) {
  constexpr std::int64_t usual_rounds = 5;  // Of a loop that can end early, as `work_of` has it.
  double calls = 0;
  for (const Step& step : steps) {
    const std::int64_t rounds = step.condition() ? std::min(step.limit, usual_rounds) : step.limit;
    calls += !step.is_loop() ? step.operation->program ? step.operation->program->unfused_calls : 1
                             : static_cast<double>(rounds) * unfused_calls_in(step.body);
  }
  return calls;
}

/// Whether some loop over elements is too long to unroll, so that its results would go through
/// memory.
bool has_long_steps(const Schedule& schedule) {
  bool found = false;
  for_each_step(schedule.steps, [&](const Step& step) {
    found = found || element_count(step.loop_shape) > ir::most_unrolled_rounds;
  });
  return found;
}

class Lowering {
 public:
  explicit Lowering(const Schedule& schedule)
      : schedule_(schedule), lifetimes_(schedule), locals_(schedule.storages.size(), ir::none) {
    ir::Program& program = builder_.program();
    for (std::size_t i = 0; i < schedule.inputs; ++i) local_of(static_cast<VariableId>(i));
    for (const Place& result : schedule.results) local_of(result.variable);
    program.inputs = static_cast<ir::Id>(schedule.inputs);
    program.operands = static_cast<ir::Id>(program.locals.size());
    for_each_step(schedule.steps,
                  [&](const Step& step) { program.can_fail = program.can_fail || step.raises; });
    status_ = ir::new_window(uint8, {});
    status_.write(0, {ir::number(uint8, 0)});
    program.unfused_calls = unfused_calls_in(schedule.steps);
    add(schedule.steps);
  }

  ir::Program finish() && { return std::move(builder_.program()); }

 private:
  ir::Id local_of(VariableId id) {
    if (locals_[id] != ir::none) return locals_[id];
    const Variable& storage = schedule_.storages[id];
    const DType dtype = ir::storage_dtype(storage.dtype);
    if (storage.kind != Variable::Kind::constant)
      return locals_[id] = ir::new_local(dtype, storage.bytes / itemsize(dtype));
    const std::byte* const bytes = address_of(storage.values.state()).host();
    locals_[id] = ir::new_table(
        dtype, std::make_shared<const std::vector<std::byte>>(bytes, bytes + storage.bytes));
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

  /// The offsets in its storage that a step reaches through a place.
  static Extent reach_of(const Step& step, const Place& place) {
    const Layout& layout = place.layout;
    const std::size_t rank = step.loop_shape.size();
    const Extent extent =
        extent_of(splice(step.loop_shape, rank, 0, layout.core_shape),
                  splice(layout.loop_strides, rank, 0, layout.core_strides), layout.dtype);
    return {place.offset + extent.begin, place.offset + extent.end};
  }

  /// An input that the step overwrites, other than element by element, is read from a copy.
  void protect(const Step& step, const Place& input, Window& window) {
    const auto spoils = [&](const Place& out) {
      return out.variable == input.variable &&
             reach_of(step, out).begin < reach_of(step, input).end &&
             reach_of(step, input).begin < reach_of(step, out).end &&
             !(out.offset == input.offset && out.layout.dtype == input.layout.dtype &&
               out.layout.loop_strides == input.layout.loop_strides &&
               step.operation->signature.dimensions.empty());
    };
    if (std::ranges::none_of(step.outputs(), spoils)) return;
    const DType dtype = builder_.program().locals[window.local].dtype;
    const Extent reach = reach_of(step, input);
    const std::int64_t first = reach.begin / itemsize(dtype);
    const std::int64_t size = (reach.end - reach.begin) / itemsize(dtype);
    const ir::Id copy = ir::new_local(dtype, size);
    ir::loop(0, size, [&](ir::Index i) { ir::write(copy, i, ir::read(window.local, i + first)); });
    window.local = copy;
    window.start = window.start - first;
  }

  /// A reduction whose terms are a program of its inputs' elements.
  static void add_fused_reduction(const Operation& operation, std::span<const Window> windows) {
    const auto inputs = windows.first(operation.inputs());
    ir::add_reduction(operation.computation.ufunc, inputs, windows.back(),
                      [&](std::span<const Window> elements) {
                        std::vector<Window> operands(elements.begin(), elements.end());
                        operands.push_back(ir::new_window(windows.back().computed, {}));
                        ir::add_program(*operation.program, operands);
                        return operands.back().read(0);
                      });
  }

  /// One item of the step's own loop. A primitive that fails sets `any_failed`.
  void add_item(const Step& step, std::vector<Window> windows, const Window& any_failed) {
    const Operation& operation = *step.operation;
    const ir::Value wanted =
        step.condition() ? windows.back().read(windows.back().start).re : ir::number(bool_, 1);
    const ir::OnlyWhere only(wanted);
    windows.resize(operation.operands());
    for (std::size_t i = 0; i < windows.size(); ++i) {
      windows[i].computed = operation.loops[0][i];
      if (step.condition()) windows[i].mask = wanted;
    }
    if (operation.program && operation.computation.id == PrimitiveId::reduce)
      return add_fused_reduction(operation, windows);
    // Only `compile` and `export_c` lower a call of a function that is not one program by itself.
    const std::shared_ptr<const ir::Program> program = operation.trace && !operation.program
                                                           ? lower(assign_storage(*operation.trace))
                                                           : operation.program;
    const ir::Value failed =
        program ? ir::add_program(*program, windows)
                : ir::add_primitive(operation.computation, windows, operation.inputs());
    if (step.raises && failed.dtype == bool_)
      any_failed.write(0, {any_failed.read(0).re | (failed & wanted)});
    if (step.raises && failed.dtype != bool_) note_status(step, failed, wanted);
  }

  /// For the status of a program that the step calls.
  void note_status(const Step& step, ir::Value status, ir::Value wanted) const {
    // A call under Errors::nan forgives the matrices of the function that it calls.
    const ir::Value counted =
        step.errors == Errors::nan ? status & like(status, ir::index_fault) : status;
    note_fault(status + like(status, step.fault - 1), ir::cast(counted, bool_) & wanted);
  }

  void note_fault(ir::Value fault, ir::Value failed) const {
    const ir::Value earlier = status_.read(0).re;
    const ir::Value bit = like(fault, ir::index_fault);
    const ir::Value replaces = earlier < select(fault < bit, like(bit, 1), bit);
    status_.write(0, {select(failed & replaces, fault, earlier)});
  }

  std::vector<Window> windows_on(const Step& step) {
    std::vector<Window> windows;
    for (const Place& place : step.places) {
      windows.push_back(window_on(place));
      if (&place < step.outputs().data() || &place == step.condition())
        protect(step, place, windows.back());
    }
    return windows;
  }

  /// Calls `visit(windows)`, with one for each place, in a nest of loops over the step's own.
  void for_each_item(const Step& step, const auto& visit) {
    std::vector<Window> windows = windows_on(step);
    std::vector<Dims> strides;
    std::vector<ir::Index> starts;
    for (const Place& place : step.places) {
      starts.push_back(windows[strides.size()].start);
      strides.push_back(in_reals(place.layout.loop_strides, place.layout.dtype));
    }
    Dims shape = step.loop_shape;
    collapse(shape, strides);
    ir::for_each_element(shape, strides, starts, [&](const std::vector<ir::Index>& places) {
      for (std::size_t i = 0; i < places.size(); ++i) windows[i].start = places[i];
      visit(windows);
    });
  }

  void add_call(const Step& call) {
    const Window any_failed = ir::new_window(bool_, {});
    any_failed.write(0, {ir::number(bool_, 0)});
    for_each_item(call,
                  [&](const std::vector<Window>& windows) { add_item(call, windows, any_failed); });
    if (call.raises) note_fault(ir::number(uint8, call.fault), any_failed.read(0).re);
  }

  /// Whether the two can be a product and its epilogue, with no array between them.
  bool is_pair(const Step& first, const Step& second) {
    if (!is_epilogue(first, second)) return false;
    const VariableId entries = first.places[2].variable;
    return locals_[entries] == ir::none &&
           std::ranges::count(lifetimes_.beginning[&first], entries) != 0 &&
           std::ranges::count(lifetimes_.ending[&second], entries) != 0;
  }

  void add_product_and_map(const Step& product, const Step& map) {
    std::vector<Window> factors{window_on(product.places[0]), window_on(product.places[1])};
    for (Window& factor : factors) factor.computed = product.operation->loops[0][0];
    Window entry = ir::new_window(product.places[2].layout.dtype, {});
    const std::vector<Window> whole = windows_on(map);
    const auto store = [&](ir::Index i, ir::Index j, ir::Number value) {
      entry.write(0, value);
      std::vector<Window> windows = whole;
      for (std::size_t k = 0; const Place& place : map.places) {
        const Dims strides = in_reals(place.layout.loop_strides, place.layout.dtype);
        Window& window = windows[k++];
        window.start = ir::offset(ir::offset(window.start, strides[0], i), strides[1], j);
        if (place.variable == product.places[2].variable) window = entry;
      }
      add_item(map, windows, {});
    };
    ir::add_product(factors[0], factors[1], product.operation->computation.variant.conjugate,
                    store);
  }

  void add_loop(const Step& loop) {
    ir::repeat(loop.limit, [&](ir::Index round) {
      if (loop.condition()) {
        const Window any = ir::new_window(bool_, {});
        any.write(0, {ir::number(bool_, 0)});
        for_each_item(loop, [&](const std::vector<Window>& condition) {
          any.write(0, {any.read(0).re | condition[0].read(condition[0].start).re});
        });
        ir::leave_unless_any(any.read(0).re);
      }
      if (loop.index != no_variable) {
        ir::write(locals_[loop.index], 0,
                  ir::count(round, int64) + ir::from_bits(int64, loop.first_index));
      }
      add(loop.body);
    });
  }

  /// Gives a long map's new output the local of an input that ends there, which halves the memory
  /// that it goes through. `first` is the product whose epilogue the map is, or else the map.
  void reuse_an_input(const Step& first, const Step& map) {
    std::vector<VariableId>& ending = lifetimes_.ending[&map];
    const auto is_reusable = [&](VariableId storage) {
      if (!can_overwrite(map, storage)) return false;
      const VariableId out = map.outputs().back().variable;
      const Variable& old = schedule_.storages[storage];
      const Variable& next = schedule_.storages[out];
      return locals_[out] == ir::none && locals_[storage] != ir::none &&
             !builder_.program().is_external(locals_[storage]) && old.kind == next.kind &&
             old.dtype == next.dtype && old.bytes == next.bytes &&
             (&first == &map || std::ranges::count(first.places, storage, &Place::variable) == 0);
    };
    const auto found = std::ranges::find_if(ending, is_reusable);
    if (found == ending.end()) return;
    locals_[map.outputs().back().variable] = locals_[*found];
    ending.erase(found);
  }

  void add(std::span<const Step> steps) {
    while (!steps.empty()) {
      const bool are_paired = steps.size() > 1 && is_pair(steps[0], steps[1]);
      const std::span taken = steps.first(are_paired ? 2 : 1);
      const VariableId unstored = are_paired ? steps[0].places[2].variable : no_variable;
      reuse_an_input(taken.front(), taken.back());
      for (const Step& step : taken) {
        for (const VariableId storage : lifetimes_.beginning[&step]) {
          if (storage != unstored) local_of(storage);
        }
      }
      if (steps[0].is_loop()) {
        add_loop(steps[0]);
      } else {
        builder_.with_temporaries(
            [&] { are_paired ? add_product_and_map(steps[0], steps[1]) : add_call(steps[0]); });
      }
      for (const Step& step : taken) {
        for (const VariableId storage : lifetimes_.ending[&step]) {
          if (storage != unstored) builder_.release(locals_[storage]);
        }
      }
      steps = steps.subspan(taken.size());
    }
  }

  const Schedule& schedule_;
  Lifetimes lifetimes_;
  ir::Builder builder_{{}};
  std::vector<ir::Id> locals_;
  Window status_;
};

}  // namespace

std::shared_ptr<const ir::Program> lower(const Schedule& schedule) {
  return std::make_shared<const ir::Program>(
      has_long_steps(schedule) ? Lowering(chained(schedule, Delay::brief)).finish()
                               : Lowering(schedule).finish());
}

ir::Number constant_at(const Place& number) {
  std::array<double, 2> element;
  number.number.store(number.layout.dtype, &element);
  return ir::constant(number.layout.dtype, &element);
}

}  // namespace corewise::detail::function
