if(NOT TARGET warpfold_cli)
  return()
endif()

add_test(NAME conformance_cpu COMMAND warpfold_cli check --device cpu)

# For the tests beside this file, which pytest runs.
if(NOT APPLE)
  add_executable(warpfold_faulty faulty.c ${PROJECT_SOURCE_DIR}/cli/main.c)
  target_link_libraries(warpfold_faulty PRIVATE warpfold_cli_objects warpfold_static)
  target_link_options(warpfold_faulty PRIVATE LINKER:--wrap=wf_reduce_v2)
  set_target_properties(warpfold_faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

include(CheckIncludeFiles)
check_include_files("zlib.h;jansson.h" WARPFOLD_HAS_READER_HEADERS)
if(WARPFOLD_HAS_READER_HEADERS)
  foreach(side ours theirs)
    add_executable(libraries_${side} libraries.c)
    target_include_directories(libraries_${side} PRIVATE ${PROJECT_SOURCE_DIR}/cli ${PROJECT_SOURCE_DIR}/src)
  endforeach()
  target_compile_definitions(libraries_theirs PRIVATE THEIRS)
  add_test(NAME reader_declarations
           COMMAND sh -c "ours=$($<TARGET_FILE:libraries_ours>) && [ \"$ours\" = \"$($<TARGET_FILE:libraries_theirs>)\" ]")
else()
  add_skipped_test(reader_declarations "the headers of zlib and Jansson are not installed")
endif()
