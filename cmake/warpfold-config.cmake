# Defines warpfold::warpfold (shared) and warpfold::warpfold_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/warpfold-targets.cmake)

# The component `mpi` adds warpfold::warpfold_mpi.
if("mpi" IN_LIST warpfold_FIND_COMPONENTS)
  if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/warpfold-mpi-targets.cmake)
    find_dependency(MPI COMPONENTS C)
    include(${CMAKE_CURRENT_LIST_DIR}/warpfold-mpi-targets.cmake)
    set(warpfold_mpi_FOUND TRUE)
  elseif(warpfold_FIND_REQUIRED_mpi)
    set(warpfold_FOUND FALSE)
    set(warpfold_NOT_FOUND_MESSAGE "this warpfold was built without MPI")
  endif()
endif()
