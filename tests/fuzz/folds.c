// Fuzzes the reader of a fold's text.
#include "null_device.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = memcpy(calloc(size + 1, 1), data, size);
  wf_fold_source source = {
      .text = text, .constants = &(wf_constant){"BINS", "75"}, .constant_count = 1};
  wf_fold *fold = NULL;
  wf_status status = wf_fold_create(&source, &fold);
  free(text);
  if (status != WF_OK) return 0;
  wf_tensor input = {.dtype = WF_C128, .rank = 1, .shape = (int64_t[]){1000}};
  wf_result_info info = {0};
  status =
      wf_query(null_device(), WF_FOLD, &input, 1, WF_NO_DTYPE, &(wf_options){.fold = fold}, &info);
  REQUIRE(status != WF_OK ||
          (info.state_bytes > 0 && wf_fold_result_name(fold, info.output_count - 1)));
  wf_fold_destroy(fold);
  return 0;
}
