#include "backends/native/jit/vector_c.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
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
#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "ir/emit.hpp"
#include "ir/simplify.hpp"

namespace corewise::detail::native {
namespace {

// What is neither here nor expanded is a call of the library's own loop: users need no headers,
// and the results are those of the interpreter.
// clang-format off
constexpr auto vector_spellings = std::to_array<ir::Spelling>({
    {UfuncId::fma, "f", "fma_$T($0, $1, $2)"},
    {UfuncId::fnma, "f", "fnma_$T($0, $1, $2)"},
    {UfuncId::sqrt, "f", "sqrt_$T($0)"},
    {UfuncId::abs, "f", "BITS($T, BITS($U, $0) & ~BITS($U, SPLAT($T, -0.0)))"},
    {UfuncId::copysign, "f", "BITS($T, BITS($U, $0) ^ ((BITS($U, $0) ^ BITS($U, $1)) & BITS($U, SPLAT($T, -0.0))))"},
});
// clang-format on

bool is_cheaper_than_a_call(const ir::Instruction& step) {
  return row_of(step.function).cost == Cost::several && !ir::is_spelled(step, vector_spellings);
}

constexpr std::string_view vector_prelude = R"(
#define VECTOR(T, C) typedef C T##_lane; typedef C T __attribute__((vector_size(LANES * sizeof(C)))); \
  typedef T T##_anywhere __attribute__((aligned(1), may_alias));
VECTOR(i8, signed char) VECTOR(u8, unsigned char) VECTOR(i16, short) VECTOR(u16, unsigned short)
VECTOR(i32, int) VECTOR(u32, unsigned) VECTOR(i64, long) VECTOR(u64, unsigned long)
VECTOR(f16, unsigned short) VECTOR(f32, float) VECTOR(f64, double) VECTOR(flag, FLAG_LANE)
typedef struct { f32 parts[2]; } c64; typedef struct { f64 parts[2]; } c128;  // Only calls look inside.
typedef long idx;
#define SPLAT(T, c) ((T##_lane)(c) - (T){0})
#define CONVERT(T, x) __builtin_convertvector(x, T)
#define BITS(T, x) ((T)(x))
#define TEST(x) CONVERT(flag, x)
#define NOT(m) (~(m))
#define SELECT(T, I, m, a, b) ((T)((CONVERT(I, m) & (I)(a)) | (~CONVERT(I, m) & (I)(b))))
#define OPERAND(T, local, i, group) ACCESS##local(T, local, i, group)
#define UNIFORM(T, local, i, group) SPLAT(T, once##local[i])
#define VARYING(T, local, i, group) \
  (*(T##_anywhere*)((T##_lane*)operand##local + (i) * WIDTH + (group) * LANES + lane))
#define CALL(number, ...) CALL_FOUR(number, __VA_ARGS__, 0, 0, 0)
#define CALL_FOUR(number, a, b, c, d, ...) call(context, number, a, b, c, d)
#define POLL(steps) if (__builtin_expect((spent += steps) > 1 << 20, 0)) spent = 0, CALL(-1, 0)
#define INLINE static inline __attribute__((always_inline))
INLINE int ANY(flag m) {
  union { flag all; unsigned long words[sizeof(flag) / 8]; } u = {m};
  unsigned long any = 0;
  _Pragma("GCC unroll 8") for (unsigned i = 0; i < sizeof(flag) / 8; ++i) any |= u.words[i];
  return any != 0;
}
#define BY_LANE(T, expression) T r; for (int i = 0; i < LANES; ++i) r[i] = expression; return r;
#define ARITHMETIC(T, fma, fnma, sqrt) INLINE T fma_##T(T a, T b, T c) { fma } \
  INLINE T fnma_##T(T a, T b, T c) { fnma } INLINE T sqrt_##T(T a) { sqrt }
)";

// Compilers offer fused arithmetic on vectors only in their headers, or wherever they see fit.
constexpr std::string_view fused_x86 = R"(#define WHOLE(T, x86, arm) ARITHMETIC(T, \
  __asm__("vfmadd231" x86 " %2, %1, %0" : "+v"(c) : "v"(a), "vm"(b)); return c;, \
  __asm__("vfnmadd231" x86 " %2, %1, %0" : "+v"(c) : "v"(a), "vm"(b)); return c;, \
  __asm__("vsqrt" x86 " %1, %0" : "=v"(a) : "v"(a)); return a;)
)";
constexpr std::string_view plain_x86 = R"(#define WHOLE(T, x86, arm) ARITHMETIC(T, \
  return c + a * b;, return c - a * b;, __asm__("sqrt" x86 " %1, %0" : "=x"(a) : "x"(a)); return a;)
#define PARTIAL ARITHMETIC(f32, return c + a * b;, return c - a * b;, BY_LANE(f32, __builtin_sqrtf(a[i])))
)";
constexpr std::string_view fused_arm = R"(#define WHOLE(T, x86, arm) ARITHMETIC(T, \
  __asm__("fmla %0" arm ", %1" arm ", %2" arm : "+w"(c) : "w"(a), "w"(b)); return c;, \
  __asm__("fmls %0" arm ", %1" arm ", %2" arm : "+w"(c) : "w"(a), "w"(b)); return c;, \
  __asm__("fsqrt %0" arm ", %1" arm : "=w"(a) : "w"(a)); return a;)
#define PARTIAL WHOLE(f32, "ps", ".2s")
)";

