#include "gpu/staging.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "kernel/emit.hpp"

namespace corewise::detail::gpu {

std::string offset_in_core(std::size_t k, const Layout& layout) {
  if (is_row_major(layout.core_shape, layout.core_strides, layout.dtype))
    return "(i) * (i64)sizeof(T)";
  std::int64_t inner = kernel::parts_of(layout.dtype);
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
    const Core core{k, kernel::storage_dtype(layout.dtype),
                    elements * kernel::parts_of(layout.dtype)};
    (k < inputs ? inputs_ : outputs_).push_back(core);
    (k < inputs ? input_bytes : output_bytes) += core.pitch() * itemsize(core.dtype);
  }
  own_bytes_ = input_bytes + output_bytes;
  // Outputs take the place of the inputs. A smaller group leaves room for more of them at a time.
  const std::int64_t bytes = std::max(input_bytes, output_bytes);
  group_size_ = 64 * bytes <= local_bytes / 2 ? 64 : 32;
  if (group_size_ * bytes > local_bytes) *this = {};
}

bool Staging::holds(std::size_t k) const {
  return std::ranges::count(inputs_, k, &Core::k) + std::ranges::count(outputs_, k, &Core::k) != 0;
}

/// Applies one of the macros of `loads` to each real of each core. It gets that real of this
/// thread's item and its place in the stage, then the place and the real that this thread moves.
std::string Staging::moves(std::span<const Core> cores, std::string_view side,
                           std::string_view statement) {
  std::string lines;
  for (const Core& core : cores) {
    const std::string staged = text("stage.", side, ".of", core.k);
    const std::string_view type = kernel::type_name(core.dtype);
    lines +=
        text("#pragma unroll\n  for (int j = 0; j < ", core.reals, "; ++j) {\n",
             "    const u32 e = j * GROUP_SIZE + THREAD_IN_GROUP, row = e / ", core.reals,
             ", i = e % ", core.reals, ";\n",
             "    const i64 owner = GROUP * GROUP_SIZE + row, held = min(owner, items - 1);\n    ",
             statement, '(', "own", core.k, "[j], ", staged, "[THREAD_IN_GROUP][j], ", staged,
             "[row][i], *(GLOBAL ", type, "*)(START(", core.k, ", held) + PLACE", core.k, '(', type,
             ", i)));\n  }\n");
  }
  return lines;
}

std::string Staging::loads() const {
  if (is_empty()) return {};
  std::string own;
  const auto members = [&](std::span<const Core> cores) {
    std::string list = cores.empty() ? " u8 nothing;" : "";
    for (const Core& core : cores) {
      list += text(' ', kernel::type_name(core.dtype), " of", core.k, "[GROUP_SIZE][", core.pitch(),
                   "];");
      own += text("  ", kernel::type_name(core.dtype), " own", core.k, '[', core.reals, "];\n");
    }
    return list;
  };
  const std::string stage = text("  LOCAL union { struct {", members(inputs_), " } in; struct {",
                                 members(outputs_), " } out; } stage;\n");
  return text(R"(#define FETCH(own, own_staged, staged, far) staged = far
#define TAKE(own, own_staged, staged, far) own = own_staged
#define GIVE(own, own_staged, staged, far) own_staged = own
#define DELIVER(own, own_staged, staged, far) if (WANTED(owner)) far = staged
)",
              stage, own, moves(inputs_, "in", "FETCH"), "  BARRIER;\n",
              moves(inputs_, "in", "TAKE"));
}

std::string Staging::stores() const {
  if (outputs_.empty()) return {};
  return text("  BARRIER;\n", moves(outputs_, "out", "GIVE"), "  BARRIER;\n",
              moves(outputs_, "out", "DELIVER"));
}

}  // namespace corewise::detail::gpu
