// Threads, locks and what a fork does to them.
#ifndef WF_BASE_THREAD_H
#define WF_BASE_THREAD_H

#include <stdbool.h>
#include <stddef.h>

#ifdef _WIN32
// Each is the one pointer that its type in windows.h holds.
typedef void *wf_mutex, *wf_condition, *wf_once, *wf_thread_handle;
#define WF_MUTEX_INIT NULL
#define WF_CONDITION_INIT NULL
#define WF_ONCE_INIT NULL
#else
#include <pthread.h>
typedef pthread_mutex_t wf_mutex;
typedef pthread_cond_t wf_condition;
typedef pthread_once_t wf_once;
typedef pthread_t wf_thread_handle;
#define WF_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define WF_CONDITION_INIT PTHREAD_COND_INITIALIZER
#define WF_ONCE_INIT PTHREAD_ONCE_INIT
#endif

void wf_mutex_init(wf_mutex *mutex);
void wf_mutex_destroy(wf_mutex *mutex);
void wf_lock(wf_mutex *mutex);
void wf_unlock(wf_mutex *mutex);

void wf_condition_init(wf_condition *condition);
void wf_condition_wait(wf_condition *condition, wf_mutex *held);
void wf_condition_wait_for(wf_condition *condition, wf_mutex *held, int micros); // at most
void wf_condition_signal(wf_condition *condition);
void wf_condition_broadcast(wf_condition *condition);

void wf_call_once(wf_once *once, void (*function)(void));

// Starts a thread named "warpfold", which leaves the program's signals to the program's threads.
// `thread` must stay where it is until it is joined.
typedef struct wf_thread {
  wf_thread_handle handle;
  void (*body)(void *argument);
  void *argument;
} wf_thread;
bool wf_thread_start(wf_thread *thread, void (*body)(void *), void *argument, size_t stack_bytes);
void wf_thread_join(wf_thread *thread);
void wf_sleep(int micros); // fewer than a million; a signal may end it early

// Of a thread that is started with no size named, as a driver's are.
size_t wf_default_stack_bytes(void);

// Has these called around every later fork.
void wf_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
