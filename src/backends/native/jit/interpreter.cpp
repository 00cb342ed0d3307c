#include "backends/native/jit/interpreter.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "backends/native/elementwise/map_loops.hpp"
#include "backends/native/runtime/transfer.hpp"
#include "core/shape.hpp"

namespace corewise::detail::native {
namespace {

using ir::Id;
using ir::Index;
using ir::Instruction;
using ir::Op;

/// Where some lanes lie: so many bytes for each lane into an external local or the workspace.
struct LaneSlot {
  Id base = ir::none;
  std::int64_t offset = 0;

  bool operator==(const LaneSlot&) const = default;
};

/// An instruction with places for its values.
struct Code {
  Op op;
  std::uint8_t slot_count = 0;
  std::array<LaneSlot, 4> slots = {};  ///< The arguments, then the result.
  InstructionLoop function = {};
  DType dtype = bool_;
  Id index = ir::none;  ///< The one that it sets.
  Index first = {};
  Index second = {};
  std::int64_t immediate = 0;
  std::vector<Code> body = {};
  // For a read or a write that goes lane by lane. Its slots are the value, then any displacement.
  bool is_by_lane = false;
  Home home = Home::lanes;
  LaneSlot local = {};
  std::shared_ptr<const std::vector<std::byte>> table = {};
};

/// Gives each value a slot, which another takes over after its last use.
class Assembler {
 public:
  Assembler(const ir::Program& program, const Placement& placement)
      : workspace(program.operands + (program.can_fail ? 1 : 0)),
        program_(program),
        placement_(placement),
        slots_(program.ids),
        lives_(program.ids) {
    for (Id id = 0; const ir::Local& local : program.locals) {
      const std::int64_t bytes = home_of(id) == Home::lanes ? local.bytes() : 0;
      starts_.push_back(program.is_external(id) ? LaneSlot{id, 0} : reserve(bytes));
      if (program.is_external(id++)) external_bytes += bytes;
    }
    measure_lives(program.body, {});
    place_outputs();
    clock_ = 0;
    code = assemble(program.body);
  }

  const Id workspace;  ///< As a base.
  std::vector<Code> constants;
  std::vector<Code> code;
  // For one lane.
  std::int64_t workspace_bytes = 0;
  std::int64_t external_bytes = 0;

 private:
  struct Life {
    std::int64_t birth = 0;
    std::int64_t death = 0;
  };
  struct LoopTime {
    std::int64_t begin;
    std::int64_t end;
  };

  LaneSlot reserve(std::int64_t bytes) {
    // A lone lane's slots must still be aligned.
    const std::int64_t unit = placement_.width == Placement::Width::one_item ? 8 : 4;
    return {workspace, std::exchange(workspace_bytes, workspace_bytes + round_up(bytes, unit))};
  }

  Home home_of(Id local) const {
    if (program_.locals[local].table) return Home::shared;
    return local < program_.operands ? placement_.home_of(local) : Home::lanes;
  }

  bool is_by_lane(const Instruction& step) const {
    return step.local != ir::none &&
           (step.displacement().defined() || home_of(step.local) != Home::lanes);
  }

  LaneSlot element_of(const Instruction& step) const {
    const LaneSlot start = starts_[step.local];
    const std::int64_t offset = step.first.constant * itemsize(program_.locals[step.local].dtype);
    return {start.base, start.offset + offset};
  }

  /// A value that a loop takes from outside must last for all of it.
  void measure_lives(const ir::Block& block, std::vector<LoopTime> loops) {
    for (const Instruction& step : block) {
      const std::int64_t now = ++clock_;
      if (step.result.defined()) lives_[step.result.id].birth = now;
      for (const ir::Value& argument : step.arguments) {
        Life& life = lives_[argument.id];
        const auto entered = std::ranges::upper_bound(loops, life.birth, {}, &LoopTime::begin);
        life.death = std::max(life.death, entered != loops.end() ? entered->end : now);
      }
      if (!step.is_loop()) continue;
      std::int64_t end = now + 1;
      ir::for_each_instruction(step.body, [&](const Instruction& /*inner*/) { ++end; });
      loops.push_back({now, end});
      measure_lives(step.body, loops);
      loops.pop_back();
    }
  }

  /// Where each element of an output is written once and never read, values are computed there.
  void place_outputs() {
    std::vector<std::int64_t> accesses(program_.locals.size());
    ir::for_each_instruction(program_.body, [&](const Instruction& step) {
      if (step.local != ir::none) ++accesses[step.local];
    });
    std::vector<std::vector<const Instruction*>> writes(workspace);
    for (const Instruction& step : program_.body) {
      if (step.op == Op::write && step.local < workspace && step.is_fixed() && !is_by_lane(step))
        writes[step.local].push_back(&step);
    }
    for (Id local = 0; local < workspace; ++local) {
      if (std::ssize(writes[local]) != accesses[local]) continue;
      for (const Instruction* write : writes[local])
        slots_[write->arguments[0].id] = element_of(*write);
    }
  }

