add_compile_options(${frame_flags})
# The conformance suite passes its cases, of several KB, by value.
string(REPLACE 16384 65536 suite_flags "${frame_flags}")
file(GLOB suite CONFIGURE_DEPENDS check/*.c)
set_source_files_properties(${suite} PROPERTIES COMPILE_OPTIONS "${suite_flags}")

set(embedded bench/cases.tsv cli/bench/fp8.tsv cli/bench/floor_kernel.h
    cli/bench/baseline_kernel.h cli/check/checksum.fold)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
set(table ${CMAKE_CURRENT_BINARY_DIR}/files.c)
add_custom_command(OUTPUT ${table}
                   COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}"
                           -DOUTPUT=${table} -P ${embed}
                   DEPENDS ${embed} ${embedded_paths} COMMENT "Embedding the command's files" VERBATIM)
set_source_files_properties(${table} PROPERTIES COMPILE_DEFINITIONS
                            "wf_embedded_files=cli_files;wf_embedded_file_count=cli_file_count")

# The command's code is apart from the executable, so that tests can link it with test-only devices.
file(GLOB sources CONFIGURE_DEPENDS *.c check/*.c bench/*.c formats/*.c)
list(APPEND sources ${WARPFOLD_SYSTEM}/system.c)
list(FILTER sources EXCLUDE REGEX /main.c$)
add_library(warpfold_cli_objects OBJECT ${sources} ${table})
target_include_directories(warpfold_cli_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(warpfold_cli_objects PUBLIC _DEFAULT_SOURCE _DARWIN_C_SOURCE
                           _FILE_OFFSET_BITS=64)
target_link_libraries(warpfold_cli_objects PUBLIC m)

add_executable(warpfold_cli main.c)
if(WIN32)
  target_sources(warpfold_cli PRIVATE windows/entry.c)
  target_compile_definitions(warpfold_cli PRIVATE main=warpfold_command)
  target_link_options(warpfold_cli PRIVATE -municode)
endif()
# Static, since `warpfold bench` calls the drivers and the system through parts that the shared
# library hides.
target_link_libraries(warpfold_cli PRIVATE warpfold_cli_objects warpfold_static)
set_target_properties(warpfold_cli PROPERTIES OUTPUT_NAME warpfold
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(WARPFOLD_INSTALL)
  install(TARGETS warpfold_cli)
endif()

if(WARPFOLD_EXAMPLES)
  add_executable(warpfold_demo demo/demo.c)
  target_link_libraries(warpfold_demo PRIVATE warpfold_cli_objects warpfold_static)
  target_compile_definitions(warpfold_demo PRIVATE DEMO_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/demo")
  set_target_properties(warpfold_demo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_custom_target(demo warpfold_demo USES_TERMINAL)
endif()
