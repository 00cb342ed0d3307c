foreach(example smooth million_solves list_backends)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE corewise::corewise)
endforeach()
