// What the bundle keeps: as it stands, everything. Define these here, or on the command line.
//
// Only these operations, types and back ends:
//   #define WF_ONLY_OPS 1
//   #define WF_WITH_sum 1
//   #define WF_WITH_softmax 1
//   #define WF_ONLY_DTYPES 1
//   #define WF_WITH_f32 1
//   #define WF_ONLY_BACKENDS 1
//   #define WF_WITH_cpu 1
// No exact mode:
//   #define WF_WITHOUT_EXACT 1
// On x86-64, no AVX-512 (1), or no AVX2 either (0):
//   #define WF_MAX_ISA 1
