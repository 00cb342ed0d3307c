# Cross-compiles with Debian's toolchain, and runs the tests under qemu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
# xsimd is all headers, so the host's serves; GoogleTest is built from the sources Debian ships.
file(GLOB host_xsimd /usr/lib/x86_64-linux-gnu/cmake/xsimd /usr/share/cmake/xsimd)
set(xsimd_DIR ${host_xsimd} CACHE PATH "")
set(CMAKE_CXX_FLAGS_INIT "-idirafter /usr/include")
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
set(CMAKE_DISABLE_FIND_PACKAGE_GTest ON)
set(FETCHCONTENT_SOURCE_DIR_GTEST /usr/src/googletest)
