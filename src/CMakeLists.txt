find_package(Threads REQUIRED)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)
add_compile_options(${frame_flags})

# Every object of the library but the list of GPU drivers, with the private headers. A test links
# this and a list of its own.
add_library(warpfold_internal INTERFACE)
target_include_directories(warpfold_internal INTERFACE ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(warpfold_internal INTERFACE ${system_libraries})

# Adds an object library to the library, for sources that need flags of their own.
function(warpfold_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include
                             ${PROJECT_SOURCE_DIR}/src)
  target_sources(warpfold_internal INTERFACE $<TARGET_OBJECTS:${name}>)
endfunction()

# Sets `sources` to a C file for each file of ops/, which compiles it by including `header`.
file(GLOB fold_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ops/*.h)
function(warpfold_for_each_fold sources header)
  foreach(fold_file IN LISTS fold_files)
    cmake_path(GET fold_file STEM fold)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/folds/${fold}.c)
    file(CONFIGURE OUTPUT ${source} CONTENT [[
#define WF_FOLD_NAME @fold@
#define WF_FOLD_FILE "@fold_file@"
#include "@header@"
]] @ONLY)
    list(APPEND made ${source})
  endforeach()
  set(${sources} ${made} PARENT_SCOPE)
endfunction()

warpfold_for_each_fold(descriptors ops/table/describe.h)
file(GLOB sources CONFIGURE_DEPENDS api/*.c base/*.c fold/*.c fold/user/*.c ops/*.c ops/table/*.c
     plan/*.c gpu/*.c gpu/plan/*.c)
list(FILTER sources EXCLUDE REGEX "/gpu/drivers\\.c$")
warpfold_add_objects(warpfold_objects ${sources} ${descriptors})
add_subdirectory(cpu)
file(GLOB drivers CONFIGURE_DEPENDS gpu/cuda/*.c gpu/metal/*.c gpu/opencl/*.c)
warpfold_add_objects(warpfold_drivers ${drivers})

# The source that is compiled at run time: GPU kernels, and users' folds on the CPU.
file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/include/warpfold/*.h ${PROJECT_SOURCE_DIR}/include/warpfold/detail/*.h
     fold/*.h fold/exact/*.h fold/user/begin.h fold/user/end.h ops/*.h ops/select/*.h
     gpu/kernels/*.h gpu/kernels/*/*.h gpu/*/prelude.h gpu/*_kernel.h
     cpu/folds/block.h cpu/folds/kernel.h cpu/folds/loops.h cpu/folds/tables.h
     cpu/user/begin.h cpu/user/end.h cpu/user/list.h)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
set(table ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
add_custom_command(OUTPUT ${table}
                   COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}"
                           -DOUTPUT=${table} -P ${embed}
                   DEPENDS ${embed} ${embedded_paths} COMMENT "Embedding kernel source" VERBATIM)
warpfold_add_objects(warpfold_embedded ${table})

get_target_property(objects warpfold_internal INTERFACE_SOURCES)
add_library(warpfold SHARED ${objects} gpu/drivers.c)
add_library(warpfold_static STATIC ${objects} gpu/drivers.c)
foreach(library warpfold warpfold_static)
  add_library(warpfold::${library} ALIAS ${library})
  target_include_directories(${library} PRIVATE . PUBLIC
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${system_libraries})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME warpfold
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
set_target_properties(warpfold PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR})
