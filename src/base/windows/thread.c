#include "base/thread.h"

#include <process.h>

#include "base/windows/win32.h"

_Static_assert(sizeof(SRWLOCK) == sizeof(wf_mutex) &&
                   sizeof(CONDITION_VARIABLE) == sizeof(wf_condition) &&
                   sizeof(INIT_ONCE) == sizeof(wf_once),
               "each is one pointer");

static DWORD milliseconds_of(int micros) { return (DWORD)(micros + 999) / 1000; }

void wf_mutex_init(wf_mutex *mutex) { InitializeSRWLock((SRWLOCK *)mutex); }
void wf_mutex_destroy(wf_mutex *mutex) {}
void wf_lock(wf_mutex *mutex) { AcquireSRWLockExclusive((SRWLOCK *)mutex); }
void wf_unlock(wf_mutex *mutex) { ReleaseSRWLockExclusive((SRWLOCK *)mutex); }

void wf_condition_init(wf_condition *condition) {
  InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}
void wf_condition_wait(wf_condition *condition, wf_mutex *held) {
  SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)held, INFINITE, 0);
}
void wf_condition_wait_for(wf_condition *condition, wf_mutex *held, int micros) {
  SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)held,
                            milliseconds_of(micros), 0);
}
void wf_condition_signal(wf_condition *condition) {
  WakeConditionVariable((CONDITION_VARIABLE *)condition);
}
void wf_condition_broadcast(wf_condition *condition) {
  WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

static BOOL CALLBACK run_once(INIT_ONCE *once, void *function, void **unused) {
  (*(void (**)(void))function)();
  return TRUE;
}

void wf_call_once(wf_once *once, void (*function)(void)) {
  InitOnceExecuteOnce((INIT_ONCE *)once, run_once, (void *)&function, NULL);
}

static unsigned __stdcall run_thread(void *argument) {
  const wf_thread *thread = argument;
  thread->body(thread->argument);
  return 0;
}

bool wf_thread_start(wf_thread *thread, void (*body)(void *), void *argument, size_t stack_bytes) {
  thread->body = body;
  thread->argument = argument;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a handle
  thread->handle = (HANDLE)_beginthreadex(NULL, (unsigned)stack_bytes, run_thread, thread,
                                          STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  return thread->handle != NULL;
}

void wf_thread_join(wf_thread *thread) {
  WaitForSingleObject(thread->handle, INFINITE);
  CloseHandle(thread->handle);
}

// The program's own header names it.
size_t wf_default_stack_bytes(void) {
  const IMAGE_DOS_HEADER *program = (const IMAGE_DOS_HEADER *)GetModuleHandleW(NULL);
  const IMAGE_NT_HEADERS *headers = (const void *)((const char *)program + program->e_lfanew);
  return headers->OptionalHeader.SizeOfStackReserve;
}

void wf_sleep(int micros) { Sleep(milliseconds_of(micros)); }

// Windows has no fork.
void wf_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {}
