# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)
find_package(corewise 0.1 REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE corewise::corewise)
