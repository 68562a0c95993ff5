#define _GNU_SOURCE
#include "base/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { PATH_BYTES = 1024 };

// Reads up to two numbers. A word such as "max" reads as 0.
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
  char path[2 * PATH_BYTES + 32], line[64], *end;
  numbers[0] = numbers[1] = 0;
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file) return;
  if (fgets(line, sizeof line, file)) {
    numbers[0] = strtoll(line, &end, 10);
    numbers[1] = strtoll(end, NULL, 10);
  }
  fclose(file);
}

static int quota_in(const char *folder) {
  long long limit[2], period[2];
  read_numbers(folder, "cpu.max", limit);
  if (limit[0] <= 0) { // version 1
    read_numbers(folder, "cpu.cfs_quota_us", limit);
    read_numbers(folder, "cpu.cfs_period_us", period);
    limit[1] = period[0];
  }
  if (limit[0] <= 0 || limit[1] <= 0) return 0;
  long long processors = (limit[0] - 1) / limit[1] + 1;
  return processors < INT_MAX ? (int)processors : 0;
}

static int tighter(int a, int b) { return a == 0 || (b != 0 && b < a) ? b : a; }

int wf_cpu_quota(const char *membership, const char *mount) {
  FILE *file = fopen(membership, "re");
  if (!file) return 0;
  int quota = 0;
  char line[PATH_BYTES], folder[2 * PATH_BYTES];
  while (fgets(line, sizeof line, file)) { // id:controllers:path
    char *controllers = strchr(line, ':');
    char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group) continue;
    *group++ = '\0';
    group[strcspn(group, "\n")] = '\0';
    if (*controllers && !strstr(controllers, "cpu")) continue;
    // Every ancestor's limit applies too.
    for (char *last = group + strlen(group); last; last = strrchr(group, '/')) {
      *last = '\0';
      snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group);
      quota = tighter(quota, quota_in(folder));
    }
  }
  fclose(file);
  return quota;
}

int wf_usable_processors(void) {
  long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
  cpu_set_t allowed[8]; // 8192 processors
  if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
    count = CPU_COUNT_S(sizeof allowed, allowed);
  count = tighter((int)count, wf_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
#endif
  return count < 1 ? 1 : (int)count;
}

void wf_processor_model(char *model, size_t size) {
  snprintf(model, size, "CPU");
  FILE *file = fopen("/proc/cpuinfo", "re");
  if (!file) return;
  char line[256];
  for (int i = 0; i < 16 && fgets(line, sizeof line, file); i++) {
    const char *value = strstr(line, ": ");
    if (value && strncmp(line, "model name", strlen("model name")) == 0)
      snprintf(model, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
  }
  fclose(file);
}

uint64_t wf_memory_bytes(void) {
  return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

void wf_print_platform(wf_text *text) {
  struct utsname system = {0};
  uname(&system);
  wf_text_print(text, "%s %s", system.sysname, system.machine);
}

void wf_prefer_huge_pages(void *data, size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(data, bytes, MADV_HUGEPAGE); // only a hint, so a refusal is no error
#endif
}
