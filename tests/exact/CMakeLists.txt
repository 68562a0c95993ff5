add_library(exact_table OBJECT data.c table.c)
target_include_directories(exact_table PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(exact_table PRIVATE HASHES_FILE="${CMAKE_CURRENT_SOURCE_DIR}/hashes.tsv")

add_executable(exact_hashes hashes.c)
target_link_libraries(exact_hashes PRIVATE exact_table warpfold_with_runner)

add_test(NAME exact.cpu COMMAND exact_hashes cpu)
add_test(NAME exact.cpu_baseline COMMAND exact_hashes cpu)
set_tests_properties(exact.cpu_baseline PROPERTIES ENVIRONMENT WARPFOLD_ISA=baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_test(NAME exact.cpu_avx2 COMMAND exact_hashes cpu)
  set_tests_properties(exact.cpu_avx2 PROPERTIES ENVIRONMENT WARPFOLD_ISA=avx2)
endif()
# A sample, since each pair compiles kernels. .ci/checks/exact takes more.
add_test(NAME exact.runner COMMAND exact_hashes runner 173)

if(TARGET warpfold_mpi)
  find_package(MPI QUIET COMPONENTS C)
  add_executable(exact_mpi mpi.c)
  target_link_libraries(exact_mpi PRIVATE exact_table warpfold_mpi)
  add_test(NAME exact.mpi COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:exact_mpi>)
  # For Open MPI: any user, any number of cores, and no traffic beyond this machine.
  set(settings HWLOC_COMPONENTS=-gl OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
      OMPI_MCA_oob_tcp_if_include=lo ASAN_OPTIONS=detect_leaks=0)
  set_tests_properties(exact.mpi PROPERTIES ENVIRONMENT "${settings}" TIMEOUT 300)
else()
  add_test(NAME exact.mpi COMMAND ${CMAKE_COMMAND} -E echo "skipped: MPI was not found")
  set_tests_properties(exact.mpi PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
