find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "MPI was not found: libwarpfold_mpi is not built")
  return()
endif()
find_package(Threads REQUIRED)
add_compile_options(${frame_flags})

add_library(warpfold_mpi SHARED allreduce.c message.c op.c release_1_0.c ../src/base/posix/thread.c)
target_include_directories(warpfold_mpi PRIVATE ../src)
add_library(warpfold::warpfold_mpi ALIAS warpfold_mpi)
target_link_libraries(warpfold_mpi PUBLIC warpfold MPI::MPI_C PRIVATE Threads::Threads)
if(APPLE)
  set(own_folder @loader_path)
else()
  set(own_folder $ORIGIN)
endif()
set_target_properties(warpfold_mpi PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH ${own_folder}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# In a file of its own, so that only those who ask for it need MPI.
if(WARPFOLD_INSTALL)
  install(TARGETS warpfold_mpi EXPORT warpfold_mpi_targets)
  install(EXPORT warpfold_mpi_targets NAMESPACE warpfold:: FILE warpfold-mpi-targets.cmake
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/warpfold)
endif()
