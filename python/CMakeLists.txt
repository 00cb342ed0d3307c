find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy
             ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
# The stable ABI takes effect in a wheel for Python 3.12 or later.
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN corewise ${sources})
target_link_libraries(_core PRIVATE corewise::corewise Python::NumPy)
target_compile_definitions(_core PRIVATE COREWISE_NO_NAMED_AXIS)
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O2>)
# In a wheel the library lies beside the module.
set_target_properties(_core PROPERTIES INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>
                      UNITY_BUILD ${COREWISE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)

# Type checkers cannot ask the registry, so its names are written into a stub.
set(stubs ${CMAKE_CURRENT_BINARY_DIR}/_ufuncs.pyi)
add_executable(write_stubs write_stubs.cpp)
target_link_libraries(write_stubs PRIVATE corewise::corewise)
add_custom_command(OUTPUT ${stubs} COMMAND write_stubs ${stubs} DEPENDS write_stubs)
add_custom_target(corewise_python ALL DEPENDS _core ${stubs})

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL DESTINATION corewise)
install(TARGETS _core ${in_wheel})
install(FILES ${stubs} ${in_wheel})
install(FILES $<TARGET_FILE:corewise> RENAME $<TARGET_SONAME_FILE_NAME:corewise> ${in_wheel})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples/data ${PROJECT_SOURCE_DIR}/include ${in_wheel})
file(GENERATE OUTPUT corewise-config.cmake INPUT corewise-config.cmake.in)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/corewise-config.cmake
        ${PROJECT_BINARY_DIR}/corewise-config-version.cmake ${in_wheel}/cmake)
