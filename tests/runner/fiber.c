#include "fiber.h"

#include <string.h>
#include <sys/mman.h>

enum { STACK_BYTES = 1 << 20, GUARD_BYTES = 1 << 16 };

#ifdef __APPLE__
#define SWITCH_LABEL ".globl _wf_fiber_switch\n_wf_fiber_switch:\n"
#else
#define SWITCH_LABEL ".globl wf_fiber_switch\n.hidden wf_fiber_switch\nwf_fiber_switch:\n"
#endif

// A stack at rest holds the registers that a callee must keep, and where to continue.
#if defined(__x86_64__)
enum { FRAME_WORDS = 8, RESUME_WORD = 6 };
__asm__(".text\n" SWITCH_LABEL
        "push %rbp\n push %rbx\n push %r12\n push %r13\n push %r14\n push %r15\n"
        "mov %rsp, (%rdi)\n mov %rsi, %rsp\n"
        "pop %r15\n pop %r14\n pop %r13\n pop %r12\n pop %rbx\n pop %rbp\n ret\n");
#elif defined(__aarch64__)
enum { FRAME_WORDS = 20, RESUME_WORD = 11 };
__asm__(".text\n.p2align 2\n" SWITCH_LABEL
        "stp x19, x20, [sp, #-160]!\n stp x21, x22, [sp, #16]\n stp x23, x24, [sp, #32]\n"
        "stp x25, x26, [sp, #48]\n stp x27, x28, [sp, #64]\n stp x29, x30, [sp, #80]\n"
        "stp d8, d9, [sp, #96]\n stp d10, d11, [sp, #112]\n stp d12, d13, [sp, #128]\n"
        "stp d14, d15, [sp, #144]\n mov x2, sp\n str x2, [x0]\n mov sp, x1\n"
        "ldp x21, x22, [sp, #16]\n ldp x23, x24, [sp, #32]\n ldp x25, x26, [sp, #48]\n"
        "ldp x27, x28, [sp, #64]\n ldp x29, x30, [sp, #80]\n ldp d8, d9, [sp, #96]\n"
        "ldp d10, d11, [sp, #112]\n ldp d12, d13, [sp, #128]\n ldp d14, d15, [sp, #144]\n"
        "ldp x19, x20, [sp], #160\n ret\n");
#else
#error "The host runner switches stacks on x86-64 and AArch64 only"
#endif

#if defined(__has_feature)
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
#endif

static char *stacks[WF_MAX_FIBERS];

void *wf_fiber_start(uint32_t index, void (*entry)(void)) {
  if (!stacks[index]) {
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE) != 0) return NULL;
    stacks[index] = stack;
  }
  // Staggered, or the tops of all stacks would compete for the same cache sets.
  void **frame = (void **)(stacks[index] + STACK_BYTES - (size_t)index % 61 * 576) - FRAME_WORDS;
  memset(frame, 0, FRAME_WORDS * sizeof *frame);
  memcpy(&frame[RESUME_WORD], &entry, sizeof entry);
  return frame;
}

void wf_fiber_abandon(uint32_t index, void *position) {
  ASAN_UNPOISON_MEMORY_REGION(position, (size_t)(stacks[index] + STACK_BYTES - (char *)position));
}
