// Three merges of a user's own.
// Maps x -> part[0] * x + part[1], whose composition does not commute; further parts add up.
#define MAP_NAME map2
#define MAP_PART wf_u32
#define MAP_PARTS 2
#define WF_REDUCE_NAME(scope) wf_##scope##_compose_u32x2
#include "kernel_map.h"

#define MAP_NAME map5
#define MAP_PART wf_u32
#define MAP_PARTS 5
#define WF_REDUCE_NAME(scope) wf_##scope##_compose_u32x5
#include "kernel_map.h"

#define MAP_NAME map3
#define MAP_PART wf_u8
#define MAP_PARTS 3
#define WF_REDUCE_NAME(scope) wf_##scope##_compose_u8x3
#include "kernel_map.h"
