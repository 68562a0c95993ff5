#include "ops/table/descriptor.h"

#define DECLARE_DESCRIPTOR(NAME, name) extern const wf_descriptor wf_descriptor_##name;
#define LIST_DESCRIPTOR(NAME, name) [WF_##NAME] = &wf_descriptor_##name,
WF_OPERATIONS(DECLARE_DESCRIPTOR)
const wf_descriptor *const wf_ops[WF_LAST_OP + 1] = {WF_OPERATIONS(LIST_DESCRIPTOR)};

#define LIST_NAME(NAME, name) [WF_##NAME] = #name,
static const char *const op_names[] = {WF_OPERATIONS(LIST_NAME)};

const char *wf_op_name(wf_op op) { return wf_is_op(op) ? op_names[op] : NULL; }

#define DECLARE_INSTANCES(NAME, file) extern const wf_fold_instance wf_instances_##file[];
WF_BUILT_IN_FOLDS(DECLARE_INSTANCES)

#define BUILT_IN(NAME, file) [WF_FOLD_##NAME] = {#file, "ops/" #file ".h", wf_instances_##file},
#define EXACT(NAME, file) [WF_FOLD_##NAME] = {"exact_" #file, "fold/exact/" #file ".h", NULL},
#define SELECTION(NAME, name) [WF_FOLD_##NAME] = {#name, NULL, NULL},
static const struct {
  const char *name, *path;
  const wf_fold_instance *instances;
} folds[] = {[WF_FOLD_USER] = {"user", NULL, NULL},
             WF_BUILT_IN_FOLDS(BUILT_IN) WF_EXACT_FOLDS(EXACT) WF_SELECTIONS(SELECTION)};

const wf_fold_instance *wf_instances_of(wf_fold_kind kind) { return folds[kind].instances; }
const char *wf_fold_name(wf_fold_kind kind) { return folds[kind].name; }
const char *wf_fold_path(wf_fold_kind kind) { return folds[kind].path; }

const wf_tensor_use *wf_op_tensor(wf_op op, wf_option option) {
  static const wf_tensor_use where = {
      .option = WF_OPT_WHERE, .operand = WF_OPERAND_MASK, .dtypes = WF_DTYPE_BIT(WF_BOOL)};
  static const wf_tensor_use cuts[] = {
      {.option = WF_OPT_OFFSETS, .operand = WF_OPERAND_OFFSETS, .dtypes = WF_OFFSET_DTYPES},
      {.option = WF_OPT_GROUPING, .operand = WF_OPERAND_OFFSETS, .dtypes = WF_OFFSET_DTYPES},
      {.option = WF_OPT_KEYS, .operand = WF_OPERAND_KEYS, .dtypes = WF_INTEGERS}};
  if (option == WF_OPT_WHERE) return wf_op_sorts(op) ? NULL : &where;
  for (size_t i = 0; i < sizeof cuts / sizeof *cuts; i++)
    if (cuts[i].option == option) return wf_op_folds(op) ? &cuts[i] : NULL;
  const wf_tensor_use *uses = wf_ops[op]->tensors;
  for (int i = 0; i < WF_MAX_TENSOR_USES && uses[i].dtypes; i++)
    if (uses[i].option == option) return &uses[i];
  return NULL;
}

wf_option_set wf_op_options(wf_op op) {
  wf_option_set options = wf_ops[op]->options;
  if (!wf_op_sorts(op)) options |= WF_OPT(SKIP_NAN);
  if (wf_op_folds(op)) options |= WF_OPT(GROUPS);
  if (wf_op_reduces(op))
    options |= WF_OPT(EMPTY) | WF_OPT(SCAN) | WF_OPT(EXCLUSIVE) | WF_OPT(REVERSE) | WF_OPT(STATE) |
               WF_OPT(SHARD);
  for (wf_option option = 0; option < WF_OPT_COUNT; option++)
    if (wf_op_tensor(op, option)) options |= WF_OPT_BIT(option);
  return options;
}
