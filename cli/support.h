// What every subcommand needs: messages, memory, time and the values of options.
#ifndef CLI_SUPPORT_H
#define CLI_SUPPORT_H

#include <getopt.h>
#include <warpfold.h>

#include "system.h"
#include "text.h"

#define EXIT_USAGE 2

// Print "warpfold: message" and exit, with EXIT_FAILURE and EXIT_USAGE.
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void die_of_usage(const char *format, ...) PRINTF_LIKE(1);
// Prints "warpfold: warning: message".
void warn_user(const char *format, ...) PRINTF_LIKE(1);
// Dies with the library's message.
void require_ok(wf_status status);

// These die where memory runs out.
void *allocate_zeros(size_t count, size_t size);
void *reallocate(void *memory, size_t count, size_t size);
char *copy_text(const char *text);
// Frees the text, and gives its characters for free().
char *finish_text(wf_text *text);

static inline int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t greater(int64_t a, int64_t b) { return a > b ? a : b; }

double seconds_now(void);
int processor_count(void);

// getopt_long that answers --help with `usage`, and dies of a bad option. -1 at the end.
int next_option(int argc, char **argv, const char *letters, const struct option *options,
                const char *usage);
void refuse_operands(int argc, char **argv);
int64_t parse_integer(const char *option, const char *text, int64_t least, int64_t most);
double parse_real(const char *option, const char *text);
wf_dtype parse_dtype(const char *option, const char *name);

wf_device *open_device(const char *name, wf_device_info *info);

#endif