  LaneSlot slot_for(ir::Value value) {
    if (slots_[value.id].base != ir::none) return slots_[value.id];
    std::vector<LaneSlot>& free = free_[itemsize(value.dtype) / 8];
    if (free.empty()) free.push_back(reserve(itemsize(value.dtype)));
    slots_[value.id] = free.back();
    free.pop_back();
    living_.emplace(lives_[value.id].death, value);
    return slots_[value.id];
  }

  void release_dead() {
    for (; !living_.empty() && living_.begin()->first <= clock_; living_.erase(living_.begin())) {
      const ir::Value value = living_.begin()->second;
      free_[itemsize(value.dtype) / 8].push_back(slots_[value.id]);
    }
  }

  std::vector<Code> assemble(const ir::Block& block) {
    std::vector<Code> codes;
    for (const Instruction& step : block) {
      ++clock_;
      Code next{.op = step.op,
                .dtype = step.result.dtype,
                .index = step.result.id,
                .first = step.first,
                .second = step.second,
                .immediate = step.immediate};
      const auto add = [&](LaneSlot slot) { next.slots[next.slot_count++] = slot; };
      for (const ir::Value& argument : step.arguments) add(slots_[argument.id]);
      if (step.op == Op::constant) {
        add(slots_[step.result.id] = reserve(itemsize(next.dtype)));
        constants.push_back(std::move(next));
        continue;
      }
      if (is_by_lane(step)) {
        if (step.op == Op::read) {
          add(slot_for(step.result));
          if (next.slot_count == 2) std::swap(next.slots[0], next.slots[1]);
        }
        next.is_by_lane = true;
        next.dtype = program_.locals[step.local].dtype;
        next.home = home_of(step.local);
        next.local = starts_[step.local];
        next.table = program_.locals[step.local].table;
        release_dead();
        codes.push_back(std::move(next));
        continue;
      }
      if (step.op == Op::read && step.local < program_.inputs && step.first.is_constant()) {
        slots_[step.result.id] = element_of(step);
        continue;
      }
      if (step.local != ir::none) {
        add(element_of(step));
        next.dtype = program_.locals[step.local].dtype;
        next.first.constant = 0;
      }
      if (step.op == Op::apply || step.op == Op::cast) next.function = InstructionLoop(step);
      if (step.is_loop()) {
        next.body = assemble(step.body);
      } else if (step.result.defined() && !is_one_of(step.op, Op::offset, Op::index)) {
        add(slot_for(step.result));
      }
      release_dead();
      const bool is_done =
          step.op == Op::write && next.first.is_constant() && next.slots[0] == next.slots[1];
      if (!is_done) codes.push_back(std::move(next));
    }
    return codes;
  }

  const ir::Program& program_;
  const Placement& placement_;
  std::vector<LaneSlot> starts_;
  std::vector<LaneSlot> slots_;
  std::vector<Life> lives_;
  std::multimap<std::int64_t, ir::Value> living_;  ///< By their deaths.
  std::array<std::vector<LaneSlot>, 3> free_;      ///< Of 4, 8 and 16 bytes.
  std::int64_t clock_ = 0;
};

class Interpreter final : public LaneFunction {
 public:
  Interpreter(const ir::Program& program, const Placement& placement, std::function<void()> on_loop)
      : Interpreter(program, placement, Assembler(program, placement)) {
    on_loop_ = std::move(on_loop);
  }

  void prepare(std::byte* workspace, std::int64_t count) const override {
    for (const Code& constant : constants_) {
      fill(workspace + (constant.slots[0].offset * width), constant.dtype, constant.dtype,
           constant.immediate, count);
    }
  }

  void run(const LaneBlock& block) const override {
    Frame frame{.block = block,
                .bases = {},
                .indices = reinterpret_cast<std::int64_t*>(block.workspace + lane_bytes_)};
    std::copy_n(block.operands, workspace_, frame.bases.begin());
    frame.bases[workspace_] = block.workspace;
    run(code_, frame);
  }

 private:
  struct Frame {
    const LaneBlock& block;
    std::array<std::byte*, 34> bases;  // The most operands, the status and the workspace.
    std::int64_t* indices;
    std::size_t steps = 0;  ///< Of loops, since the last checkpoint.

    std::int64_t operator[](Index index) const {
      return index.constant + (index.is_constant() ? 0 : indices[index.id]);
    }
  };

  Interpreter(const ir::Program& program, const Placement& placement, Assembler assembled)
      : LaneFunction({program, placement}),
        constants_(std::move(assembled.constants)),
        code_(std::move(assembled.code)),
        workspace_(assembled.workspace) {
    // As many lanes as keep a block in the first-level cache, but enough to repay a call.
    const auto fitting = [&](std::int64_t bytes) -> std::int64_t {
      return std::bit_floor<std::uint64_t>(
          bytes / (assembled.workspace_bytes + assembled.external_bytes + 1));
    };
    const std::int64_t fewest = std::clamp<std::int64_t>(fitting(2 << 20), 8, 64);
    width = placement.width == Placement::Width::one_item
                ? 1
                : std::max(narrowest, std::clamp<std::int64_t>(fitting(24 << 10), fewest, 512));
    lane_bytes_ = assembled.workspace_bytes * width;
    workspace_bytes = lane_bytes_ + (program.ids * std::int64_t{sizeof(std::int64_t)});
    pause_mask_ = code_.size() > 64 ? 7 : 0;
  }

