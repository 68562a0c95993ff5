#ifndef WF_API_DEVICE_H
#define WF_API_DEVICE_H

#include "api/backend.h"
#include "api/plan_cache.h"

struct wf_device {
  const wf_backend *backend;
  void *self;
  char name[32];
  bool has_f64;
  bool has_addresses;              // see wf_backend
  uint64_t (*size_of)(void *data); // see wf_gpu_driver
  wf_plan_cache plans;
};

#endif
