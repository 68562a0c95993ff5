#define _GNU_SOURCE
#include "base/thread.h"

#include <signal.h>
#include <time.h>

void wf_mutex_init(wf_mutex *mutex) { pthread_mutex_init(mutex, NULL); }
void wf_mutex_destroy(wf_mutex *mutex) { pthread_mutex_destroy(mutex); }
void wf_lock(wf_mutex *mutex) { pthread_mutex_lock(mutex); }
void wf_unlock(wf_mutex *mutex) { pthread_mutex_unlock(mutex); }

void wf_condition_init(wf_condition *condition) { pthread_cond_init(condition, NULL); }
void wf_condition_wait(wf_condition *condition, wf_mutex *held) {
  pthread_cond_wait(condition, held);
}
void wf_condition_wait_for(wf_condition *condition, wf_mutex *held, int micros) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  long long nanos = until.tv_nsec + micros * 1000LL;
  until.tv_sec += nanos / 1000000000;
  until.tv_nsec = nanos % 1000000000;
  pthread_cond_timedwait(condition, held, &until);
}
void wf_condition_signal(wf_condition *condition) { pthread_cond_signal(condition); }
void wf_condition_broadcast(wf_condition *condition) { pthread_cond_broadcast(condition); }

void wf_call_once(wf_once *once, void (*function)(void)) { pthread_once(once, function); }

static void *run_thread(void *argument) {
  const wf_thread *thread = argument;
#ifdef __linux__
  pthread_setname_np(pthread_self(), "warpfold");
#endif
  thread->body(thread->argument);
  return NULL;
}

bool wf_thread_start(wf_thread *thread, void (*body)(void *), void *argument, size_t stack_bytes) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_attr_setstacksize(&attributes, stack_bytes);
  // The new thread inherits this mask. Its own faults must still reach a handler.
  sigset_t blocked, previous;
  sigfillset(&blocked);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  thread->body = body;
  thread->argument = argument;
  bool started = pthread_create(&thread->handle, &attributes, run_thread, thread) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  pthread_attr_destroy(&attributes);
  return started;
}

void wf_thread_join(wf_thread *thread) { pthread_join(thread->handle, NULL); }

size_t wf_default_stack_bytes(void) {
  pthread_attr_t attributes;
  size_t bytes = 0;
  if (pthread_attr_init(&attributes) != 0) return bytes;
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

void wf_sleep(int micros) { nanosleep(&(struct timespec){.tv_nsec = micros * 1000L}, NULL); }

void wf_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  pthread_atfork(before, in_parent, in_child);
}
