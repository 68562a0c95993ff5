// A GPU that plans everything for real and runs nothing, so that any address will do.
#ifndef WF_TESTS_FUZZ_NULL_DEVICE_H
#define WF_TESTS_FUZZ_NULL_DEVICE_H

#include <stdlib.h>
#include <string.h>

#include <warpfold.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

wf_device *null_device(void);

#endif
