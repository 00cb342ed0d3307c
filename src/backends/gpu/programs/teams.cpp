#include "backends/gpu/programs/teams.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "backends/gpu/runtime/tuning.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "ir/cooperation.hpp"
#include "ir/emit.hpp"
#include "ir/scalar_c.hpp"

namespace corewise::detail::gpu {
namespace {

using ir::Id;

constexpr std::string_view team_macros = R"(
#define TEAM_SIZE (GROUP_SIZE / TEAMS)
#define TEAM (THREAD_IN_GROUP % TEAMS)
#define THREAD_IN_TEAM member
#define PLACED(array, i) (array + slot)[(i) * TEAMS]
  PER_THREAD int member = THREAD_IN_GROUP / TEAMS;
)";

/// All of a group's threads must reach each barrier, so its teams leave a loop together.
constexpr std::string_view voting = R"(  LOCAL flag votes[TEAMS];
#define LEAVE_UNLESS(wanted) { \
  if (THREAD_IN_TEAM == 0) votes[TEAM] = wanted; \
  BARRIER; \
  flag any_wants = 0; \
  for (int team = 0; team < TEAMS; ++team) any_wants |= votes[team]; \
  BARRIER; \
  if (!any_wants) break; }
)";
constexpr std::int64_t room_for_votes = 4 * Teams::group_size;
/// For a group, unless one item needs more.
constexpr std::int64_t most_workspace = 64 << 20;

/// Adds up roughly how often each local is used, as if every loop had 16 rounds.
void weigh_uses(const ir::Block& block, double weight, std::vector<double>& uses) {
  for (const ir::Instruction& step : block) {
    if (step.local != ir::none) uses[step.local] += weight;
    weigh_uses(step.body, 16 * weight, uses);
  }
}

}  // namespace

Teams::Teams(const ir::Program& program, std::int64_t local_bytes)
    : program_(program),
      is_placed_(program.is_cooperative ? ir::common_locals(program)
                                        : ir::indexed_locals(program)) {
  std::vector<Id> arrays;
  for (Id local = 0; local < std::ssize(program.locals); ++local) {
    is_placed_[local] = is_placed_[local] && !program.is_external(local);
    if (!is_placed_[local]) continue;
    arrays.push_back(local);
    item_bytes_ += bytes_of(local);
  }
  // Each thread of a team repeats the scalar steps, so teams are as small as the memory allows.
  std::int64_t room = std::min(tuning().group_bytes, local_bytes) - room_for_votes;
  while (program.is_cooperative && count_ > 1 && count_ * item_bytes_ > room) count_ /= 2;
  while (count_ > 1 && count_ * item_bytes_ > most_workspace) count_ /= 2;

  std::vector<double> uses(program.locals.size());
  weigh_uses(program.body, 1, uses);
  // The busiest matrix and the vectors beside it are worth having fewer groups at a time.
  if (program.is_cooperative && !arrays.empty()) {
    const std::int64_t busiest =
        bytes_of(std::ranges::max(arrays, {}, [&](Id local) { return uses[local]; }));
    const std::int64_t least = busiest + (busiest / 8);
    if (least + room_for_votes <= local_bytes) room = std::max(room, least);
  }
  std::ranges::stable_sort(arrays, std::greater{}, [&](Id local) {
    return uses[local] / static_cast<double>(bytes_of(local));
  });
  for (const Id local : arrays) {
    const std::int64_t bytes = count_ * bytes_of(local);
    (bytes <= room ? in_local_memory_ : in_workspace_).push_back(local);
    bytes <= room ? room -= bytes : workspace_bytes_ += bytes;
  }
}

std::int64_t Teams::bytes_of(Id local) const {
  return round_up(program_.locals[local].size * itemsize(program_.locals[local].dtype), 8);
}

std::string Teams::declarations(std::size_t workspace) const {
  std::string lines;
  for (const Id local : in_local_memory_) {
    const ir::Local& array = program_.locals[local];
    lines +=
        text("  LOCAL ", ir::type_name(array.dtype), " l", local, '[', array.size, " * TEAMS];\n");
  }
  for (std::int64_t offset = 0; const Id local : in_workspace_) {
    const std::string pointer = text("GLOBAL ", ir::type_name(program_.locals[local].dtype), '*');
    lines += text("  ", pointer, " const l", local, " = (", pointer, ")(START(", workspace,
                  ", 0) + GROUP * ", workspace_bytes_, " + ", offset, ");\n");
    offset += count_ * bytes_of(local);
  }
  return lines;
}

std::string Teams::body(const std::string& operand_macros, std::size_t workspace) const {
  const bool is_together = program_.is_cooperative;
  const std::string statements = ir::scalar_statements(program_, is_placed_, !is_together);
  const bool goes_on = workspace_bytes_ != 0;
  // A team past the last item keeps step with the others, and writes no result. `slot` is TEAM, but
  // NVRTC would hoist every address that used that out of the loop, and run out of registers.
  return text(
      "\n#define TEAMS ", count_, team_macros,
      is_together && count_ > 1 ? voting : "#define LEAVE_UNLESS(wanted) if (!wanted) break\n",
      declarations(workspace),
      goes_on ? "  for (i64 first = GROUP * TEAMS; first < items; first += GROUPS * TEAMS) {\n"
              : "  {\n  const i64 first = GROUP * TEAMS;\n",
      "  const int slot = (first + THREAD_IN_GROUP) % TEAMS;\n",
      "  const i64 item = min(first + TEAM, items - 1);", operand_macros,
      "  PER_THREAD u8 is_wanted = WANTED(first + TEAM);\n",
      is_together ? statements : text("  if (is_wanted && member == 0) {\n", statements, "  }\n"),
      is_together && goes_on ? "  BARRIER;\n" : "", "  }\n");
}

}  // namespace corewise::detail::gpu
