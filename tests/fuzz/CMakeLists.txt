# Each fuzzer has only the sources that its parser needs.
file(GLOB core ${PROJECT_SOURCE_DIR}/src/core/*.cpp)
add_library(parsers OBJECT EXCLUDE_FROM_ALL ${core} ${PROJECT_SOURCE_DIR}/src/operation/signature.cpp
            ${PROJECT_SOURCE_DIR}/src/function/expression.cpp)
set_target_properties(parsers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(parsers PUBLIC corewise_algorithm)
target_compile_options(parsers PUBLIC -fsanitize=fuzzer-no-link)

foreach(parser expression npy_header signature)
  add_executable(fuzz_${parser} EXCLUDE_FROM_ALL ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE parsers $<TARGET_OBJECTS:corewise_platform> -fsanitize=fuzzer)
endforeach()
