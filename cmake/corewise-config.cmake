include(CMakeFindDependencyMacro)
find_dependency(Threads)  # For a static library.
include(${CMAKE_CURRENT_LIST_DIR}/corewise-targets.cmake)
