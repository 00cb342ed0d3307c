#include "support.hpp"

int main(int argc, char** argv) {
  // CTest asks for each instruction set that was built, and skips those that this CPU lacks.
  const np::BackendInfo native = np::backends().at("native");
  if (!native.available) {
    std::cout << native.reason << '\n';
    return 77;
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
