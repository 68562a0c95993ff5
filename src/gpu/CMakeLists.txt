file(GLOB driver_sources CONFIGURE_DEPENDS cuda/*.c metal/*.c opencl/*.c)

# Other folders add to these, by paths relative to src/, through the property WARPFOLD_EMBEDDED.
file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/include/warpfold/*.h ${PROJECT_SOURCE_DIR}/src/fold/*.h kernels/*.h
     */prelude.h rounding_kernel.h)
get_property(extra GLOBAL PROPERTY WARPFOLD_EMBEDDED)
list(TRANSFORM extra PREPEND src/)
list(APPEND embedded ${extra})
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)

set(table ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
add_custom_command(OUTPUT ${table}
                   COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}"
                           -DOUTPUT=${table} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
                   DEPENDS embed.cmake ${embedded_paths} COMMENT "Embedding kernel source" VERBATIM)
warpfold_add_objects(warpfold_drivers ${driver_sources} ${table})
