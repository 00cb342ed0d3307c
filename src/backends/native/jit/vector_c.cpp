#include "backends/native/jit/vector_c.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/common/kernel_cache.hpp"
#include "backends/native/jit/interpreter.hpp"
#include "backends/native/jit/packed_operands.hpp"
#include "backends/native/jit/vector_prelude.hpp"
#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "ir/batching.hpp"
#include "ir/emit.hpp"
#include "ir/operand_order.hpp"
#include "ir/simplify.hpp"
#include "ir/workspace.hpp"
#include "platform/system.hpp"

namespace corewise::detail::native {
namespace {

// What is neither here nor expanded is a call of the library's own loop: users need no headers,
// and the results are those of the interpreter.
// clang-format off
constexpr auto vector_spellings = std::to_array<ir::Spelling>({
    {UfuncId::where, "f", "select_$T($0, $1, $2)"},
    {UfuncId::fma, "f", "fma_$T($0, $1, $2)"},
    {UfuncId::fnma, "f", "fnma_$T($0, $1, $2)"},
    {UfuncId::real_part, "c", "PART($T, $0, 0)"},
    {UfuncId::imaginary_part, "c", "PART($T, $0, 1)"},
    {UfuncId::sqrt, "f", "sqrt_$T($0)"},
    {UfuncId::abs, "f", "BITS($T, BITS($U, $0) & ~BITS($U, SPLAT($T, -0.0)))"},
    {UfuncId::copysign, "f", "BITS($T, BITS($U, $0) ^ ((BITS($U, $0) ^ BITS($U, $1)) & BITS($U, SPLAT($T, -0.0))))"},
});
// clang-format on

bool is_call(const ir::Instruction& step) { return ir::is_call(step, vector_spellings); }

bool is_division(const ir::Instruction& step) { return step.function == UfuncId::divide; }

/// A loop of one round is only a branch.
bool iterates(const ir::Instruction& step) {
  return step.op == ir::Op::repeat && step.rounds() != 1;
}

std::int64_t count_in(const ir::Block& block, ir::InstructionTest test) {
  std::int64_t count = 0;
  ir::for_each_instruction(block,
                           [&](const ir::Instruction& step) { count += test(step) ? 1 : 0; });
  return count;
}

bool is_cheaper_than_a_call(const ir::Instruction& step) {
  return row_of(step.function).cost == Cost::several && !ir::is_spelled(step, vector_spellings);
}

/// How many vectors to have in flight. Several spread the cost of a call, and hide the latency of
/// an iteration, but they lengthen the code and crowd the cache.
int groups_for(const ir::Program& program, const Placement& placement, std::int64_t length,
               std::int64_t bytes_per_group) {
  if (placement.width != Placement::Width::any) return 1;
  for (ir::Id i = 0; i < program.operands; ++i) {
    // Such items all fall in the same few sets of the cache, which have room for only one vector's.
    if (placement.home_of(i) == Home::items && program.locals[i].bytes() % 2048 == 0) return 1;
  }
  // A loop's state wants to stay in registers, unless the loop would only wait for its divisions.
  std::int64_t longest = 1600;
  ir::for_each_instruction(program.body, [&](const ir::Instruction& step) {
    const auto is_any = [](const ir::Instruction& /*inner*/) { return true; };
    if (iterates(step) &&
        (count_in(step.body, is_division) == 0 || count_in(step.body, is_any) > 300))
      longest = 800;
  });
  const std::int64_t affordable = std::min(longest / (length + 1), (512 << 10) / bytes_per_group);
  const auto has = [&](ir::InstructionTest test) { return count_in(program.body, test) != 0; };
  const bool is_short = length < 250;
  const bool waits = has(is_call) || has(iterates) || (is_short && has(is_division));
  const int wanted = is_short && has(is_call) ? 8 : waits ? 2 : 1;
  return std::clamp(static_cast<int>(std::bit_floor<std::uint64_t>(affordable)), 1, wanted);
}

std::string_view macro_for(Home home) {
  return home == Home::lanes ? "LANES_HOME" : home == Home::items ? "ITEMS_HOME" : "SHARED_HOME";
}

/// A small shared operand is spread over the lanes once, and not for each vector of items. Beside
/// packed operands that measures slower.
bool is_spread(ir::Id operand, const ir::Local& local, const Placement& placement) {
  return placement.home_of(operand) == Home::shared && placement.packed == 0 && local.size > 0 &&
         local.size < 64;
}

std::string declaration_of(ir::Id operand, const ir::Local& local, const Placement& placement) {
  const Home home = placement.home_of(operand);
  const std::string place = text("  char* const operand", operand, " = operands[", operand, "];\n");
  const std::string access = text("#define ACCESS", operand);
  if (home == Home::packed)
    return text(place, access, "(T, place, i, group) core", operand, "[i][group]\n");
  if (!is_spread(operand, local, placement)) return text(place, access, ' ', macro_for(home), '\n');
  const std::string_view type = ir::type_name(local.dtype);
  return text(place, "  ", type, " spread", operand, '[', local.size, "];\n  for (idx i = 0; i < ",
              local.size, "; ++i) spread", operand, "[i] = SHARED_HOME(", type, ", operand",
              operand, ", i, 0);\n", access, "(T, place, i, group) spread", operand, "[i]\n");
}

class Compiled final : public LaneFunction {
 public:
  Compiled(const VectorC& code, std::string_view library)
      : LaneFunction(code.needs),
        library_(open_library(library), dlclose),
        entry_(reinterpret_cast<Entry>(dlsym(library_.get(), "kernel"))) {
    if (entry_ == nullptr) throw BackendError("the compiler's output holds no kernel");
    for (const auto& [step, count] : code.calls)
      calls_.emplace_back(InstructionLoop(step), count * granule);
  }

