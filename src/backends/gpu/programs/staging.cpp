#include "backends/gpu/programs/staging.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "ir/emit.hpp"

namespace corewise::detail::gpu {
namespace {

/// Of one item's inputs, or its outputs. More would overflow the registers that they pass through.
constexpr std::int64_t most_staged_bytes = 768;

}  // namespace

std::string offset_in_core(std::size_t k, const Layout& layout) {
  if (is_row_major(layout.core_shape, layout.core_strides, layout.dtype))
    return "(i) * (i64)sizeof(T)";
  std::int64_t inner = ir::parts_of(layout.dtype);
  std::string offset = text("(i) % ", inner, " * (i64)sizeof(T)");
  for (std::size_t axis = layout.core_shape.size(); axis-- > 0;) {
    const std::int64_t extent = std::max<std::int64_t>(layout.core_shape[axis], 1);
    offset += text(" + (i) / ", inner, " % ", extent, " * a.o[", k, "].core[", axis, ']');
    inner *= extent;
  }
  return offset;
}

Staging::Staging(std::span<const Layout> layouts, std::size_t inputs, std::int64_t local_bytes) {
  std::int64_t input_bytes = 0;
  std::int64_t output_bytes = 0;
  for (std::size_t k = 0; k < layouts.size(); ++k) {
    const Layout& layout = layouts[k];
    const std::int64_t elements = element_count(layout.core_shape);
    const bool is_broadcast =
        std::ranges::all_of(layout.loop_strides, [](std::int64_t step) { return step == 0; });
    if (elements <= 1 || elements > local_bytes || is_broadcast) continue;
    const bool is_packed = layout.loop_strides == Dims{elements * itemsize(layout.dtype)} &&
                           is_row_major(layout.core_shape, layout.core_strides, layout.dtype);
    const Core core{k, ir::storage_dtype(layout.dtype), elements * ir::parts_of(layout.dtype),
                    is_packed};
    (k < inputs ? inputs_ : outputs_).push_back(core);
    (k < inputs ? input_bytes : output_bytes) += core.pitch() * itemsize(core.dtype);
  }
  own_bytes_ = input_bytes + output_bytes;
  // Outputs take the place of the inputs. A smaller group leaves room for more of them at a time.
  const std::int64_t bytes = std::max(input_bytes, output_bytes);
  group_size_ = 64 * bytes <= local_bytes / 2 ? 64 : 32;
  if (bytes > most_staged_bytes || group_size_ * bytes > local_bytes) *this = {};
}

bool Staging::holds(std::size_t k) const {
  return std::ranges::count(inputs_, k, &Core::k) + std::ranges::count(outputs_, k, &Core::k) != 0;
}

/// Between a thread's row of the stage and its `ownk`.
std::string Staging::own_moves(std::span<const Core> cores, bool inward) {
  std::string lines;
  for (const Core& core : cores) {
    const std::string staged =
        text("stage.", inward ? "in" : "out", ".of", core.k, "[THREAD_IN_GROUP][j]");
    const std::string own = text("own", core.k, "[j]");
    lines += text("#pragma unroll\n  for (int j = 0; j < ", core.reals, "; ++j) ",
                  inward ? own : staged, " = ", inward ? staged : own, ";\n");
  }
  return lines;
}

/// Between the stage and global memory. Scattered reals each take registers for their address, so
/// only a few of those move at a time.
std::string Staging::far_moves(std::span<const Core> cores, bool inward) {
  std::string lines;
  for (const Core& core : cores) {
    const std::string_view type = ir::type_name(core.dtype);
    const std::string staged = text("stage.", inward ? "in" : "out", ".of", core.k, "[row][i]");
    const std::string far = core.is_packed
                                ? text("((GLOBAL ", type, "*)START(", core.k,
                                       ", first) + THREAD_IN_GROUP)[j * GROUP_SIZE]")
                                : text("*(GLOBAL ", type, "*)(START(", core.k,
                                       ", first + row) + PLACE", core.k, '(', type, ", i))");
    lines += text(core.is_packed ? "#pragma unroll" : "#pragma unroll 8",
                  "\n  for (int j = 0; j < ", core.reals, "; ++j) {\n",
                  "    const u32 e = j * GROUP_SIZE + THREAD_IN_GROUP, row = e / ", core.reals,
                  ", i = e % ", core.reals, ";\n    if (e < rows * ", core.reals,
                  inward ? text(") ", staged, " = ", far)
                         : text(" && IS_CHOSEN(first + row)) ", far, " = ", staged),
                  ";\n  }\n");
  }
  return lines;
}

std::string Staging::loads() const {
  if (is_empty()) return {};
  std::string own;
  const auto members = [&](std::span<const Core> cores) {
    std::string list = cores.empty() ? " u8 nothing;" : "";
    for (const Core& core : cores) {
      list +=
          text(' ', ir::type_name(core.dtype), " of", core.k, "[GROUP_SIZE][", core.pitch(), "];");
      own += text("  ", ir::type_name(core.dtype), " own", core.k, '[', core.reals, "];\n");
    }
    return list;
  };
  const std::string stage = text("  LOCAL union { struct {", members(inputs_), " } in; struct {",
                                 members(outputs_), " } out; } stage;\n");
  return text(stage, own, "  const i64 first = GROUP * GROUP_SIZE;\n",
              "  PER_THREAD u32 rows = min(items - first, (i64)GROUP_SIZE);\n",
              far_moves(inputs_, true), "  BARRIER;\n", own_moves(inputs_, true));
}

std::string Staging::stores() const {
  if (outputs_.empty()) return {};
  return text("  BARRIER;\n", own_moves(outputs_, false), "  BARRIER;\n",
              far_moves(outputs_, false));
}

}  // namespace corewise::detail::gpu