  static void fill(std::byte* lanes, DType dtype, DType given, std::int64_t bits,
                   std::int64_t count) {
    Transfer(given, dtype)(reinterpret_cast<const std::byte*>(&bits), 0, lanes, itemsize(dtype),
                           count);
  }

  /// False if it left its loop.
  bool run(const std::vector<Code>& codes, Frame& frame) const {
    const std::int64_t count = frame.block.count;
    const std::int64_t pitch = width;
    std::array<Items, 4> items;
    for (std::uint32_t done = 0; const Code& code : codes) {
      for (std::uint8_t i = 0; i < code.slot_count; ++i) {
        items[i].data = frame.bases[code.slots[i].base] + (code.slots[i].offset * pitch);
      }
      if ((done++ & pause_mask_) == 0) frame.block.pause(frame.block.prefetcher);
      if (code.op == Op::apply || code.op == Op::cast) [[likely]] {
        code.function(items.data(), count);
      } else if (code.is_by_lane) {
        move_by_lane(code, items[0].data, code.slot_count == 2 ? items[1].data : nullptr, frame);
      } else if (!run_other(code, items[0].data, items[1].data, frame)) {
        return false;
      }
    }
    return true;
  }

  void move_by_lane(const Code& code, std::byte* values, const std::byte* displacements,
                    const Frame& frame) const {
    switch (itemsize(code.dtype)) {
      case 8: return move_by_lane<8>(code, values, displacements, frame);
      case 4: return move_by_lane<4>(code, values, displacements, frame);
      case 2: return move_by_lane<2>(code, values, displacements, frame);
      default: return move_by_lane<1>(code, values, displacements, frame);
    }
  }

  template <std::int64_t Size>
  void move_by_lane(const Code& code, std::byte* values, const std::byte* displacements,
                    const Frame& frame) const {
    // A table is only ever read.
    std::byte* const place = code.table
                                 ? const_cast<std::byte*>(code.table->data())
                                 : frame.bases[code.local.base] + (code.local.offset * width);
    const std::int64_t first = frame[code.first];
    const auto* const moved = reinterpret_cast<const std::int64_t*>(displacements);
    for (std::int64_t lane = 0, count = frame.block.count; lane < count; ++lane) {
      const std::int64_t at = (first + (moved != nullptr ? moved[lane] : 0)) * Size;
      std::byte* const element = code.home == Home::shared ? place + at
                                 : code.home == Home::lanes
                                     ? place + (at * width) + (lane * Size)
                                     : reinterpret_cast<std::byte**>(place)[lane] + at;
      std::byte* const value = values + (lane * Size);
      std::memcpy(code.op == Op::read ? value : element, code.op == Op::read ? element : value,
                  Size);
    }
  }

  bool run_other(const Code& code, std::byte* from, std::byte* to, Frame& frame) const {
    const std::int64_t count = frame.block.count;
    const std::int64_t size = itemsize(code.dtype);
    const std::int64_t first = frame[code.first];
    switch (code.op) {
      case Op::count: fill(from, code.dtype, int64, first, count); break;
      case Op::offset:
        frame.indices[code.index] = first + (code.immediate * frame[code.second]);
        break;
      case Op::index: std::memcpy(&frame.indices[code.index], from, sizeof(std::int64_t)); break;
      case Op::bitcast: std::memcpy(to, from, count * size); break;
      case Op::read: std::memcpy(to, from + (first * size * width), count * size); break;
      case Op::write: std::memcpy(to + (first * size * width), from, count * size); break;
      case Op::leave: return std::memchr(from, 1, count) != nullptr;
      default:
        for (std::int64_t i = first, end = frame[code.second]; i < end; ++i) {
          frame.steps += code.body.size() + 1;
          if (frame.steps > steps_between_checks) {
            frame.steps = 0;
            checkpoint();
            on_loop_();
          }
          frame.indices[code.index] = i;
          if (!run(code.body, frame)) break;
        }
    }
    return true;
  }

  std::function<void()> on_loop_;
  std::vector<Code> constants_;
  std::vector<Code> code_;
  Id workspace_;
  std::int64_t lane_bytes_ = 0;  ///< Of the workspace. The indices follow.
  std::uint32_t pause_mask_ = 0;
};

}  // namespace

InstructionLoop::InstructionLoop(const Instruction& step) {
  DTypes dtypes;
  for (const ir::Value& argument : step.arguments) dtypes.push_back(argument.dtype);
  dtypes.push_back(step.result.dtype);
  if (step.op == Op::cast) {
    cast_ = instruction_set().cast(dtypes[0], dtypes[1]);
  } else {
    map_ = find_map(step.function, dtypes).run;
  }
}

std::unique_ptr<const LaneFunction> interpret(const ir::Program& program,
                                              const Placement& placement,
                                              std::function<void()> on_loop) {
  return std::make_unique<Interpreter>(program, placement, std::move(on_loop));
}

}  // namespace corewise::detail::native
