add_library(driver_harness STATIC harness.c)
target_link_libraries(driver_harness PUBLIC warpfold_with_runner)
target_compile_definitions(driver_harness PRIVATE
                           SAMPLE_KERNEL="${CMAKE_CURRENT_SOURCE_DIR}/sample_kernel.h")

function(add_driver_test name)
  add_executable(${name}_test ${name}_test.c)
  target_link_libraries(${name}_test PRIVATE driver_harness ${ARGN})
  add_test(NAME drivers.${name} COMMAND ${name}_test)
  set_tests_properties(drivers.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# Holds our declarations of an API to the vendor's headers, which lie in `folder`.
function(add_declarations_test api folder)
  if(NOT folder)
    add_skipped_test(drivers.${api}_declarations "the headers of ${api} are not installed")
    return()
  endif()
  set(types ${PROJECT_SOURCE_DIR}/src/gpu/${api}/types.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${types})
  file(READ ${types} text)
  string(REGEX MATCHALL "[A-Z][A-Z_]+ = " constants "${text}")
  string(REGEX REPLACE "([A-Z_]+) = ;?" "SHOW(\\1) " constants "${constants}")
  string(TOUPPER ${api} upper)
  foreach(side ours theirs)
    add_executable(${api}_${side} declarations.c)
    target_include_directories(${api}_${side} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_definitions(${api}_${side} PRIVATE CHECK_${upper} "CONSTANTS=${constants}")
  endforeach()
  target_compile_definitions(${api}_theirs PRIVATE THEIRS)
  target_include_directories(${api}_theirs SYSTEM PRIVATE ${folder})
  add_test(NAME drivers.${api}_declarations
           COMMAND sh -c "\"$0\" >$2 && \"$1\" | diff $2 -" $<TARGET_FILE:${api}_ours>
                   $<TARGET_FILE:${api}_theirs> ${api}_ours.txt)
endfunction()

add_driver_test(source)
add_driver_test(runner)
add_driver_test(opencl)
# Only PoCL 7 takes this much stack, so .ci/checks/gpu-sub-groups runs it.
add_executable(private_memory_test private_memory_test.c)
target_link_libraries(private_memory_test PRIVATE driver_harness)

find_path(CUDA_HEADERS nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
find_path(OPENCL_HEADERS CL/cl.h)
add_declarations_test(cuda ${CUDA_HEADERS})
add_declarations_test(opencl ${OPENCL_HEADERS})
if(CUDA_HEADERS)
  add_driver_test(cuda_streams)
  target_include_directories(cuda_streams_test SYSTEM PRIVATE ${CUDA_HEADERS})
else()
  add_skipped_test(drivers.cuda_streams "the headers of cuda are not installed")
endif()

# `make test-long` and .ci/checks run far larger samples.
function(add_conformance_test target)
  if(TARGET warpfold_cli)
    add_test(NAME conformance_${target}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/conform.sh ${PROJECT_BINARY_DIR} ${target} ${ARGN} -j 1)
    set_tests_properties(conformance_${target} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

add_conformance_test(runner smoke)
add_conformance_test(opencl smoke --sample 25)
add_conformance_test(metal skeletons)

# The rest need GNU's linker options or a stand-in.
if(APPLE)
  return()
endif()

add_driver_test(cache -Wl,--wrap=write)
add_driver_test(fold_files)
add_test(NAME drivers.fold_files.mounts COMMAND fold_files_test mounts)
set_tests_properties(drivers.fold_files.mounts PROPERTIES SKIP_RETURN_CODE 77)

add_library(broken_driver_part SHARED broken_driver.c)
add_library(broken_driver SHARED broken_driver.c)
target_link_libraries(broken_driver PRIVATE -Wl,--no-as-needed broken_driver_part)
set_target_properties(broken_driver PROPERTIES SKIP_BUILD_RPATH ON)
add_driver_test(opencl_survey)
add_dependencies(opencl_survey_test broken_driver)
target_compile_definitions(opencl_survey_test PRIVATE BROKEN_DRIVER="$<TARGET_FILE:broken_driver>")

add_library(cuda_stand_in SHARED cuda_stand_in.c)
target_include_directories(cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY stand_in)
add_driver_test(cuda cuda_stand_in)
# Sanitizers put guards around everything on the stack.
if(WARPFOLD_SANITIZE)
  target_compile_definitions(cuda_test PRIVATE STACK_BYTES=1048576)
else()
  target_compile_definitions(cuda_test PRIVATE STACK_BYTES=65536)
endif()
# Ahead of a real driver on LD_LIBRARY_PATH.
target_link_options(cuda_test PRIVATE -Wl,--disable-new-dtags)

find_program(CLANG clang)
if(CLANG)
  add_driver_test(metal metal_stand_in)
  set_tests_properties(drivers.metal PROPERTIES ENVIRONMENT
                       WARPFOLD_METAL_STAND_IN=$<TARGET_FILE:metal_stand_in>)
else()
  add_skipped_test(drivers.metal "clang is not installed")
endif()
