#include "base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

extern char **environ;

static bool can_run(wf_program_file *file) {
  struct stat status;
  if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) || access(file->path, X_OK) != 0)
    return false;
  snprintf(file->version, sizeof file->version, "%lld %lld", (long long)status.st_size,
           (long long)status.st_mtime);
  return true;
}

bool wf_program_find(const char *name, wf_program_file *found) {
  snprintf(found->path, sizeof found->path, "%s", name);
  if (strchr(name, '/')) return can_run(found);
  const char *folders = getenv("PATH");
  for (const char *at = folders ? folders : "/usr/bin:/bin"; *at; at += *at == ':') {
    int length = (int)strcspn(at, ":");
    snprintf(found->path, sizeof found->path, "%.*s/%s", length, at, name);
    if (length > 0 && can_run(found)) return true;
    at += length;
  }
  return false;
}

// With no signal blocked, whatever this thread blocks.
static int start(const char *const *command, const posix_spawn_file_actions_t *actions,
                 pid_t *child) {
  posix_spawnattr_t attributes;
  int error = posix_spawnattr_init(&attributes);
  if (error) return error;
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  error = posix_spawn(child, command[0], actions, &attributes, (char *const *)command, environ);
  posix_spawnattr_destroy(&attributes);
  return error;
}

wf_status wf_program_run(const char *const *command, const char *log, bool *succeeded) {
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) return wf_fail(WF_OUT_OF_MEMORY, "out of memory starting %s", command[0]);
  error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT, 0600);
  if (!error) error = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  if (!error) error = start(command, &actions, &child);
  posix_spawn_file_actions_destroy(&actions);
  if (error) return wf_fail(WF_UNAVAILABLE, "cannot start %s: %s", command[0], strerror(error));
  int outcome = 0;
  while (waitpid(child, &outcome, 0) < 0 && errno == EINTR) continue;
  *succeeded = outcome == 0;
  return WF_OK;
}
