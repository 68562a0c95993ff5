# Sets `frame_flags`, which keep every call within the small stack that docs/cpu.md promises.
# The warnings are errors under WARPFOLD_WERROR, as in CI.
include(CheckCCompilerFlag)
set(frame_flags -Wvla -Walloca)

# Sanitizers put guards around every variable, and without optimisation none share a place.
if(NOT WARPFOLD_SANITIZE)
  list(APPEND frame_flags $<$<NOT:$<CONFIG:Debug,None>>:-Wframe-larger-than=16384>)
endif()

# A frame then touches each page that it takes, so it cannot jump over a stack's guard page.
# Apple's compiler only warns that it ignores this flag, since it does the same by default. So do
# all compilers for Windows.
set(CMAKE_REQUIRED_FLAGS -Werror)
check_c_compiler_flag(-fstack-clash-protection WARPFOLD_HAS_STACK_PROBES)
unset(CMAKE_REQUIRED_FLAGS)
if(WARPFOLD_HAS_STACK_PROBES AND NOT WIN32)
  list(APPEND frame_flags -fstack-clash-protection)
endif()
