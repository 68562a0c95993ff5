if(WIN32)
  set(system_libraries advapi32)
else()
  find_package(Threads REQUIRED)
  set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)
endif()
add_compile_options(${frame_flags})
# A build that leaves things out is meant to be small. Only its inner loops are built for speed, and
# the linker drops what the kept operations never reach.
if(NOT keeps_all AND NOT MSVC)
  set(small_flags $<$<NOT:$<CONFIG:Debug>>:-Os>)
  add_compile_options(${small_flags} -ffunction-sections -fdata-sections)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux) # a debugger still has its own tables under -g
    add_compile_options(-fno-asynchronous-unwind-tables -fno-unwind-tables)
  endif()
endif()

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
function(warpfold_for_each_fold sources header)
  file(GLOB fold_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
       ${PROJECT_SOURCE_DIR}/src/ops/*.h)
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
file(GLOB sources CONFIGURE_DEPENDS api/*.c base/*.c base/${WARPFOLD_SYSTEM}/*.c fold/*.c fold/user/*.c ops/*.c
     ops/table/*.c plan/*.c)
warpfold_add_objects(warpfold_objects ${sources} ${descriptors})
if(small_flags)
  target_compile_definitions(warpfold_objects PRIVATE WF_HOST_COMPACT)
endif()
if(kept_cpu)
  add_subdirectory(cpu)
endif()
if(kept_gpu)
  file(GLOB sources CONFIGURE_DEPENDS gpu/*.c gpu/plan/*.c)
  list(FILTER sources EXCLUDE REGEX "/gpu/drivers\\.c$")
  foreach(driver cuda metal opencl)
    if(kept_${driver})
      file(GLOB files CONFIGURE_DEPENDS gpu/${driver}/*.c)
      list(APPEND sources ${files})
    endif()
  endforeach()
  warpfold_add_objects(warpfold_gpu ${sources})
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS embedded.txt)
file(STRINGS embedded.txt patterns REGEX "^[^#]")
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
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
if(APPLE)
  target_link_options(warpfold PRIVATE LINKER:-dead_strip)
elseif(NOT WIN32)
  target_link_options(warpfold PRIVATE LINKER:--gc-sections)
  # A build that leaves out too much fails here, and not when it is loaded.
  if(NOT WARPFOLD_SANITIZE)
    target_link_options(warpfold PRIVATE LINKER:--no-undefined)
  endif()
endif()

if(WIN32)
  # The header's functions, and the names that programs of release 1.0 call.
  set(header ${PROJECT_SOURCE_DIR}/include/warpfold.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "\nWF_API [a-z_0-9 *]+\\(|wf_[a-z_]+_v2" exports "${text}")
  list(TRANSFORM exports REPLACE ".*(wf_[a-z_0-9]+)\\(" "\\1")
  list(JOIN exports "\n" exports)
  file(CONFIGURE OUTPUT warpfold.def CONTENT "EXPORTS\n${exports}\n")
  target_sources(warpfold PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/warpfold.def)
  set_target_properties(warpfold PROPERTIES PREFIX "" RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  if(MSVC) # or it would have the name of the DLL's import library
    set_target_properties(warpfold_static PROPERTIES OUTPUT_NAME warpfold_static)
  endif()
endif()
