// Maps, traced functions and the small matrix routines: the programs that the CPU runs in lanes.

#include <algorithm>

#include "gpu/dialect.hpp"
#include "gpu/methods.hpp"
#include "kernel/primitives.hpp"

namespace corewise::detail::gpu {
namespace {

constexpr std::int64_t most_private_bytes = 128 << 10;

bool has_program(const Request& request) {
  const std::string_view name = request.primitive.name;
  if (name == "map" || name == "copy" || name == "program") return true;
  if (name == "matmul" || !kernel::has_routine(name)) return false;
  std::int64_t largest = 0;
  for (const Layout& layout : request.geometry.layouts)
    largest = std::max(largest, element_count(layout.core_shape));
  // Those that iterate have nowhere to go but the host.
  const bool iterates = name.starts_with("eig") || name == "svd" || name == "lstsq";
  return element_count(request.geometry.layouts[0].core_shape) != 0 &&
         largest <= (iterates ? 32 * 32 : 16 * 16);
}

kernel::Program program_for(const Request& request) {
  const Geometry& geometry = request.geometry;
  kernel::Builder builder({.locals = {},
                           .inputs = static_cast<kernel::Id>(geometry.inputs),
                           .operands = static_cast<kernel::Id>(geometry.operands()),
                           .can_fail = true,
                           .body = {}});
  std::vector<kernel::Window> windows;
  for (std::size_t i = 0; i < geometry.operands(); ++i) {
    windows.push_back(
        kernel::new_window(geometry.layouts[i].dtype, geometry.layouts[i].core_shape));
    windows.back().computed = request.dtypes[i];
  }
  const kernel::Window status = kernel::new_window(bool_, {});
  const kernel::Value failed =
      request.program ? kernel::add_program(*request.program, windows)
                      : kernel::add_primitive(request.primitive, windows, geometry.inputs);
  const bool can_fail = request.program ? request.program->can_fail : builder.bits_of(failed) != 0;
  if (can_fail) status.write(0, {failed});
  builder.program().can_fail = can_fail;
  return for_device(builder.program());
}

/// Defines where real `i` of operand `k` lies.
std::string accessor(std::size_t k, const Layout& layout) {
  if (layout.on_host) return text("#define AT", k, "(T, i) ((const T*)NUMBER(", k, "))[i]\n");
  const std::int64_t parts = kernel::parts_of(layout.dtype);
  std::string offset = text("(i) % ", parts, " * sizeof(T)");
  std::int64_t inner = parts;
  for (std::size_t axis = layout.core_shape.size(); axis-- > 0;
       inner *= std::max<std::int64_t>(layout.core_shape[axis], 1)) {
    offset += text(" + (i) / ", inner, " % ", std::max<std::int64_t>(layout.core_shape[axis], 1),
                   " * a.o[", k, "].core[", axis, ']');
  }
  return text("  GLOBAL u8* const start", k, " = START(", k, ", thread);\n#define AT", k,
              "(T, i) (*(GLOBAL T*)(start", k, " + (idx)(", offset, ")))\n");
}

}  // namespace

std::optional<ItemKernel> ItemKernel::of(const Request& request) {
  if (!has_program(request)) return std::nullopt;
  const kernel::Program program = program_for(request);
  std::int64_t private_bytes = 1;
  for (kernel::Id id = 0; const kernel::Local& local : program.locals) {
    private_bytes += program.is_external(id++) ? 0 : local.size * itemsize(local.dtype);
  }
  if (private_bytes > most_private_bytes) return std::nullopt;

  const Geometry& geometry = request.geometry;
  ItemKernel made;
  made.operands_ = geometry.operands();
  made.can_fail_ = program.can_fail;
  made.group_size_ =
      private_bytes > 16 << 10 ? 8 : 64;  // A CPU's driver keeps a group on its stack.
  made.body_ = "\n#undef OPERAND\n#define OPERAND(T, k, i, group) AT##k(T, i)\n";
  for (std::size_t k = 0; k < made.operands_; ++k) made.body_ += accessor(k, geometry.layouts[k]);
  if (made.can_fail_)
    made.body_ += accessor(made.operands_, {}) + text("  AT", made.operands_, "(u8, 0) = 0;\n");
  if (geometry.masked)
    made.body_ +=
        text("  if (!*START(", made.operands_ + (made.can_fail_ ? 1 : 0), ", thread)) return;\n");
  made.body_ += statements_of(program);
  return made;
}

Array ItemKernel::run(const Dims& loop, Arrays operands) const {
  Array failed;
  if (can_fail_) {
    failed = backend(operands[operands_ - 1].device()).empty(loop, bool_);
    operands.insert(operands.begin() + operands_, failed);
  }
  launch({.loop = loop, .operands = std::move(operands), .body = body_, .group_size = group_size_});
  return failed;
}

}  // namespace corewise::detail::gpu
