set(WARPFOLD_MAX_ISA avx512 CACHE STRING "The last x86-64 instruction set to build")
set(ladder baseline avx2 avx512)
set_property(CACHE WARPFOLD_MAX_ISA PROPERTY STRINGS ${ladder})
list(FIND ladder ${WARPFOLD_MAX_ISA} last)
if(last LESS 0)
  message(FATAL_ERROR "WARPFOLD_MAX_ISA is ${WARPFOLD_MAX_ISA}; expected baseline, avx2 or avx512")
endif()
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" WARPFOLD_TARGETS_X86_64)
if(NOT WARPFOLD_TARGETS_X86_64)
  set(last 0)
endif()

set(baseline_flags "")
set(avx2_flags -mavx2 -mfma -mf16c)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
# Exceptions are masked while the loops run, so the compiler may compute both sides of a choice.
set(loop_flags -fno-trapping-math -fno-strict-aliasing)
set(speed_flags $<$<NOT:$<CONFIG:Debug,None>>:-O2> -ftree-vectorize)

# Code for a loop's last few elements, and padding, take much room for what they gain.
if(small_flags AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  list(APPEND speed_flags --param=vect-epilogues-nomask=0 -freorder-blocks-algorithm=simple
       -fno-align-functions -fno-align-jumps -fno-align-labels -fno-align-loops)
endif()

foreach(flags avx2_flags avx512_flags loop_flags speed_flags)
  as_gcc_options(${flags})
endforeach()
add_compile_definitions(WF_MAX_ISA=${last})

file(GLOB engine CONFIGURE_DEPENDS *.c exact/*.c lines/*.c plan/*.c run/*.c select/*.c user/*.c)
warpfold_for_each_fold(folds cpu/folds/instances.h)
file(GLOB exact_folds CONFIGURE_DEPENDS exact/vector/*.c)
file(GLOB routines CONFIGURE_DEPENDS vector/*.c)
warpfold_add_objects(warpfold_cpu ${engine})
target_compile_options(warpfold_cpu PRIVATE ${loop_flags})
if(NOT small_flags)
  target_compile_options(warpfold_cpu PRIVATE ${speed_flags})
endif()

# What seldom runs is built for size: exact sums in doubt, exact norms' generic loops, and `empty`.
if(small_flags)
  set(seldom_run ${folds} ${exact_folds})
  list(FILTER seldom_run INCLUDE REGEX "/(wide|exact_norms|fill|count)\\.c$")
  set_source_files_properties(${seldom_run} PROPERTIES COMPILE_DEFINITIONS WF_HOST_COMPACT
                              COMPILE_OPTIONS ${small_flags})
endif()

foreach(level RANGE ${last})
  list(GET ladder ${level} isa)
  warpfold_add_objects(warpfold_cpu_${isa} ${routines})
  if(NOT isa STREQUAL avx512)
    target_sources(warpfold_cpu_${isa} PRIVATE ${folds} ${exact_folds})
  endif()
  target_compile_options(warpfold_cpu_${isa} PRIVATE ${loop_flags} ${${isa}_flags})
  target_compile_definitions(warpfold_cpu_${isa} PRIVATE WF_ISA=${isa})
  # Unoptimised, forced inlining copies the code of every type and mode into each loop, and with
  # sanitizers one file then takes ten minutes to compile.
  target_compile_definitions(warpfold_cpu_${isa} PRIVATE $<$<CONFIG:Debug,None>:WF_HOST_COMPACT>)
  # Few processors lack AVX2, and their loops would take more room than all the others.
  if(small_flags AND level EQUAL 0 AND last GREATER 0)
    target_compile_definitions(warpfold_cpu_${isa} PRIVATE WF_HOST_COMPACT)
  else()
    target_compile_options(warpfold_cpu_${isa} PRIVATE ${speed_flags})
  endif()
endforeach()
