add_executable(example_logits bundle/logits.c)
target_link_libraries(example_logits PRIVATE warpfold_static)

if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(backends)
  add_subdirectory(reference)
endif()
