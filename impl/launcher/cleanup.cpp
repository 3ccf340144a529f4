// Finds a job's processes in /proc and its segments in their directories.
#include "shmcheck/impl/launcher/cleanup.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>

#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/impl/base/retry.hpp"
#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/impl/bootstrap/segment_names.hpp"
#include "shmcheck/impl/queue/persistent.hpp"

namespace shmcheck::launcher {
namespace {

/// Calls `visit(directory_fd, name)` for each entry.
void for_each_entry(const char* path, auto visit) {
  DIR* directory = opendir(path);
  if (directory == nullptr) return;
  while (const dirent* entry = readdir(directory)) visit(dirfd(directory), entry->d_name);
  closedir(directory);
}

std::optional<pid_t> parent_of(pid_t pid) {
  const UniqueFd file(open(FixedString<31>::of("/proc/", pid, "/stat").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 256> buffer{};
  const ssize_t size = file ? read(file.get(), buffer.data(), buffer.size()) : 0;
  if (size <= 0) return std::nullopt;
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  std::string_view rest(buffer.data(), size);
  rest.remove_prefix(rest.rfind(')') + 1);
  take_field(rest, ' ');
  take_field(rest, ' ');
  return parse_number<pid_t>(take_field(rest, ' '));
}

/// Returns how many were killed. A child keeps its pid until we reap it, so no stranger can be hit.
int kill_children() {
  int killed = 0;
  for_each_entry("/proc", [&killed](int /*directory*/, const char* name) {
    const std::optional<pid_t> pid = parse_number<pid_t>(name);
    if (pid && parent_of(*pid) == getpid() && kill(*pid, SIGKILL) == 0) ++killed;
  });
  return killed;
}

void remove_if_ours(int directory, const char* name) {
  struct stat status {};
  if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_uid == geteuid()) {
    unlinkat(directory, name, 0);
  }
}

}  // namespace

void end_descendants() {
  // The children of each generation that dies become ours.
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    const int killed = kill_children();
    if (killed == 0) return;
    for (int reaped = 0; reaped < killed; ++reaped) retry_interrupted([] { return wait(nullptr); });
  }
}

void remove_segments(std::string_view job_name) {
  for_each_entry("/dev/shm", [job_name](int directory, const char* name) {
    if (std::string_view(name).starts_with(persistent_queue_prefix)) return;
    if (std::string_view(name).find(job_name) != std::string_view::npos) remove_if_ours(directory, name);
  });
  const auto prefix = job_segment_prefix(job_name);
  for_each_entry(segment_file_directory(), [&prefix](int directory, const char* name) {
    if (std::string_view(name).starts_with(prefix.view())) remove_if_ours(directory, name);
  });
}

}  // namespace shmcheck::launcher
