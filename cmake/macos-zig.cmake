# Cross-compiles for macOS on arm64 with zig, whose path is in the environment variable ZIG.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_CXX_COMPILER $ENV{ZIG} c++ -target aarch64-macos.13.3)
set(CMAKE_INSTALL_NAME_TOOL true)  # Only an installation would need it.
