// Shared libraries that are opened at run time.
#ifndef WF_BASE_LIBRARY_H
#define WF_BASE_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

#ifdef _WIN32
#define WF_LIBRARY_SUFFIX ".dll"
#else
#define WF_LIBRARY_SUFFIX ".so"
#endif

// `file` is a path, or a name for the system's loader to find, or NULL for the program and what it
// has linked. Gives NULL on failure, and then wf_library_error has the loader's words.
void *wf_library_open(const char *file);
// The same from a file's bytes, with no file system. Only Linux can: elsewhere it gives NULL.
void *wf_library_open_bytes(const void *bytes, size_t size);
const char *wf_library_error(void);
void wf_library_close(void *library);
// NULL if the library has no such function or variable.
void *wf_library_symbol(void *library, const char *name);

// A vendor's library has its functions listed once, as X(result, name, parameters), for a struct of
// pointers and for the names that fill it.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define WF_FUNCTION_POINTER(result, name, parameters) result(*name) parameters;
#define WF_FUNCTION_NAME(result, name, parameters) #name,

// Fills `table` from `names`, up to a NULL. Gives the first name that is missing, or NULL.
const char *wf_library_bind(void *library, const char *const *names, void *table);

// The path of the loaded library that holds `address`, or NULL. These paths have forward slashes.
const char *wf_library_holding(const void *address);
// Whether `accepts` is true of the path of any loaded library. It is not called after that.
bool wf_library_any_loaded(bool (*accepts)(const char *path, void *context), void *context);

#endif
