if(NOT EXISTS ${PROJECT_SOURCE_DIR}/src/cpu/CMakeLists.txt)
  return()
endif()

# The command's code is apart from the executable, so that tests can link it with test-only devices.
file(GLOB sources CONFIGURE_DEPENDS *.c check/*.c bench/*.c)
list(FILTER sources EXCLUDE REGEX /main.c$)
add_library(warpfold_cli_objects OBJECT ${sources})
target_include_directories(warpfold_cli_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(warpfold_cli_objects PUBLIC _DEFAULT_SOURCE _DARWIN_C_SOURCE
                           _FILE_OFFSET_BITS=64)
find_package(Threads REQUIRED)
target_link_libraries(warpfold_cli_objects PUBLIC Threads::Threads m)

add_executable(warpfold_cli main.c)
target_link_libraries(warpfold_cli PRIVATE warpfold_cli_objects warpfold_static)
set_target_properties(warpfold_cli PROPERTIES OUTPUT_NAME warpfold
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(WARPFOLD_INSTALL)
  install(TARGETS warpfold_cli)
endif()
