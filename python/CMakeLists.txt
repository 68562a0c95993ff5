# The Python package. A plain build leaves it importable from <build>/python; scikit-build-core
# installs it into a wheel.
if(NOT CMAKE_CROSSCOMPILING OR NOT Python_INCLUDE_DIRS)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
endif()
add_compile_options(${frame_flags})

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(warpfold_python MODULE ${sources})
if(WIN32)
  # Python::Module would tie it to one release's DLL.
  find_library(PYTHON_STABLE_LIBRARY python3 HINTS ${Python_LIBRARY_DIRS} REQUIRED)
  target_include_directories(warpfold_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
  target_link_libraries(warpfold_python PRIVATE ${PYTHON_STABLE_LIBRARY})
  set(suffix .pyd)
else()
  target_link_libraries(warpfold_python PRIVATE Python::Module)
  set(suffix .abi3.so)
endif()
target_compile_definitions(warpfold_python PRIVATE Py_LIMITED_API=0x030B0000)
set(package ${CMAKE_CURRENT_BINARY_DIR}/warpfold)
set_target_properties(warpfold_python PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX ${suffix}
                      LIBRARY_OUTPUT_DIRECTORY ${package} BUILD_RPATH_USE_ORIGIN ON)

# In a wheel, and on Windows, one binary holds the extension, the library and the command, which
# _warpfold_command.py calls.
if((SKBUILD OR WIN32) AND TARGET warpfold_cli_objects)
  add_library(warpfold_command OBJECT ${PROJECT_SOURCE_DIR}/cli/main.c)
  target_compile_definitions(warpfold_command PRIVATE main=warpfold_command)
  set_target_properties(warpfold_command PROPERTIES C_VISIBILITY_PRESET default)
  target_link_libraries(warpfold_command PRIVATE warpfold_cli_objects)
  target_link_libraries(warpfold_python PRIVATE warpfold_command warpfold_cli_objects)
  if(WIN32)
    file(CONFIGURE OUTPUT command.def CONTENT "EXPORTS\nwarpfold_command\n")
    target_sources(warpfold_python PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/command.def)
  endif()
endif()
if(SKBUILD OR WIN32)
  target_link_libraries(warpfold_python PRIVATE warpfold_static)
else()
  target_link_libraries(warpfold_python PRIVATE warpfold)
endif()

if(SKBUILD)
  if(NOT APPLE AND NOT WIN32) # so that another libwarpfold in the process cannot stand in for this
    target_link_options(warpfold_python PRIVATE LINKER:--exclude-libs,ALL)
  endif()
  install(TARGETS warpfold_python DESTINATION warpfold)
  install(FILES _warpfold_command.py DESTINATION .)
else()
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py *.pyi *.typed)
  foreach(module IN LISTS modules)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/${module})
    set(copy ${CMAKE_CURRENT_BINARY_DIR}/${module})
    add_custom_command(OUTPUT ${copy} DEPENDS ${source} COMMENT ""
                       COMMAND ${CMAKE_COMMAND} -E copy ${source} ${copy})
    target_sources(warpfold_python PRIVATE ${copy})
  endforeach()
endif()
