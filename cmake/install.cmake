include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/corewise)
install(TARGETS corewise EXPORT corewise INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/corewise TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
# The library depends on no other package, so its exported target is the whole configuration.
install(EXPORT corewise NAMESPACE corewise:: FILE corewise-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(corewise-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/corewise-config-version.cmake DESTINATION ${package_dir})
