// The arguments of a plain main would be in the system's code page, which cannot spell every path.
#include <stdlib.h>
#include <wchar.h>

#include "base/windows/win32.h"
#include "support.h"

int warpfold_command(int argc, char **argv); // main.c's main, under the build's name for it

int wmain(int argc, wchar_t **wide) {
  char **argv = allocate_zeros((size_t)argc + 1, sizeof *argv);
  for (int i = 0; i < argc; i++) {
    size_t size = 3 * wcslen(wide[i]) + 1;
    argv[i] = allocate_zeros(size, 1);
    wf_narrow(wide[i], argv[i], size);
  }
  exit(warpfold_command(argc, argv));
}
