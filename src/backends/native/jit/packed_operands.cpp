#include "backends/native/jit/packed_operands.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/native/instruction_set.hpp"
#include "backends/native/runtime/run.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "ir/emit.hpp"

namespace corewise::detail::native {
namespace {

// JOIN_n makes a vector of n quads that lie `gap` bytes apart, and SPLIT_n stores one so. ZIP
// interleaves the low or the high halves of each quad of two vectors.
constexpr std::string_view quads_in_general = R"(
typedef float quad __attribute__((vector_size(16), aligned(1), may_alias));
#define QUAD(i) (*(quad*)(at + (i) * gap))
#define JOIN_1(T, r) r = (T)QUAD(0)
#define SPLIT_1(r) QUAD(0) = (quad)r
#define TRANSPOSE_f64(q) { f64 a = q[0], b = q[1]; \
  ZIP(q[0], a, b, LOW, "pd", ".2d"); ZIP(q[1], a, b, HIGH, "pd", ".2d"); }
#define ZIP_f32(to, from, i) \
  ZIP(to[2 * i], from[i], from[i + 2], LOW, "ps", ".4s"); ZIP(to[2 * i + 1], from[i], from[i + 2], HIGH, "ps", ".4s");
#define TRANSPOSE_f32(q) { f32 t[4]; ZIP_f32(t, q, 0) ZIP_f32(t, q, 1) ZIP_f32(q, t, 0) ZIP_f32(q, t, 1) }
#define EACH_f64(statement) { enum { i = 0 }; statement; } { enum { i = 1 }; statement; }
#define EACH_f32(statement) EACH_f64(statement) { enum { i = 2 }; statement; } { enum { i = 3 }; statement; }
#define QUADS(T, n) \
  INLINE void read_##T(char* items, idx step, T* q) { const idx gap = 16 / sizeof(T##_lane) * step; \
    EACH_##T(char* at = items + i * step; JOIN_##n(T, q[i])) TRANSPOSE_##T(q) } \
  INLINE void write_##T(char* items, idx step, T* q) { const idx gap = 16 / sizeof(T##_lane) * step; \
    TRANSPOSE_##T(q) EACH_##T(char* at = items + i * step; SPLIT_##n(q[i])) }
)";
constexpr std::string_view quads_in_avx = R"(#define LOW "vunpckl"
#define HIGH "vunpckh"
#define ZIP(r, a, b, half, x86, arm) __asm__(half x86 " %2, %1, %0" : "=v"(r) : "v"(a), "v"(b))
#define JOIN_2(T, r) __asm__("vmovups %1, %x0; vinsertf128 $1, %2, %0, %0" : "=x"(r) : "m"(QUAD(0)), "m"(QUAD(1)))
#define SPLIT_2(r) __asm__("vmovups %x2, %0; vextractf128 $1, %2, %1" : "=m"(QUAD(0)), "=m"(QUAD(1)) : "x"(r))
#define JOIN_4(T, r) __asm__("vmovups %1, %x0; vinsertf32x4 $1, %2, %0, %0; vinsertf32x4 $2, %3, %0, %0;" \
  "vinsertf32x4 $3, %4, %0, %0" : "=v"(r) : "m"(QUAD(0)), "m"(QUAD(1)), "m"(QUAD(2)), "m"(QUAD(3)))
#define SPLIT_4(r) __asm__("vmovups %x4, %0; vextractf32x4 $1, %4, %1; vextractf32x4 $2, %4, %2;" \
  "vextractf32x4 $3, %4, %3" : "=m"(QUAD(0)), "=m"(QUAD(1)), "=m"(QUAD(2)), "=m"(QUAD(3)) : "v"(r))
)";
constexpr std::string_view quads_in_sse2 = R"(#define LOW "unpckl"
#define HIGH "unpckh"
#define ZIP(r, a, b, half, x86, arm) __asm__(half x86 " %2, %0" : "=x"(r) : "0"(a), "x"(b))
)";
constexpr std::string_view quads_in_neon = R"(#define LOW "zip1"
#define HIGH "zip2"
#define ZIP(r, a, b, half, x86, arm) __asm__(half " %0" arm ", %1" arm ", %2" arm : "=w"(r) : "w"(a), "w"(b))
)";

