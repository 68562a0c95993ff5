# Defines warpfold::warpfold (shared) and warpfold::warpfold_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/warpfold-targets.cmake)