std::string arithmetic(std::int64_t lanes, std::int64_t widest) {
  const std::string_view isa = instruction_set().name;
  std::string defined(isa == "neon" ? fused_arm : isa == "sse2" ? plain_x86 : fused_x86);
  if (widest == 8) defined += "WHOLE(f64, \"pd\", \".2d\")\n";
  if (widest >= 4) defined += lanes >= 4 ? "WHOLE(f32, \"ps\", \".4s\")\n" : "PARTIAL\n";
  return defined;
}

/// A vector for each element of a shared matrix would crowd the first-level cache.
std::string held_once(ir::Id i, const ir::Local& input) {
  const std::string lane = text(ir::type_name(input.dtype), "_lane");
  return text("#define ACCESS", i, " UNIFORM\n  ", lane, " once", i, '[', input.size,
              "];\n  for (idx i = 0; i < ", input.size, "; ++i) once", i, "[i] = ((", lane,
              "*)operand", i, ")[i * WIDTH];\n");
}

std::vector<std::string> compiler_flags() {
  std::vector<std::string> flags{"-O2",
                                 "-w",
                                 "-pipe",
                                 "-shared",
                                 "-nostdlib",
                                 "-fPIC",
                                 "-fexceptions",
                                 "-ffp-contract=off",
                                 "-fno-math-errno",
                                 "-fno-stack-protector"};
  const std::string_view isa = instruction_set().name;
  if (isa == "avx2") flags.insert(flags.end(), {"-mavx2", "-mfma"});
  if (isa == "avx512")
    flags.insert(flags.end(), {"-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma"});
  return flags;
}

class Compiled final : public LaneFunction {
 public:
  Compiled(const VectorC& code, std::string_view library)
      : library_(open_library(library), dlclose),
        entry_(reinterpret_cast<Entry>(dlsym(library_.get(), "kernel"))) {
    if (entry_ == nullptr) throw BackendError("the compiler's output holds no kernel");
    for (const ir::Instruction& step : code.calls) calls_.emplace_back(step);
    width = code.width;
    granule = code.granule;
    inputs = code.inputs;
    can_fail = code.can_fail;
    stack_bytes = code.stack_bytes;
  }

  void prepare(std::byte* /*workspace*/, std::int64_t /*count*/) const override {}

  void run(const LaneBlock& block) const override {
    const Context context{*this, block};
    entry_(block.operands, block.count, call, &context);
  }

