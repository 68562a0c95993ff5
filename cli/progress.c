#include "progress.h"

#include <stdatomic.h>
#include <stdio.h>

#include "base/thread.h"
#include "support.h"

static struct {
  progress_mode mode;
  const char *task;
  int64_t total;
  _Atomic int64_t done;
  double started;
  bool running;
  atomic_bool on_screen;
  wf_thread thread;
  wf_mutex lock;
  wf_condition stopped;
} meter = {.lock = WF_MUTEX_INIT, .stopped = WF_CONDITION_INIT};

static void draw(void) {
  char line[200] = "";
  append(line, sizeof line, "%s: ", meter.task);
  if (meter.total > 0)
    append(line, sizeof line, "%d%%, ", (int)(100.0 * (double)meter.done / (double)meter.total));
  append(line, sizeof line, "%.0f s", seconds_now() - meter.started);
  meter.on_screen = is_terminal(stderr);
  fprintf(stderr, meter.on_screen ? "\r%s\033[K" : "%s\n", line);
}

static void draw_every_second(void *unused) {
  wf_lock(&meter.lock);
  while (meter.running) {
    wf_condition_wait_for(&meter.stopped, &meter.lock, 1000000);
    if (meter.running) draw();
  }
  wf_unlock(&meter.lock);
}

void progress_choose(progress_mode mode) { meter.mode = mode; }

void progress_start(const char *task, int64_t total) {
  if (meter.mode == PROGRESS_NEVER) return;
  if (meter.mode == PROGRESS_ON_TERMINAL && !is_terminal(stderr)) return;
  meter.task = task;
  meter.total = total;
  meter.done = 0;
  meter.started = seconds_now();
  if (meter.mode == PROGRESS_ALWAYS) draw();
  meter.running = true;
  if (!wf_thread_start(&meter.thread, draw_every_second, NULL, 1 << 18)) meter.running = false;
}

void progress_add(int64_t done) { meter.done += done; }

void progress_stop(void) {
  if (!meter.running) return;
  wf_lock(&meter.lock);
  meter.running = false;
  wf_condition_signal(&meter.stopped);
  wf_unlock(&meter.lock);
  wf_thread_join(&meter.thread);
  if (meter.mode == PROGRESS_ALWAYS) draw();
  progress_clear();
}

void progress_clear(void) {
  if (atomic_exchange(&meter.on_screen, false)) fputs("\r\033[K", stderr);
}
