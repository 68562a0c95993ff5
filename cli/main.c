#include <string.h>

#include "commands.h"
#include "support.h"

int main(int argc, char **argv) {
  if (argc < 2 || strcmp(argv[1], "check") != 0) die_of_usage("usage: warpfold check [options]");
  return check_command(argc - 1, argv + 1);
}
