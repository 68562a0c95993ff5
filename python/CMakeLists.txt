# The Python package. A plain build leaves it importable from <build>/python; scikit-build-core
# installs it into a wheel, where the extension and the command share one copy of the library.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
Python_add_library(warpfold_python MODULE ${sources})
target_compile_definitions(warpfold_python PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
target_link_libraries(warpfold_python PRIVATE warpfold)
set(package ${CMAKE_CURRENT_BINARY_DIR}/warpfold)
set_target_properties(warpfold_python PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package} BUILD_RPATH_USE_ORIGIN ON)

if(SKBUILD)
  set(programs warpfold_python warpfold_cli)
  if(APPLE)
    set_target_properties(${programs} PROPERTIES INSTALL_RPATH @loader_path)
  else()
    set_target_properties(${programs} PROPERTIES INSTALL_RPATH $ORIGIN)
  endif()
  # A wheel holds no links, so the library goes in under one name.
  set_property(TARGET warpfold PROPERTY VERSION ${PROJECT_VERSION_MAJOR})
  install(TARGETS ${programs} warpfold RUNTIME DESTINATION warpfold
          LIBRARY DESTINATION warpfold NAMELINK_SKIP)
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/warpfold warpfold/*.py*)
  foreach(module IN LISTS modules)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/warpfold/${module})
    add_custom_command(OUTPUT ${package}/${module} DEPENDS ${source} COMMENT ""
                       COMMAND ${CMAKE_COMMAND} -E copy ${source} ${package}/${module})
    target_sources(warpfold_python PRIVATE ${package}/${module})
  endforeach()
endif()