  void prepare(std::byte* /*workspace*/, std::int64_t /*count*/) const override {}

  void run(const LaneBlock& block) const override {
    const Context context{*this, block};
    entry_(block.operands, block.workspace, block.count, block.pitches, call, &context);
  }

 private:
  struct Context {
    const Compiled& self;
    const LaneBlock& block;
  };
  using Call = void (*)(const Context*, int, std::byte*, std::byte*, std::byte*, std::byte*);
  using Entry = void (*)(std::byte* const*, std::byte*, std::int64_t, const std::int64_t*, Call,
                         const Context*);

  /// The operands are the arguments and then the result. A negative number asks for a checkpoint.
  static void call(const Context* context, int number, std::byte* a, std::byte* b, std::byte* c,
                   std::byte* d) {
    if (number < 0) {
      checkpoint();
      return;
    }
    std::array<Items, 4> items;
    items[0].data = a;
    items[1].data = b;
    items[2].data = c;
    items[3].data = d;
    context->block.pause(context->block.prefetcher);
    const auto& [loop, lanes] = context->self.calls_[number];
    loop(items.data(), lanes);
  }

  /// From a private copy, so that the bytes which were checked are those that run.
  static void* open_library(std::string_view bytes) {
    const platform::LibraryImage image;
    const bool written = write_and_close(dup(image.descriptor), bytes);
    void* const library = written ? dlopen(image.path.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
    if (library != nullptr) return library;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): its state is the thread's own
    const char* const cause = written ? dlerror() : "there is no file to hold it";
    throw BackendError(text("the compiler's output cannot be loaded: ", cause));
  }

