// Files that are not .npy, and what to do with each.
#ifndef CLI_FORMATS_FOREIGN_H
#define CLI_FORMATS_FOREIGN_H

#include <stdbool.h>
#include <stddef.h>

// From its first bytes, a clause such as "it is compressed with gzip; pipe it in through ...".
const char *describe_foreign_file(const unsigned char *bytes, size_t size);
bool is_text(const unsigned char *bytes, size_t size);

#endif
