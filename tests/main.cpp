#include <iostream>

#include "support.hpp"

/// ThreadSanitizer sees OpenBLAS's threads call memset, but not how they are waited for.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __tsan_default_suppressions() { return "race:libopenblas"; }

int main(int argc, char** argv) {
  // CTest asks for each instruction set that was built, and skips those that this CPU lacks.
  try {
    np::backend("native");
  } catch (const np::BackendError& error) {
    std::cout << error.what() << '\n';
    return 77;
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
