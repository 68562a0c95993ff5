// OpenCL's loader passes over a registered driver that does not load, and does not say so. This
// looks where it does, to tell the user.
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/process.h"
#include "base/vendor_files.h"
#include "gpu/opencl/device.h"

static bool fails_to_load(const char *name, size_t length, wf_text *trouble) {
  char file[1024];
  snprintf(file, sizeof file, "%.*s", (int)length, name);
  // One that loads is left open: the loader holds it too, and few drivers survive unloading.
  if (length == 0 || wf_library_open(file)) return false;
  wf_text_print(trouble,
                "; the driver %s is registered, but does not load (%s): install what it lacks",
                file, wf_library_error());
  return true;
}

// An .icd file holds a library's name.
static bool names_a_failure(const char *icd, void *trouble) {
  wf_text text = {0};
  bool fails = wf_file_read_path(icd, &text) &&
               fails_to_load(text.chars, strcspn(text.chars, "\r\n"), trouble);
  wf_text_free(&text);
  return fails;
}

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

void wf_opencl_find_broken_driver(wf_text *trouble) {
  for (const char *at = wf_setting("OCL_ICD_FILENAMES"); at && *at; at += *at != '\0') {
    size_t length = strcspn(at, WF_LIBRARY_PATH_SEPARATOR);
    if (fails_to_load(at, length, trouble)) return;
    at += length;
  }
  // The setting names a folder, an .icd file or a library.
  const char *vendors = wf_setting("OCL_ICD_VENDORS");
  if (!vendors) vendors = WF_OPENCL_VENDORS;
  if (!vendors) return;
  char pattern[WF_PATH_BYTES];
  snprintf(pattern, sizeof pattern, "%s%s", vendors, ends_with(vendors, ".icd") ? "" : "/*.icd");
  if (!wf_file_any_match(pattern, names_a_failure, trouble) && strstr(vendors, WF_LIBRARY_SUFFIX))
    fails_to_load(vendors, strlen(vendors), trouble);
}