  std::unique_ptr<void, int (*)(void*)> library_;
  Entry entry_;
  std::vector<std::pair<InstructionLoop, std::int64_t>> calls_;
};

}  // namespace

VectorC::VectorC(const ir::Program& simple, Placement placement) : flags(compiler_flags()) {
  const ir::Program program = ir::expanded(simple, is_cheaper_than_a_call);
  const std::vector<bool> is_placed = ir::workspace_locals(program);
  std::int64_t vectors = 0;  // At worst each value, local and operand of a call takes stack.
  std::int64_t widest = 1;
  ir::for_each_instruction(program.body, [&](const ir::Instruction& step) {
    widest = std::max(widest, itemsize(real_dtype(step.result.dtype)));
    const std::int64_t copies = is_call(step) ? 2 + step.arguments.size() : 1;
    vectors += copies * ir::parts_of(step.result.dtype);
  });
  const bool is_alone = placement.width == Placement::Width::one_item;
  const std::int64_t lanes = is_alone ? 1 : instruction_set().vector_bytes / widest;
  const std::int64_t length = ir::length_of(simple);
  const int most_groups = groups_for(program, placement, length, 1);
  placement.packed = operands_to_move(program, placement, lanes, widest, most_groups);
  needs = LaneNeeds(simple, placement);
  // For one item.
  std::int64_t staged_bytes = 1;
  std::int64_t placed_bytes = 0;
  for (ir::Id id = 0; const ir::Local& local : program.locals) {
    if (is_placed[id]) {
      placed_bytes += local.bytes();
    } else if (!program.is_external(id)) {
      vectors += local.table ? 0 : local.size;
    } else if (placement.home_of(id) == Home::lanes) {
      staged_bytes += local.bytes();
    } else if (placement.home_of(id) == Home::packed || is_spread(id, local, placement)) {
      vectors += local.size;
    }
    ++id;
  }

  const int groups = groups_for(program, placement, length, lanes * (staged_bytes + placed_bytes));
  needs.granule = lanes * groups;
  needs.width = std::max<std::int64_t>(std::max(needs.granule, needs.narrowest),
                                       std::bit_floor<std::uint64_t>((16 << 10) / staged_bytes));
  needs.width = is_alone ? 1 : std::min<std::int64_t>(needs.width, 2048);
  needs.stack_bytes = vectors * needs.granule * widest;

  std::string declarations = "  idx spent = 0;\n";
  for (ir::Id id = 0; const ir::Local& local : program.locals) {
    if (program.is_external(id)) {
      declarations += declaration_of(id, local, placement);
    } else if (is_placed[id]) {
      declarations += text("  ", ir::type_name(local.dtype), "* const restrict l", id,
                           " = (void*)(workspace + ", needs.workspace_bytes, ");\n");
      needs.workspace_bytes += round_up(local.bytes() * needs.granule, cache_line);
    }
    ++id;
  }
  // Only the widest vectors divide so much more slowly than they multiply.
  const bool shares_divisors = widest == 8 && lanes == 8;
  ir::Program ordered = ir::with_operands_near_their_uses(program, placement.packed);
  ordered = ir::with_calls_batched(std::move(ordered), is_division, shares_divisors ? 8 : 1);
  ordered = ir::with_calls_batched(std::move(ordered), is_call, 16 / groups);
  const std::vector<std::string> moves = packed_moves(ordered, placement, lanes, groups);
  ir::Emitted emitted = ir::emit(ordered, {.spellings = vector_spellings,
                                           .groups = groups,
                                           .is_placed = is_placed,
                                           .by_lane = placement.in_items,
                                           .shares_divisors = shares_divisors,
                                           .interludes = moves});
  calls = std::move(emitted.calls);
  if (emitted.unpolled_steps > 4096)
    emitted.statements += text("    POLL(", emitted.unpolled_steps, ");\n");
  source =
      text("#define WIDTH ", needs.width, '\n', vector_prelude(lanes, widest),
           placement.packed != 0 ? transposing_prelude(lanes) : "",
           "\nvoid kernel(char* const* operands, char* workspace, idx count, const idx* pitches,\n"
           "            void (*call)(const void*, int, void*, void*, void*, void*), "
           "const void* context) {\n",
           declarations, "  for (idx lane = 0; lane < count; lane += ", needs.granule, ") {\n",
           emitted.statements, "  }\n}\n");
}

std::unique_ptr<const LaneFunction> VectorC::load(std::string_view library) const {
  return std::make_unique<Compiled>(*this, library);
}

}  // namespace corewise::detail::native
