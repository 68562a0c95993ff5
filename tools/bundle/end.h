// Closes each C file of the bundle.
#ifdef WF_HAS_TARGET_PRAGMA
#pragma clang attribute pop
#endif

typedef int wf_not_empty; // C forbids a file with no declaration
