// A string that grows. Start from all zeros; test `failed` once, when done.
#ifndef WF_BASE_TEXT_H
#define WF_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

// For MinGW, "printf" means that of Windows 95, which knows no %zu.
#if defined(__MINGW32__) && !defined(__clang__)
#define WF_PRINTF_LIKE(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#else
#define WF_PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#endif

typedef struct wf_text {
  char *chars; // NUL-terminated once anything is added
  size_t length, capacity;
  bool failed; // memory ran out
} wf_text;

void wf_text_append(wf_text *text, const char *chars, size_t length);
// Gives the number of characters, as printf does.
WF_PRINTF_LIKE(2, 3) int wf_text_print(wf_text *text, const char *format, ...);
void wf_text_free(wf_text *text);
// A copy that a user can release with free(), whichever allocator is set; NULL if memory runs out.
char *wf_text_export(const wf_text *text);

// Whether the texts are equal but for the case of ASCII letters, in any locale. The second compares
// `name` with the first `length` characters of `text`.
bool wf_same_name(const char *text, const char *name);
bool wf_same_name_n(const char *text, size_t length, const char *name);

#endif
