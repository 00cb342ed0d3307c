include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/corewise)
install(TARGETS corewise EXPORT corewise INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/corewise TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT corewise NAMESPACE corewise:: FILE corewise-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(corewise-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/corewise-config.cmake ${PROJECT_BINARY_DIR}/corewise-config-version.cmake
        DESTINATION ${package_dir})

# Its paths start from its own folder, so that the installation can be moved.
foreach(folder LIBDIR INCLUDEDIR)
  file(RELATIVE_PATH relative_${folder} ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_${folder}})
endforeach()
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE loader)
get_target_property(kind corewise TYPE)
if(kind STREQUAL "STATIC_LIBRARY")
  set(system_libraries "-pthread ${loader}")
endif()
configure_file(cmake/corewise.pc.in corewise.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/corewise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
