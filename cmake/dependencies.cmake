include(FetchContent)

# Uses the system's copy of a package if there is one, and otherwise fetches a pinned release.
macro(corewise_dependency package repository tag)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON)
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

find_package(Threads REQUIRED)
corewise_dependency(xsimd https://github.com/xtensor-stack/xsimd.git 14.2.0)
