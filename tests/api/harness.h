// What the tests of the C API share. A failed check ends the program.
#ifndef WF_TESTS_API_HARNESS_H
#define WF_TESTS_API_HARNESS_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <warpfold.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define LIST(...) ((int64_t[]){__VA_ARGS__})
// A tensor in C order, and one of rank 0.
#define TENSOR(address, type, ...)               \
  ((wf_tensor){.data = (address),                \
               .dtype = (type),                  \
               .rank = COUNT(LIST(__VA_ARGS__)), \
               .shape = LIST(__VA_ARGS__)})
#define SCALAR(address, type) ((wf_tensor){.data = (address), .dtype = (type)})

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : fail(__FILE__, __LINE__, #__VA_ARGS__))
#define OK(...) CHECK((__VA_ARGS__) == WF_OK)
#define FAILS(status, words, ...) CHECK((__VA_ARGS__) == (status) && strstr(wf_last_error(), words))
#define REFUSED(words, ...) FAILS(WF_INVALID, words, __VA_ARGS__)
#define CLOSE(got, wanted, tolerance) \
  CHECK(fabs((double)(got) - (wanted)) <= (tolerance)*fabs((double)(wanted)))

_Noreturn void fail(const char *file, int line, const char *check);

// Opens the device that the command line names, or the CPU. Skips the test if it is not there.
extern wf_device *device;
void open_device(int argc, char **argv);
// Frees what `upload` gave, too.
void close_device(void);

// Device memory with a copy of `host`, or with bytes of 0xa5 if that is NULL.
void *upload(const void *host, size_t bytes);
void download(void *host, void *data, size_t bytes);

// The same numbers in every run.
uint64_t random_bits(void);
int64_t random_between(int64_t least, int64_t most);

// The path is within the source tree. The caller frees the bytes, which end in a NUL.
char *read_file(const char *path, size_t *size);
wf_fold *example_fold(const char *name, int inputs);

#endif
