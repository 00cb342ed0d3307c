set(INSTALL_GTEST OFF)
corewise_dependency(GTest https://github.com/google/googletest.git v1.15.2)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

set(cases ${CMAKE_CURRENT_BINARY_DIR}/numpy_cases)
file(GLOB sources CONFIGURE_DEPENDS *.cpp numpy/*.cpp)
add_executable(corewise_tests ${sources})
target_include_directories(corewise_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(corewise_tests PRIVATE corewise::corewise GTest::gtest Threads::Threads)
target_compile_definitions(corewise_tests PRIVATE NUMPY_CASES="${cases}"
                           EXAMPLE_DATA="${PROJECT_SOURCE_DIR}/examples/data")
find_package(Eigen3 QUIET NO_MODULE)
target_link_libraries(corewise_tests PRIVATE $<TARGET_NAME_IF_EXISTS:Eigen3::Eigen>)
if(CMAKE_CROSSCOMPILING)
  set_source_files_properties(threads_test.cpp PROPERTIES COMPILE_DEFINITIONS EMULATED)
  # Under an emulator the `cc` on the path is still the host's.
  set(kernel_compiler COREWISE_COMPILER=${CMAKE_C_COMPILER})
endif()
# The tests take longer to optimise than to run; only the reference arithmetic is worth it.
target_compile_options(corewise_tests PRIVATE -O0)
set_source_files_properties(linalg_test.cpp decompositions_test.cpp PROPERTIES COMPILE_OPTIONS -O1
                            SKIP_PRECOMPILE_HEADERS ON)
target_precompile_headers(corewise_tests PRIVATE <gtest/gtest.h> <corewise/corewise.hpp>)

# Tests of what the library does not export.
file(GLOB sources CONFIGURE_DEPENDS internal/*.cpp)
add_executable(corewise_internal_tests ${sources})
target_include_directories(corewise_internal_tests PRIVATE .)
target_link_libraries(corewise_internal_tests PRIVATE corewise_objects GTest::gtest GTest::gtest_main)
target_compile_options(corewise_internal_tests PRIVATE -O0)
add_test(NAME internal COMMAND corewise_internal_tests --gtest_brief=1)
set_tests_properties(internal PROPERTIES ENVIRONMENT "OCL_ICD_VENDORS=/none;COREWISE_COMPILER=none")

# All that CTest runs.
add_custom_target(test_programs)
add_dependencies(test_programs corewise_tests corewise_internal_tests million_solves)

add_test(NAME numpy_cases COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/numpy/write_cases.py ${cases})
set_tests_properties(numpy_cases PROPERTIES FIXTURES_SETUP cases)

# OpenCL is tested from Python. Its drivers leak and race as sanitizers see it, so none is loaded here.
function(add_suite name isa filter)
  add_test(NAME ${name} COMMAND corewise_tests --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES
                       ENVIRONMENT "COREWISE_ISA=${isa};COREWISE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache;OCL_ICD_VENDORS=/none;${kernel_compiler}"
                       FIXTURES_REQUIRED cases SKIP_RETURN_CODE 77)
endfunction()

# Sanitizers have time for one precision of each kind, and ThreadSanitizer for what uses threads.
set(routines "Routines.*")
if(COREWISE_SANITIZE STREQUAL "thread")
  set(routines "Routines.*Threads*")
endif()
if(COREWISE_SANITIZE)
  set(bits 64)
endif()
foreach(isa IN LISTS COREWISE_BUILT_ISAS)
  add_suite(${isa}.ComplexRoutines ${isa} "${routines}/native_complex${bits}*")
  add_suite(${isa}.RealRoutines ${isa} "${routines}/native_float${bits}*")
  add_suite(${isa}.AsNumPy ${isa} "AsNumPy.*")
  add_suite(${isa}.Others ${isa} "-AsNumPy.*:Routines.*")
endforeach()
add_suite(FirstUse "" "Threads.RaceToTheFirstUse*")
# The other back ends run once, on the best instruction set. Sanitizers have time for one dtype.
if(COREWISE_SANITIZE)
  add_suite(backends.Routines "" "${routines}_complex64-*/native_*")
else()
  add_suite(backends.Routines "" "Routines.*-*/native_*")
endif()

# A wrong setting is a message, never a crash or a silent default.
foreach(setting COREWISE_ISA=mmx COREWISE_NUM_THREADS=many)
  string(REGEX REPLACE "=.*" "" variable ${setting})
  add_test(NAME ${variable} COMMAND million_solves)
  set_tests_properties(${variable} PROPERTIES ENVIRONMENT ${setting} PASS_REGULAR_EXPRESSION "${variable}.*got")
endforeach()

if(NOT COREWISE_SANITIZE AND NOT CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(counted_calls realtime/counted_calls.cpp)
  target_include_directories(counted_calls PRIVATE .)
  target_link_libraries(counted_calls PRIVATE corewise::corewise GTest::gtest_main ${CMAKE_DL_LIBS})
  target_compile_options(counted_calls PRIVATE -O0)
  add_dependencies(test_programs counted_calls)
  add_test(NAME realtime COMMAND counted_calls --gtest_brief=1)
  set_tests_properties(realtime PROPERTIES ENVIRONMENT COREWISE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

  add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(package PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
  add_test(NAME docs COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/tools/check_docs.py
           ${CMAKE_CXX_COMPILER} $<TARGET_FILE_DIR:corewise>)
endif()

# The program of each release, which a change to the headers must neither break nor make warn.
file(GLOB releases CONFIGURE_DEPENDS released/*.cpp)
foreach(source IN LISTS releases)
  cmake_path(GET source STEM commit)
  add_executable(released_${commit} ${source})
  target_link_libraries(released_${commit} PRIVATE corewise::corewise)
  target_compile_options(released_${commit} PRIVATE -O0 -Werror)
  add_dependencies(test_programs released_${commit})
  add_test(NAME released_${commit} COMMAND released_${commit})
  set_tests_properties(released_${commit} PROPERTIES ENVIRONMENT "OCL_ICD_VENDORS=/none;COREWISE_COMPILER=none")
endforeach()

add_subdirectory(fuzz)

# tests/python/test_cuda.py builds this itself; the target is for the linter.
add_library(cuda_double OBJECT EXCLUDE_FROM_ALL cuda_double/cuda_double.cpp cuda_double/cublas.cpp
            cuda_double/cufft.cpp cuda_double/cusolver.cpp)
target_include_directories(cuda_double PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_include_directories(cuda_double SYSTEM PRIVATE ${Python_SITELIB}/nvidia/cu13/include)
target_link_libraries(cuda_double PRIVATE corewise::corewise)
target_compile_definitions(cuda_double PRIVATE FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
