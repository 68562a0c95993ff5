find_package(Threads REQUIRED)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)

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

file(GLOB sources CONFIGURE_DEPENDS api/*.c base/*.c plan/*.c gpu/*.c)
list(FILTER sources EXCLUDE REGEX "/gpu/drivers\\.c$")
warpfold_add_objects(warpfold_objects ${sources})
add_subdirectory(cpu)
add_subdirectory(gpu) # embeds files that the CPU has listed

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
