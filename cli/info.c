// `warpfold info`: the version and the devices.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "support.h"

static const char usage[] = "usage: warpfold info\n"
                            "Lists this machine's devices, and why any back end has none.\n";

static void print_device(const wf_device_info *info) {
  bool is_cpu = strcmp(info->name, "cpu") == 0;
  printf("%-9s %s\n%9s %d %s%s, %.1f GB, %s\n", info->name, info->description, "",
         (int)info->processors, is_cpu ? "thread" : "multiprocessor",
         info->processors == 1 ? "" : "s", (double)info->memory_bytes * 1e-9,
         info->has_f64 ? "f64" : "no f64");
  if (info->caveat[0]) printf("%9s %s\n", "", info->caveat);
}

// Opening one is the way to hear the reason.
static void print_absence(const char *backend) {
  wf_device *device;
  if (wf_device_open(backend, &device) == WF_OK)
    wf_device_close(device);
  else
    printf("%-9s none: %s\n", backend, wf_last_error());
}

int info_command(int argc, char **argv) {
  static const char *const backends[] = {"cuda", "opencl", "metal"};
  bool found[COUNT_OF(backends)] = {false};
  next_option(argc, argv, "", (struct option[]){{0}}, usage);
  refuse_operands(argc, argv);
  printf("warpfold %s\n", wf_version());
  for (int i = 0, count = wf_device_count(); i < count; i++) {
    wf_device_info info = {.size = sizeof info};
    if (wf_device_at(i, &info) != WF_OK) {
      printf("device %d: %s\n", i, wf_last_error());
      continue;
    }
    print_device(&info);
    for (int b = 0; b < COUNT_OF(backends); b++)
      found[b] |= strncmp(info.name, backends[b], strlen(backends[b])) == 0;
  }
  for (int b = 0; b < COUNT_OF(backends); b++)
    if (!found[b]) print_absence(backends[b]);
  wf_device_info chosen;
  wf_device_close(open_device("auto", &chosen));
  printf("%-9s is %s\n", "auto", chosen.name);
  return EXIT_SUCCESS;
}
