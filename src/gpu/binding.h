// Vendors' libraries are opened at run time. Each lists its functions once, as
// X(result, name, parameters), for a struct of pointers and for the names that fill it.
#ifndef WF_GPU_BINDING_H
#define WF_GPU_BINDING_H

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define WF_FUNCTION_POINTER(result, name, parameters) result(*name) parameters;
#define WF_FUNCTION_NAME(result, name, parameters) #name,

// Fills `table` from `names`, up to a NULL. Gives the first name that is missing, or NULL.
const char *wf_bind_functions(void *library, const char *const *names, void *table);

#endif
