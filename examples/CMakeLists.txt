foreach(example smooth million_solves list_backends)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE corewise::corewise)
endforeach()

add_executable(fem jobs/fem.cpp)
target_link_libraries(fem PRIVATE corewise::corewise)

find_package(Eigen3 QUIET NO_MODULE)
if(Eigen3_FOUND)
  add_executable(with_eigen with_eigen.cpp)
  target_link_libraries(with_eigen PRIVATE corewise::corewise Eigen3::Eigen)
endif()
