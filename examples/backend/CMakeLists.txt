# A project of its own, built against the installed package.
cmake_minimum_required(VERSION 3.21)
project(compensated CXX)
find_package(corewise 0.1 REQUIRED)

# Loading the library registers the back end, so Python can use it too.
add_library(compensated OBJECT compensated.cpp)
set_target_properties(compensated PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(compensated PUBLIC corewise::corewise)
add_library(compensated_plugin MODULE)
target_link_libraries(compensated_plugin PRIVATE compensated)

add_executable(try_compensated try_compensated.cpp)
target_link_libraries(try_compensated PRIVATE compensated)
