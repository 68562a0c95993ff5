if(APPLE)
  return() # the real Metal is tested there
endif()

file(GLOB base CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/base/*.c ${PROJECT_SOURCE_DIR}/src/base/posix/*.c)
list(FILTER base EXCLUDE REGEX "/(sized|source)\\.c$")
add_library(metal_stand_in SHARED commands.c compiler.c messages.c objects.c ${base})
target_include_directories(metal_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src INTERFACE .)
target_compile_definitions(metal_stand_in PRIVATE STAND_IN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}"
                           STAND_IN_FILE="$<TARGET_FILE:metal_stand_in>")
target_link_libraries(metal_stand_in PRIVATE warpfold_runner ${CMAKE_DL_LIBS})
# It keeps to its own copies of the runner and of the error message.
target_link_options(metal_stand_in PRIVATE -Wl,-Bsymbolic)
