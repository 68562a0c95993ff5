#include "base/machine.h"

#include <stdio.h>
#include <string.h>

#include "base/windows/win32.h"

// A process whose threads lie in several groups of 64 processors has no one mask.
int wf_usable_processors(void) {
  DWORD_PTR allowed, all;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed)
    return __builtin_popcountll(allowed);
  return (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void wf_processor_model(char *model, size_t size) {
  wchar_t name[128];
  DWORD bytes = sizeof name;
  if (RegGetValueW(HKEY_LOCAL_MACHINE, L"HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0",
                   L"ProcessorNameString", RRF_RT_REG_SZ, NULL, name, &bytes) != ERROR_SUCCESS ||
      !wf_narrow(name, model, size))
    snprintf(model, size, "CPU");
  for (size_t end = strlen(model); end > 0 && model[end - 1] == ' ';) model[--end] = '\0';
}

uint64_t wf_memory_bytes(void) {
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : 0;
}

void wf_print_platform(wf_text *text) { wf_text_print(text, "Windows x86_64"); }

// Large pages need a privilege that programs seldom have.
void wf_prefer_huge_pages(void *data, size_t bytes) {}
