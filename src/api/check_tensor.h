// Checks of one tensor's description. None looks at its address.
#ifndef WF_API_CHECK_TENSOR_H
#define WF_API_CHECK_TENSOR_H

#include "api/call.h"

// No tensor spans more bytes, so that sums of a few offsets cannot overflow.
#define WF_MAX_SPAN ((int64_t)1 << 60)

// "(8, 100)"
wf_phrase wf_shape_phrase(int rank, const int64_t *shape);

wf_status wf_check_shape(const char *name, int rank, const int64_t *shape);
// `dtypes` is the set of those accepted.
wf_status wf_check_tensor(const char *name, const wf_tensor *tensor, wf_dtypes dtypes);
// For a tensor that has passed that.
wf_status wf_check_broadcast(const char *name, const wf_tensor *tensor, int rank,
                             const int64_t *shape);
wf_status wf_check_per_slice(wf_option option, const wf_tensor *tensor, const wf_shape *slices);
// It must have this shape, with or without the axes that may be dropped, and not overlap itself.
wf_status wf_check_written(const char *name, const wf_tensor *output, const wf_shape *shape);
// That no two elements share their memory.
wf_status wf_check_distinct(const char *name, const wf_tensor *output);

// For a tensor from wf_payload_of.
wf_status wf_check_payload(const char *name, const wf_tensor *payload, const wf_shape *slices,
                           int state_bytes);
wf_status wf_check_device_has(const wf_device *device, const char *name, wf_dtype dtype);

#endif