/// In bytes of one operand. Fetching so far ahead covers the latency of memory.
constexpr std::int64_t fetch_ahead = 4096;

/// Each quad of each group is a statement, and so many take GCC about a second.
constexpr std::int64_t most_moves = 256;

/// The places in the program's body of the first and the last instruction that touch an element.
struct Lifetime {
  std::int64_t first = INT64_MAX;
  std::int64_t last = -1;

  void include(const Lifetime& other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

std::vector<Lifetime> lifetimes_in(const ir::Program& program, ir::Id operand) {
  std::vector<Lifetime> lifetimes(program.locals[operand].size);
  Lifetime of_any;
  for (std::int64_t place = 0; const ir::Instruction& outermost : program.body) {
    const auto note = [&](const ir::Instruction& step) {
      if (step.local == operand)
        (step.is_fixed() ? lifetimes.at(step.first.constant) : of_any).include({place, place});
    };
    note(outermost);
    ir::for_each_instruction(outermost.body, note);
    ++place;
  }
  for (Lifetime& lifetime : lifetimes) lifetime.include(of_any);
  return lifetimes;
}

/// One packed operand, whose reals are numbered here as they lie in memory.
class PackedOperand {
 public:
  PackedOperand(const ir::Program& program, ir::Id id, const Placement& placement)
      : id_(id),
        local_(program.locals[id]),
        order_(placement.orders[id]),
        lifetimes_(lifetimes_in(program, id)) {}

  /// Its first item at hand, and the array that the program uses.
  std::string declarations(int groups) const {
    return text("    char* const items", id_, " = operand", id_, " + lane * ", step(), ";\n    ",
                order_.is_interleaved ? text("idx pitch", id_, " = pitches[", id_, "];\n    ") : "",
                ir::type_name(local_.dtype), " core", id_, '[', local_.size, "][", groups, "];\n");
  }

  /// The lines to fetch into the second-level cache while so many items are computed.
  std::vector<std::string> lines_ahead(std::int64_t items) const {
    std::vector<std::string> lines;
    const std::int64_t bytes = items * step();
    if (!order_.is_interleaved) {
      for (std::int64_t offset = 0; offset < bytes; offset += cache_line)
        lines.push_back(text(address_of(0), " + ", std::max(bytes, fetch_ahead) + offset));
      return lines;
    }
    // Each real is a stream of its own. They take turns, and each fetches its next burst.
    const std::int64_t burst = std::max(bytes, prefetch_burst);
    const std::int64_t turns = burst / bytes;
    const std::string turn = text("lane / ", items, " % ", turns);
    for (std::int64_t first = 0; first < local_.size; first += turns) {
      const std::string real =
          text(first, " + ", turn, " % ", std::min(turns, local_.size - first));
      for (std::int64_t offset = 0; offset < burst; offset += cache_line) {
        lines.push_back(text("items", id_, " + (", real, ") * pitch", id_, " - ", turn, " * ",
                             bytes, " + ", burst + offset));
      }
    }
    return lines;
  }

  std::int64_t quads() const { return ceil_div(local_.size, quad_size()); }

  Lifetime lifetime_of(std::int64_t quad) const {
    Lifetime lifetime;
    for (std::int64_t real = start_of(quad); real < start_of(quad) + quad_size(); ++real)
      lifetime.include(lifetimes_[order_.element_at(real, local_.size)]);
    return lifetime;
  }

  /// The statement that loads or stores a quad of one group's items.
  std::string move(std::int64_t quad, int group, bool is_input) const {
    const auto held = [&](std::int64_t real) {
      return text("core", id_, '[', order_.element_at(real, local_.size), "][", group, ']');
    };
    const std::string start = text(address_of(start_of(quad)), " + ", group, " * LANES * ", step());
    if (order_.is_interleaved) {
      const std::string vector =
          text("*(", ir::type_name(local_.dtype), "_anywhere*)(", start, ')');
      return text("    ", is_input ? held(quad) : vector, " = ", is_input ? vector : held(quad),
                  ";\n");
    }
    const std::string_view real = itemsize(local_.dtype) == 8 ? "f64" : "f32";
    std::string copies;
    for (std::int64_t i = 0; i < quad_size(); ++i) {
      const std::string own = held(start_of(quad) + i);
      if (!is_input) copies += text(" q[", i, "] = (", real, ')', own, ';');
      if (is_input && start_of(quad) + i >= quad * quad_size())
        copies += text(' ', own, " = (", ir::type_name(local_.dtype), ")q[", i, "];");
    }
    const std::string arguments = text(real, '(', start, ", ", step(), ", q);");
    return text("    { ", real, " q[", quad_size(), "];",
                is_input ? text(" read_", arguments, copies) : text(copies, " write_", arguments),
                " }\n");
  }

 private:
  std::int64_t step() const {
    return order_.is_interleaved ? itemsize(local_.dtype) : local_.bytes();
  }
  std::string address_of(std::int64_t real) const {
    return order_.is_interleaved ? text("items", id_, " + ", real, " * pitch", id_)
                                 : text("items", id_, " + ", real * itemsize(local_.dtype));
  }
  /// Interleaved reals need no transposing, and go one by one.
  std::int64_t quad_size() const { return order_.is_interleaved ? 1 : 16 / itemsize(local_.dtype); }
  /// A last quad that would overrun the item overlaps the one before.
  std::int64_t start_of(std::int64_t quad) const {
    return std::min(quad * quad_size(), local_.size - quad_size());
  }

  ir::Id id_;
  const ir::Local& local_;
  CoreOrder order_;
  std::vector<Lifetime> lifetimes_;
};

}  // namespace

std::uint32_t operands_to_move(const ir::Program& program, const Placement& placement,
                               std::int64_t lanes, std::int64_t widest, int groups) {
  std::uint32_t chosen = 0;
  std::int64_t moves_left = most_moves;
  for (ir::Id id = 0; id < program.operands; ++id) {
    const std::int64_t size = itemsize(program.locals[id].dtype);
    const std::int64_t moves = ceil_div(program.locals[id].bytes(), 16) * groups;
    const bool fills_quads = size <= widest && size * lanes >= 16;
    if (placement.home_of(id) != Home::packed || !fills_quads || moves > moves_left) continue;
    chosen |= 1U << id;
    moves_left -= moves;
  }
  return chosen;
}

std::vector<std::string> packed_moves(const ir::Program& program, const Placement& placement,
                                      std::int64_t lanes, int groups) {
  std::vector<std::string> interludes(program.body.size() + 1);
  std::int64_t last_load = 0;
  for (ir::Id id = 0; id < program.operands; ++id) {
    if (placement.home_of(id) != Home::packed) continue;
    const PackedOperand operand(program, id, placement);
    const bool is_input = id < program.inputs;
    interludes[0] += operand.declarations(groups);
    for (std::int64_t quad = 0; quad < operand.quads(); ++quad) {
      const Lifetime lifetime = operand.lifetime_of(quad);
      if (lifetime.last < 0) continue;
      if (is_input) last_load = std::max(last_load, lifetime.first);
      const std::int64_t place = is_input ? lifetime.first : std::max(last_load, lifetime.last + 1);
      for (int group = 0; group < groups; ++group)
        interludes[place] += operand.move(quad, group, is_input);
    }

    // Evenly spread, since a burst would stall until most of it had arrived.
    const std::vector<std::string> lines = operand.lines_ahead(lanes * groups);
    for (std::size_t i = 0; i < lines.size(); ++i)
      interludes[interludes.size() * i / lines.size()] +=
          text("    __builtin_prefetch(", lines[i], ", 0, 2);\n");
  }
  return interludes;
}

std::string transposing_prelude(std::int64_t lanes) {
  const std::string_view isa = instruction_set().name;
  std::string defined = text(quads_in_general, isa == "neon"   ? quads_in_neon
                                               : isa == "sse2" ? quads_in_sse2
                                                               : quads_in_avx);
  if (lanes * 8 <= instruction_set().vector_bytes) defined += text("QUADS(f64, ", lanes / 2, ")\n");
  if (lanes >= 4) defined += text("QUADS(f32, ", lanes / 4, ")\n");
  return defined;
}

}  // namespace corewise::detail::native
