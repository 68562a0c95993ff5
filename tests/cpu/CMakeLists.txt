string(COMPARE NOTEQUAL "${WARPFOLD_SANITIZE}" "" sanitized)

function(add_cpu_test name)
  add_executable(test_cpu_${name} ${name}.c)
  target_link_libraries(test_cpu_${name} PRIVATE api_harness warpfold_static)
  # Sanitizers put guards around everything on the stack, and a debug build shares none of it.
  target_compile_definitions(test_cpu_${name} PRIVATE SANITIZED=${sanitized}
                             STACK_FACTOR=$<IF:$<OR:${sanitized},$<CONFIG:Debug>>,64,1>)
  add_test(NAME cpu.${name} COMMAND test_cpu_${name})
endfunction()

add_cpu_test(every_result)
add_cpu_test(interrupts)
set_tests_properties(cpu.interrupts PROPERTIES TIMEOUT 300)
add_cpu_test(layouts)
add_cpu_test(same_bits)
add_cpu_test(segments)
add_cpu_test(stack)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_cpu_test(one_stream)
  target_sources(test_cpu_one_stream PRIVATE layouts.c)
  target_link_options(test_cpu_one_stream PRIVATE LINKER:--wrap=wf_cpu_prefers_one_stream)
  add_cpu_test(pool)
  add_cpu_test(scratch)
endif()
if(NOT TARGET warpfold_cli OR CMAKE_CROSSCOMPILING)
  return()
endif()

# The loops around users' folds keep to the library's bounds on frames, even for the largest state.
function(compile_ahead path)
  set(text ${PROJECT_SOURCE_DIR}/${path})
  cmake_path(GET path STEM fold)
  add_custom_command(OUTPUT ${fold}.c DEPENDS warpfold_cli ${text} VERBATIM
                     COMMAND warpfold_cli fold ${text} --name ${fold}_cpu ${ARGN} > ${fold}.c)
  target_sources(test_cpu_ahead PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${fold}.c)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${fold}.c PROPERTIES
                              COMPILE_OPTIONS "${frame_flags}")
endfunction()
add_cpu_test(ahead)
compile_ahead(examples/folds/top_two.fold --dtypes f32 --dtypes i8)
compile_ahead(examples/folds/weighted_mean.fold --dtypes f32,f32)
compile_ahead(tests/api/data/large_state.fold --dtypes f32 -D BINS=512)

# The other tests take the best instruction set that this machine has. These take those below it,
# and .ci/checks/cpu-x86 takes them further.
if(WARPFOLD_TARGETS_X86_64)
  set(lesser sse2)
  include(CheckCSourceRuns)
  check_c_source_runs("int main(void) { return !__builtin_cpu_supports(\"avx512bw\"); }"
                      WARPFOLD_HOST_HAS_AVX512)
  if(WARPFOLD_HOST_HAS_AVX512)
    list(APPEND lesser avx2)
  endif()
  foreach(isa IN LISTS lesser)
    add_test(NAME cpu.conformance.${isa} COMMAND warpfold_cli check --device cpu --level standard)
    add_test(NAME cpu.layouts.${isa} COMMAND test_cpu_layouts 300)
    set_tests_properties(cpu.conformance.${isa} cpu.layouts.${isa} PROPERTIES
                         ENVIRONMENT WARPFOLD_ISA=${isa})
  endforeach()
endif()
