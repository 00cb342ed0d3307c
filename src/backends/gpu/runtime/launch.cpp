#include "backends/gpu/runtime/launch.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "backends/gpu/runtime/device.hpp"
#include "core/long_call.hpp"
#include "ir/emit.hpp"
#include "ir/scalar_c.hpp"

namespace corewise::detail::gpu {
namespace {

constexpr std::string_view accessors = R"(
#define START(k, item) (b##k + a.o[k].offset + IN_LOOP(k, (item)))
#define AT(k, item, i, j) (*(GLOBAL E##k*)(START(k, item) + (i) * a.o[k].core[0] + (j) * a.o[k].core[1]))
#define NTH(k, item, n) (*(GLOBAL E##k*)(START(k, item) + IN_CORE(k, (n))))
#define SIZE(axis) a.size[axis].value
#define GROUPS (a.threads / GROUP_SIZE)
#define NUMBER(k) a.o[k].core
#define PARAMETER(i) a.parameters[i]
)";

/// A GPU has no instruction to divide, so the host finds a factor that does it (Granlund and
/// Montgomery, 1994). It is exact below 2^63.
constexpr std::string_view divisors = R"(
typedef struct { idx value; u64 factor, shift; } Divisor;
FUNCTION i64 quotient(i64 n, Divisor d) { return (HIGH_PRODUCT((u64)n, d.factor) + n) >> d.shift; }
FUNCTION i64 residue(i64 n, Divisor d) { return n - quotient(n, d) * d.value; }
)";

Dims as_divisor(std::int64_t value) {
  __extension__ using Wide = unsigned __int128;
  const auto divisor = static_cast<std::uint64_t>(std::max<std::int64_t>(value, 1));
  const auto shift = static_cast<int>(std::bit_width(divisor - 1));
  const Wide factor = ((((Wide{1} << shift) - divisor) << 64) / divisor) + 1;
  return {value, static_cast<std::int64_t>(factor), shift};
}

constexpr std::size_t most_parameters = 4;

bool is_number(const Array& x) { return x.state().backend->memory->is_host(); }

/// The loop with every dimension merged that can be, and how many axes the arguments have room for.
struct Layouts {
  explicit Layouts(const Launch& launch) : loop(launch.loop) {
    const std::size_t rank = loop.size();
    for (const Array& x : launch.operands) {
      const Dims all = broadcast_strides(x.shape(), x.strides(), x.shape().size());
      loop_strides.push_back(splice(all, rank, all.size() - rank, {}));
      core_strides.push_back(splice(all, 0, rank, {}));
      core_room = std::max(core_room, all.size() - rank);
    }
    collapse(loop, loop_strides);
    core = splice(launch.operands[0].shape(), 0, rank, {});
  }

  std::size_t loop_room() const { return std::max<std::size_t>(loop.size(), 1); }

  Dims loop;
  Dims core;
  std::vector<Dims> loop_strides;
  std::vector<Dims> core_strides;
  std::size_t core_room = 2;
};

/// The offset of position `n`, in row-major order, for operand `k`.
std::string offset_formula(std::size_t rank, std::string_view sizes, std::string_view strides) {
  std::string sum = "0";
  std::string rest = "n";
  for (std::size_t axis = rank; axis-- > 0;) {
    const std::string division = text('(', rest, ", a.", sizes, '[', axis, "])");
    sum +=
        text(" + ", axis > 0 ? "residue" + division : rest, " * a.o[k].", strides, '[', axis, ']');
    rest = "quotient" + division;
  }
  return '(' + sum + ')';
}

