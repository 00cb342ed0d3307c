#include "backends/native/instruction_set.hpp"

#include <corewise/errors.hpp>
#include <string_view>
#include <vector>

#include "core/environment.hpp"
#include "core/text.hpp"

namespace corewise::detail::native {

// clang-format off
namespace avx512 { extern const InstructionSet loops; }
namespace avx2 { extern const InstructionSet loops; }
namespace sse2 { extern const InstructionSet loops; }
namespace neon { extern const InstructionSet loops; }
// clang-format on

namespace {

/// Best first. The builtin also checks that the operating system saves the wider registers.
std::vector<const InstructionSet*> usable_sets() {
  std::vector<const InstructionSet*> sets;
#ifdef __x86_64__
  __builtin_cpu_init();
#endif
#ifdef COREWISE_WITH_AVX512
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    sets.push_back(&avx512::loops);
  }
#endif
#ifdef COREWISE_WITH_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.push_back(&avx2::loops);
#endif
#ifdef COREWISE_WITH_SSE2
  sets.push_back(&sse2::loops);
#endif
#ifdef COREWISE_WITH_NEON
  sets.push_back(&neon::loops);
#endif
  return sets;
}

const InstructionSet& choose() {
  const std::string_view wanted = environment("COREWISE_ISA");
  std::vector<std::string_view> names;
  for (const InstructionSet* set : usable_sets()) {
    if (wanted.empty() || wanted == set->name) return *set;
    names.push_back(set->name);
  }
  if (names.empty()) throw BackendError("this CPU has none of the instruction sets in this build");
  throw BackendError(
      text("COREWISE_ISA must be one of ", join(names), " here, got \"", wanted, '"'));
}

}  // namespace

const InstructionSet& narrow_instruction_set() {
#if defined(COREWISE_WITH_AVX512) && defined(COREWISE_WITH_AVX2)
  if (&instruction_set() == &avx512::loops) return avx2::loops;
#endif
  return instruction_set();
}

const InstructionSet& instruction_set() {
  static const InstructionSet& chosen = choose();
  return chosen;
}

}  // namespace corewise::detail::native
