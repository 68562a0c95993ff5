#include "progress.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "support.h"

static struct {
  progress_mode mode;
  const char *task;
  int64_t total;
  _Atomic int64_t done;
  double started;
  bool running;
  atomic_bool on_screen;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t stopped;
} meter = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

static void draw(void) {
  char line[200] = "";
  append(line, sizeof line, "%s: ", meter.task);
  if (meter.total > 0)
    append(line, sizeof line, "%d%%, ", (int)(100.0 * (double)meter.done / (double)meter.total));
  append(line, sizeof line, "%.0f s", seconds_now() - meter.started);
  meter.on_screen = isatty(STDERR_FILENO);
  fprintf(stderr, meter.on_screen ? "\r%s\033[K" : "%s\n", line);
}

static void *draw_every_second(void *unused) {
  pthread_mutex_lock(&meter.lock);
  while (meter.running) {
    struct timespec next;
    clock_gettime(CLOCK_REALTIME, &next);
    next.tv_sec++;
    if (pthread_cond_timedwait(&meter.stopped, &meter.lock, &next) != 0) draw();
  }
  pthread_mutex_unlock(&meter.lock);
  return unused;
}

void progress_choose(progress_mode mode) { meter.mode = mode; }

void progress_start(const char *task, int64_t total) {
  if (meter.mode == PROGRESS_NEVER) return;
  if (meter.mode == PROGRESS_ON_TERMINAL && !isatty(STDERR_FILENO)) return;
  meter.task = task;
  meter.total = total;
  meter.done = 0;
  meter.started = seconds_now();
  if (meter.mode == PROGRESS_ALWAYS) draw();
  meter.running = true;
  if (pthread_create(&meter.thread, NULL, draw_every_second, NULL) != 0) meter.running = false;
}

void progress_add(int64_t done) { meter.done += done; }

void progress_stop(void) {
  if (!meter.running) return;
  pthread_mutex_lock(&meter.lock);
  meter.running = false;
  pthread_cond_signal(&meter.stopped);
  pthread_mutex_unlock(&meter.lock);
  pthread_join(meter.thread, NULL);
  if (meter.mode == PROGRESS_ALWAYS) draw();
  progress_clear();
}

void progress_clear(void) {
  if (atomic_exchange(&meter.on_screen, false)) fputs("\r\033[K", stderr);
}