std::string assemble(const Launch& launch, const Layouts& layouts, bool in_memory) {
  std::string source =
      text(ir::scalar_prelude, divisors, "#define GROUP_SIZE ", launch.group_size, '\n');
  source += text(
      "typedef struct { idx offset, loop[", layouts.loop_room(), "], core[", layouts.core_room,
      "]; } Operand;\n", "typedef struct { idx items, threads, parameters[", most_parameters,
      "]; Divisor extent[", layouts.loop_room(), "], size[", layouts.core_room, "]; Operand o[",
      launch.operands.size(), "]; } Arguments;\n", "#define IN_LOOP(k, n) ",
      offset_formula(layouts.loop_room(), "extent", "loop"), '\n', "#define IN_CORE(k, n) ",
      offset_formula(std::max<std::size_t>(layouts.core.size(), 1), "size", "core"), accessors);
  std::string parameters;
  for (std::size_t k = 0; const Array& x : launch.operands) {
    source += text("typedef struct { ", ir::type_name(ir::storage_dtype(x.dtype())), " v[",
                   ir::parts_of(x.dtype()), "]; } E", k, ";\n");
    parameters += text("GLOBAL u8* b", k++, ", ");
  }
  // Where groups are whole, every thread stays for the barriers.
  const bool has_spare_threads = launch.body.find("BARRIER") == std::string_view::npos;
  return text(source, launch.functions, "KERNEL void ",
              launch.spares_registers ? "ROOM_FOR(16) " : "", "run(", parameters,
              in_memory
                  ? "GLOBAL const Arguments* given, i64 unused) {\n  const Arguments a = *given;\n"
                  : "const Arguments a) {\n",
              "  const idx items = a.items, thread = GROUP * GROUP_SIZE + THREAD_IN_GROUP;\n",
              has_spare_threads ? "  if (thread >= a.threads) return;" : "", launch.body, "}\n");
}

/// All that `assemble` depends on, and much quicker to put together.
std::string key_of(const Launch& launch, const Layouts& layouts) {
  std::string key;
  key.reserve(64 + launch.functions.size() + launch.body.size());
  for (const std::size_t count :
       {layouts.loop_room(), layouts.core_room, layouts.core.size(), launch.operands.size(),
        static_cast<std::size_t>(launch.group_size)}) {
    key += static_cast<char>(count);
  }
  for (const Array& x : launch.operands) key += static_cast<char>(x.dtype());
  key.append(launch.functions).append(launch.body);
  return key;
}

}  // namespace

void launch(const Launch& launch) {
  const std::int64_t items = element_count(launch.loop);
  const std::int64_t threads =
      launch.groups != 0 ? launch.groups * launch.group_size : items * launch.threads_for_item;
  if (items == 0 || threads == 0) return;
  const Layouts layouts(launch);
  std::vector<std::int64_t> words{items, threads};
  const auto add = [&](const Dims& values, std::size_t room) {
    words.insert(words.end(), values.begin(), values.end());
    words.resize(words.size() + room - values.size());
  };
  add(launch.parameters, most_parameters);
  const auto add_divisors = [&](const Dims& sizes, std::size_t room) {
    for (std::size_t axis = 0; axis < room; ++axis)
      add(as_divisor(axis < sizes.size() ? sizes[axis] : 0), 3);
  };
  add_divisors(layouts.loop, layouts.loop_room());
  add_divisors(layouts.core, layouts.core_room);
  std::vector<void*> blocks;
  for (std::size_t k = 0; const Array& x : launch.operands) {
    words.push_back(x.state().offset);
    add(layouts.loop_strides[k], layouts.loop_room());
    add(layouts.core_strides[k++], layouts.core_room);
    blocks.push_back(is_number(x) ? nullptr : x.state().buffer.get());
    if (!is_number(x)) continue;
    std::memcpy(&*(words.end() - layouts.core_room), address_of(x.state()).host(),
                itemsize(x.dtype()));
  }
  const Gpu& gpu = gpu_of(std::ranges::find_if_not(launch.operands, is_number)->device());
  // Arguments past the driver's limit go through the device's memory.
  const bool in_memory =
      8 * std::ssize(words) + 8 * std::ssize(blocks) > gpu.driver().argument_bytes;
  Buffer arguments;
  if (in_memory) {
    arguments = gpu.allocate(8 * std::ssize(words));
    gpu.write(words.data(), {arguments.get(), 0}, 8 * std::ssize(words));
    blocks.push_back(arguments.get());
    words = {0};
  }
  const auto kernel =
      gpu.kernel(key_of(launch, layouts), [&] { return assemble(launch, layouts, in_memory); });
  gpu.launch(kernel.get(), blocks, words, ceil_div(threads, launch.group_size), launch.group_size);
  LongCall::poll();
}

}  // namespace corewise::detail::gpu
