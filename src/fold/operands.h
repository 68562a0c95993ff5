// What one read of the input works on, and the limits on the folds that share it.
#ifndef WF_FOLD_OPERANDS_H
#define WF_FOLD_OPERANDS_H

#define WF_MAX_OUTPUTS 8 // and so also the folds
#define WF_MAX_SLICE_ARGUMENTS 6
#define WF_PARAM_BYTES 256      // of all their parameters
#define WF_MAX_STATE_BYTES 2048 // of all their states

// Everything that has a stride along the axes.
typedef enum wf_operand {
  // One for each element.
  WF_OPERAND_X,    // the input; unused by WF_JOB_COMBINE
  WF_OPERAND_Y,    // the bias, a gradient or a fold's second input
  WF_OPERAND_Z,    // a fold's third input
  WF_OPERAND_W,    // a fourth input
  WF_OPERAND_MASK, // bool
  // One for each slice. Argument i of WF_SLICE_ARGUMENTS (fold/begin.h) is WF_OPERAND_SLICE + i.
  WF_OPERAND_SLICE,
  WF_OPERAND_SCALES = WF_OPERAND_SLICE,
  WF_OPERAND_SAVED_RSTD = WF_OPERAND_SLICE,
  WF_OPERAND_QS = WF_OPERAND_SLICE, // strided along `picks` alone
  WF_OPERAND_RESULT_GRADIENT,
  WF_OPERAND_LABELS,
  WF_OPERAND_SINKS,
  WF_OPERAND_BIAS_SCALES,
  // A map may also write these: statistic i is result i of its fold's `finish`.
  WF_OPERAND_STATISTICS = WF_OPERAND_SLICE + WF_MAX_SLICE_ARGUMENTS,
  WF_OPERAND_RSTD = WF_OPERAND_STATISTICS,
  WF_OPERAND_MEAN,
  WF_OPERAND_STATES, // to read; strides count states
  WF_OPERAND_OTHER_STATES,
  WF_OPERAND_INDEX, // no memory: the position that folds see
  WF_OPERAND_OUTPUT,
  WF_OPERAND_OFFSETS = WF_OPERAND_OUTPUT + WF_MAX_OUTPUTS, // strided along `segments` alone
  WF_OPERAND_KEYS,  // the segment of each position on the reduced axis
  WF_OPERAND_ORDER, // the positions on the reduced axis, in the order in which OFFSETS cuts them
  WF_OPERAND_SUMS,  // wf_problem.sums
  WF_OPERANDS
} wf_operand;

#define WF_OPERAND_BIT(operand) (1u << (operand))

#endif