 private:
  struct Context {
    const Compiled& self;
    const LaneBlock& block;
  };
  using Call = void (*)(const Context*, int, std::byte*, std::byte*, std::byte*, std::byte*);
  using Entry = void (*)(std::byte* const*, std::int64_t, Call, const Context*);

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
    context->self.calls_[number](items.data(), context->self.granule);
  }

  /// From memory, so that the bytes which were checked are those that run, and so that it works
  /// where the cache's file system forbids executing.
  static void* open_library(std::string_view bytes) {
    const int file = memfd_create("corewise kernel", MFD_CLOEXEC);
    // dlopen gives back the library that it last loaded from the same path, and descriptors are
    // reused. So each path is made unique by a serial number in binary, with "/" for 0 and "./" for
    // 1, neither of which changes the file that it names.
    static std::atomic<std::uint64_t> serial = 0;
    std::string path = "/proc/self/fd/";
    for (std::uint64_t bits = ++serial; bits != 0; bits /= 2) path += bits % 2 == 1 ? "./" : "/";
    const bool written = write_and_close(dup(file), bytes);
    void* const library =
        written ? dlopen(text(path, file).c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
    close(file);
    if (library != nullptr) return library;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): its state is the thread's own
    const char* const cause = written ? dlerror() : "no memory file";
    throw BackendError(text("the compiler's output cannot be loaded: ", cause));
  }

  std::unique_ptr<void, int (*)(void*)> library_;
  Entry entry_;
  std::vector<InstructionLoop> calls_;
};

}  // namespace

VectorC::VectorC(const ir::Program& simple, std::uint32_t uniform)
    : flags(compiler_flags()), inputs(simple.inputs), can_fail(simple.can_fail) {
  const ir::Program program = ir::expanded(simple, is_cheaper_than_a_call);
  std::int64_t vectors = 0;  // At worst each value, local and operand of a call takes stack.
  std::int64_t widest = 1;
  bool iterates = false;
  ir::for_each_instruction(program.body, [&](const ir::Instruction& step) {
    widest = std::max(widest, itemsize(real_dtype(step.result.dtype)));
    vectors += ir::parts_of(step.result.dtype);
    iterates = iterates || step.op == ir::Op::repeat;
  });
  std::string declarations = "  idx spent = 0;\n";
  std::int64_t operand_bytes = 1;
  for (ir::Id i = 0; program.is_external(i); ++i) {
    declarations += text("  char* const operand", i, " = operands[", i, "];\n");
    declarations += i < program.inputs && (uniform >> i & 1U) != 0
                        ? held_once(i, program.locals[i])
                        : text("#define ACCESS", i, " VARYING\n");
    operand_bytes += program.locals[i].size * itemsize(program.locals[i].dtype);
  }

  // Several vectors in flight spread the cost of a call, and hide the latency of an iteration.
  ir::Emitted emitted = ir::emit(program, {.spellings = vector_spellings});
  const std::int64_t wanted = !emitted.calls.empty() ? 8 : iterates ? 2 : 1;
  const auto affordable = std::bit_floor<std::uint64_t>(1600 / (ir::length_of(simple) + 1));
  const int groups = static_cast<int>(std::clamp<std::int64_t>(affordable, 1, wanted));
  if (groups > 1) emitted = ir::emit(program, {.spellings = vector_spellings, .groups = groups});
  const std::int64_t lanes = instruction_set().vector_bytes / widest;
  calls = std::move(emitted.calls);
  if (emitted.unpolled_steps > 4096)
    emitted.statements += text("    POLL(", emitted.unpolled_steps, ");\n");

  for (const ir::Instruction& call : calls)
    vectors += (std::ssize(call.arguments) + 1) * ir::parts_of(call.result.dtype);
  for (ir::Id i = 0; i < std::ssize(program.locals); ++i)
    vectors += program.is_external(i) ? 0 : program.locals[i].size;
  stack_bytes = (vectors * groups * instruction_set().vector_bytes) + operand_bytes;
  granule = lanes * groups;
  width = std::max<std::int64_t>(std::max<std::int64_t>(16, granule),
                                 std::bit_floor<std::uint64_t>((16 << 10) / operand_bytes));

  source = text("#define LANES ", lanes, "\n#define WIDTH ", width, "\n#define FLAG_LANE i",
                8 * widest, "_lane", vector_prelude, arithmetic(lanes, widest),
                "\nvoid kernel(char* const* operands, idx count,\n"
                "            void (*call)(const void*, int, void*, void*, void*, void*), "
                "const void* context) {\n",
                declarations, "  for (idx lane = 0; lane < count; lane += ", granule, ") {\n",
                emitted.statements, "  }\n}\n");
}

std::unique_ptr<const LaneFunction> VectorC::load(std::string_view library) const {
  return std::make_unique<Compiled>(*this, library);
}

}  // namespace corewise::detail::native
