// A line on standard error that follows long work. Short work shows nothing.
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum progress_mode {
  PROGRESS_ON_TERMINAL, // after a second, and only where a person sees it
  PROGRESS_ALWAYS,      // at once, and in whole lines where standard error is no terminal
  PROGRESS_NEVER,
} progress_mode;

void progress_choose(progress_mode mode);
// `total` is 0 for work that cannot be counted; its line shows the time alone.
void progress_start(const char *task, int64_t total);
// From any thread.
void progress_add(int64_t done);
void progress_stop(void);
// Takes the line off the screen, before other text is printed.
void progress_clear(void);

#endif
