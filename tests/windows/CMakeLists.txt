# The tests that run on Windows, or under wine. The others need POSIX, or stand in for a GPU.
add_library(api_harness OBJECT ../api/harness.c)
target_include_directories(api_harness PUBLIC ../api ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(api_harness PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(source system.c ../api/host_allocator.c ../api/saved_states.c ../api/plans.c)
  cmake_path(GET source STEM name)
  add_executable(test_${name} ${source})
  target_link_libraries(test_${name} PRIVATE api_harness warpfold_static)
  add_test(NAME windows.${name} COMMAND test_${name})
endforeach()

add_library(answer MODULE answer.c)
set_target_properties(answer PROPERTIES PREFIX "")
add_dependencies(test_system answer)
target_compile_definitions(test_system PRIVATE ANSWER="$<TARGET_FILE:answer>")

# Through the DLL, which must lie beside the program.
add_executable(exact_hashes ../exact/hashes.c ../exact/data.c ../exact/table.c)
target_link_libraries(exact_hashes PRIVATE warpfold)
target_compile_definitions(exact_hashes PRIVATE
                           HASHES_FILE="${PROJECT_SOURCE_DIR}/tests/exact/hashes.tsv")
set_target_properties(exact_hashes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(isa baseline avx512)
  add_test(NAME windows.exact.up_to_${isa} COMMAND exact_hashes cpu)
  set_tests_properties(windows.exact.up_to_${isa} PROPERTIES ENVIRONMENT WARPFOLD_ISA=${isa})
endforeach()

if(TARGET warpfold_cli)
  add_test(NAME windows.conformance COMMAND warpfold_cli check --device cpu --level standard)
endif()
