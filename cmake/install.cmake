include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/warpfold)

install(TARGETS warpfold warpfold_static EXPORT warpfold_targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT warpfold_targets NAMESPACE warpfold:: FILE warpfold-targets.cmake
        DESTINATION ${package_dir})
write_basic_package_version_file(warpfold-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/warpfold-config.cmake ${PROJECT_BINARY_DIR}/warpfold-config-version.cmake
        DESTINATION ${package_dir})

# Paths are relative to the file itself, so that `cmake --install --prefix` and moving both work.
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE pc_dl)
configure_file(cmake/warpfold.pc.in warpfold.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/warpfold.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
