# One object library for each layer, each seeing only those below it; algorithm/ is all headers.

if(DEFINED BUILD_SHARED_LIBS AND NOT BUILD_SHARED_LIBS)
  add_library(corewise STATIC)
else()
  add_library(corewise SHARED)
endif()
add_library(corewise::corewise ALIAS corewise)
target_compile_features(corewise PUBLIC cxx_std_20)
target_include_directories(corewise PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(corewise PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(corewise PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The pool's threads never end, so their code must never be unloaded.
  target_link_options(corewise PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
endif()

add_library(corewise_algorithm INTERFACE)
target_include_directories(corewise_algorithm INTERFACE . ${PROJECT_SOURCE_DIR}/include)
# Results are those the source spells out: nothing is fused or reordered. Only errno and the
# floating-point exception flags, which nothing reads, are given up so that loops vectorise.
target_compile_options(corewise_algorithm INTERFACE
                       -ffp-contract=off -fno-math-errno -fno-trapping-math)

# The whole library with its internals visible, for their tests to link.
add_library(corewise_objects INTERFACE)
target_link_libraries(corewise_objects INTERFACE corewise_algorithm Threads::Threads ${CMAKE_DL_LIBS})

function(corewise_layer name below)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(corewise_${name} OBJECT ${sources})
  target_link_libraries(corewise_${name} PUBLIC corewise_${below})
  set_target_properties(corewise_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                        UNITY_BUILD ${COREWISE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(corewise_${name} PRIVATE
    $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>
    # In a unity build GCC takes every source for a header.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
    # Formulas combine conditions with | and &, as lanes must.
    $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-bitwise-instead-of-logical>
    # The source unrolls what pays. -O3 would add only build time.
    $<$<CONFIG:Release>:-O2>
    # Merging the fields of a struct into one load stalls on the separate stores that made them.
    -fno-tree-slp-vectorize)
  add_dependencies(corewise corewise_${name})
  target_sources(corewise_objects INTERFACE $<TARGET_OBJECTS:corewise_${name}>)
endfunction()

if(APPLE)
  corewise_layer(platform algorithm platform/macos.cpp)
else()
  corewise_layer(platform algorithm platform/linux.cpp platform/cpu_quota.cpp)
endif()
corewise_layer(core platform core/*.cpp)
corewise_layer(ir core ir/*.cpp ir/export/*.cpp)
# Writing a program takes no time, and this file has every routine four times.
set_source_files_properties(ir/routines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS "-Os;-fno-sanitize=all")
corewise_layer(operation ir dispatch/*.cpp operation/*.cpp)
corewise_layer(api operation api/*.cpp api/host/*.cpp)
corewise_layer(function api function/*.cpp function/*/*.cpp)
corewise_layer(transform function transform/*.cpp transform/*/*.cpp)
corewise_layer(bodies transform bodies/*.cpp bodies/*/*.cpp optimize/*.cpp)
# Their code runs once, to be traced.
target_compile_options(corewise_bodies PRIVATE $<$<CONFIG:Release>:-O1>)

corewise_layer(backends bodies backends/*.cpp backends/common/*.cpp)
corewise_layer(native backends backends/blas/*.cpp backends/native/*.cpp
               backends/native/runtime/*.cpp backends/native/elementwise/*.cpp
               backends/native/matrix/*.cpp backends/native/fourier/*.cpp backends/native/jit/*.cpp)
set_source_files_properties(backends/native/fourier/transforms.cpp backends/native/matrix/large.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Lets a loop that says so be vectorised although it sums.
target_compile_options(corewise_native PRIVATE -fopenmp-simd
  $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
corewise_layer(disk backends backends/disk/*.cpp backends/disk/*/*.cpp)
corewise_layer(gpu backends backends/gpu/*.cpp backends/gpu/*/*.cpp)

set(flags_sse2 -msse2 -mno-sse3)
# GCC would copy a struct of vectors in halves, and loading a whole one then stalls on those stores.
set(flags_avx2 -mavx2 -mfma -mno-avx512f $<$<CXX_COMPILER_ID:GNU>:-mmove-max=256>
    $<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,16>>:-mstore-max=256>)
set(flags_avx512 -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma)
set(flags_neon "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(isas sse2 avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(isas neon)
else()
  message(FATAL_ERROR "Corewise builds for x86-64 and AArch64, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()

set_source_files_properties(backends/native/simd/routines.cpp backends/native/simd/elementwise.cpp
                            backends/native/simd/elementary.cpp backends/native/simd/arithmetic.cpp
                            backends/native/simd/general_routines.cpp backends/native/simd/fourier.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# These are arithmetic on floats, so only their addresses are worth the minutes that checks take.
if(COREWISE_SANITIZE MATCHES "address")
  set_source_files_properties(backends/native/simd/routines.cpp backends/native/simd/general_routines.cpp
                              PROPERTIES COMPILE_OPTIONS "-fno-sanitize=undefined;-fno-sanitize-address-use-after-scope")
endif()

# Last, and oldest first: of an inline function that several objects hold, such as one of the
# standard library's, the linker keeps the first copy, which is then the one that runs everywhere.
foreach(isa IN LISTS isas)
  if(COREWISE_ISAS AND NOT isa IN_LIST COREWISE_ISAS)
    continue()
  endif()
  corewise_layer(${isa} algorithm backends/native/simd/*.cpp)
  target_link_libraries(corewise_${isa} PRIVATE xsimd)
  target_compile_options(corewise_${isa} PRIVATE ${flags_${isa}} -Wno-psabi
    $<$<CXX_COMPILER_ID:GNU>:-ftree-vectorize -fvect-cost-model=dynamic
      --param=vect-epilogues-nomask=0 --param=sra-max-scalarization-size-Ospeed=4096
      -Wno-maybe-uninitialized -Wno-uninitialized>
    $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
  target_compile_definitions(corewise_${isa} PRIVATE COREWISE_ISA=${isa} COREWISE_ISA_NAME="${isa}")
  string(TOUPPER ${isa} upper)
  target_compile_definitions(corewise_native PRIVATE COREWISE_WITH_${upper})
  list(APPEND built_isas ${isa})
endforeach()
set(COREWISE_BUILT_ISAS ${built_isas} PARENT_SCOPE)

get_target_property(objects corewise_objects INTERFACE_SOURCES)
get_target_property(kind corewise TYPE)
if(kind STREQUAL "STATIC_LIBRARY")
  # A linker takes the members of an archive in any order, so they are joined in ours beforehand.
  add_custom_command(OUTPUT corewise.o COMMAND ${CMAKE_LINKER} -r -o corewise.o ${objects}
                     DEPENDS ${objects} COMMAND_EXPAND_LISTS)
  set(objects corewise.o)
  set_target_properties(corewise PROPERTIES LINKER_LANGUAGE CXX)
endif()
target_sources(corewise PRIVATE ${objects})
