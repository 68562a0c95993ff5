// What this build keeps: by default, everything. Each macro also works in #if.
//
// A build that defines WF_ONLY_OPS, WF_ONLY_DTYPES or WF_ONLY_BACKENDS keeps of that kind only the
// names for which it defines WF_WITH_<name> as 1. `scan`, `group` and `weights` count as
// operations. WF_WITHOUT_EXACT leaves out the kernels of exact mode.
#ifndef WF_BASE_KEPT_H
#define WF_BASE_KEPT_H

// 1 if the macro is defined as 1, and else 0: only a 1 makes a comma that moves the arguments on.
#define WF_IS_SET(macro) WF_IS_ONE(macro)
#define WF_IS_ONE(value) WF_SECOND_OF(WF_COMMA_IF_##value 1, 0, 0)
#define WF_COMMA_IF_1 0,
#define WF_SECOND_OF(...) WF_SECOND_ARGUMENT(__VA_ARGS__)
#define WF_SECOND_ARGUMENT(first, second, ...) second

#define WF_KEEPS_BACKEND(name) (!WF_IS_SET(WF_ONLY_BACKENDS) | WF_IS_SET(WF_WITH_##name))
#define WF_KEEPS_GPU (WF_KEEPS_BACKEND(cuda) | WF_KEEPS_BACKEND(metal) | WF_KEEPS_BACKEND(opencl))

// The self-test of these devices needs them.
#if WF_KEEPS_BACKEND(metal) || WF_KEEPS_BACKEND(opencl)
#define WF_WITH_softmax 1
#define WF_WITH_argmax 1
#define WF_WITH_f32 1
#endif

#ifndef WF_KEEPS // a test has its own
#define WF_KEEPS(op) (!WF_IS_SET(WF_ONLY_OPS) | WF_IS_SET(WF_WITH_##op))
#endif
#define WF_WITH_grouping WF_WITH_group
#define WF_WITH_fold_map WF_WITH_fold
#define WF_KEEPS_EXACT (!WF_IS_SET(WF_WITHOUT_EXACT))
#define WF_KEEPS_ALL                                                       \
  (WF_KEEPS_EXACT & !WF_IS_SET(WF_ONLY_OPS) & !WF_IS_SET(WF_ONLY_DTYPES) & \
   !WF_IS_SET(WF_ONLY_BACKENDS))
// GPU kernels and users' folds are compiled at run time.
#define WF_KEEPS_SOURCE (WF_KEEPS_GPU | WF_KEEPS(fold))

#endif
