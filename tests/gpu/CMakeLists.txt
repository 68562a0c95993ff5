add_executable(test_gpu_planner planner.c)
target_include_directories(test_gpu_planner PRIVATE ../api)
target_link_libraries(test_gpu_planner PRIVATE api_harness warpfold_with_runner)
add_test(NAME gpu.planner COMMAND test_gpu_planner)

# The suite's cases are small, so this plans them as a large problem is planned.
if(TARGET warpfold_cli)
  add_test(NAME conformance_runner_as_large
           COMMAND ${PROJECT_SOURCE_DIR}/tests/drivers/conform.sh ${PROJECT_BINARY_DIR} runner smoke
                   --filter ^rows/,^columns/,^mixed/,^odd-widths/,^held/,^segments/ -j 1)
  set_tests_properties(conformance_runner_as_large PROPERTIES
                       ENVIRONMENT WARPFOLD_TUNING=small_bytes=0,processors=3,cached_bytes=0)
endif()
