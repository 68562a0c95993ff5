add_library(primitives_checks OBJECT main.c check_merge.c check_reduction.c check_scalars.c
            check_scan.c inputs.c oracle.c)

# One case for each kind of merge and each hardware path, for where the whole list is too slow.
set(sample sum_u32 sum_u128 min_i128 xor_u64 sum_f32 min_f32 argmin_f16 max_f16x2 sum_c64 any
    compose_u32x2 compose_u32x5 merge_1 merge_3 merge_20 scan)

function(add_host_primitives name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEFINE;CASES")
  add_executable(primitives_${name} device_host.c)
  target_link_libraries(primitives_${name} PRIVATE primitives_checks warpfold_runner m)
  target_compile_definitions(primitives_${name} PRIVATE WF_HOST_RUNNER ${arg_DEFINE})
  # Optimising 4,000 small functions takes longer than running them.
  target_compile_options(primitives_${name} PRIVATE -O0)
  add_test(NAME primitives_${name} COMMAND primitives_${name} host ${arg_CASES})
endfunction()

add_host_primitives(host)
add_host_primitives(shuffles DEFINE WF_HAS_REDUX=0 WF_HAS_BALLOT=0 CASES ${sample} all)
add_host_primitives(narrow DEFINE WF_WARP_SIZE=8 CASES ${sample})
add_host_primitives(no_warps DEFINE WF_WARP_SIZE=1 CASES ${sample} merge_300)

add_executable(primitives_device device_driver.c)
target_link_libraries(primitives_device PRIVATE primitives_checks warpfold_with_runner)
target_compile_definitions(primitives_device PRIVATE
                           KERNEL_PATH="${CMAKE_CURRENT_SOURCE_DIR}/kernel_entry.h")
add_test(NAME primitives_cuda COMMAND primitives_device cuda)
set_tests_properties(primitives_cuda PROPERTIES SKIP_RETURN_CODE 77)
