// Files that the build embeds in the command.
#ifndef CLI_EMBEDDED_H
#define CLI_EMBEDDED_H

// By its path without the first folder, such as "bench/floor_kernel.h".
const char *embedded_file(const char *name);

#endif
