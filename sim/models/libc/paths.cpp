// Calls that ask where a file is: getcwd, realpath, statfs and statvfs.
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include <climits>

#include "shmcheck/sim/models/kernel/files/descriptors.hpp"
#include "shmcheck/sim/models/kernel/files/host_files.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::files {
namespace {

/// Copies `path` into `buffer`, or into a new heap block if that is null.
char* hand_over(std::string_view path, char* buffer, std::string_view operation) {
  if (buffer == nullptr) return libc::duplicate(path, operation);
  libc::put_string(buffer, path, operation);
  return buffer;
}

char* model_getcwd(char* buffer, std::size_t room) {
  if (room > working_directory().size() || (room == 0 && buffer == nullptr)) {
    if (buffer == nullptr && room != 0 &&
        (buffer = static_cast<char*>(libc::allocate(room, "getcwd"))) == nullptr)
      return nullptr;
    return hand_over(working_directory(), buffer, "getcwd");
  }
  errno = room == 0 ? EINVAL : ERANGE;
  return nullptr;
}

char* model_realpath(const char* path, char* buffer) {
  const std::string_view spelling = read_path(path, "realpath");
  begin("realpath", Visibility::Observes, operand(spelling));
  const Resolved resolved = resolve(spelling);
  return conclude(find(resolved).error, "\"{}\"", spelling) == 0
             ? hand_over(resolved.name->path, buffer, "realpath")
             : nullptr;
}

/// `Status` is `statfs` or `statvfs`. Every device has 64 GiB, all free.
template <class Status>
Result report_device(const Found& found, Status* result) {
  if (found.error != 0) return found.error;
  if (fault_enabled(model::Fault::Space))
    assume("statfs shows free space even on a device that then is full.");
  Status status{};
  status.f_bsize = status.f_frsize = page_bytes;
  status.f_blocks = status.f_bfree = status.f_bavail = status.f_files = status.f_ffree =
      2 * max_object_bytes / page_bytes;
  if constexpr (std::is_same_v<Status, struct statfs>) {
    const Name* const name = found.inode->first_name;
    status.f_type = name == nullptr || is_within(name->path, shm_directory) ? TMPFS_MAGIC : EXT4_SUPER_MAGIC;
    status.f_namelen = NAME_MAX;
  } else {
    status.f_favail = status.f_ffree;
    status.f_namemax = NAME_MAX;
  }
  write_object(result, status, "statfs");
  return 0;
}

template <class Status>
int model_statfs(const char* path, Status* result) {
  const std::string_view spelling = read_path(path, "statfs");
  begin("statfs", Visibility::Observes, operand(spelling));
  return conclude(report_device(find(resolve(spelling)), result), "\"{}\"", spelling);
}

template <class Status>
int model_fstatfs(int descriptor, Status* result) {
  begin("fstatfs", Visibility::Observes, descriptor);
  return conclude(report_device(find_open(descriptor), result), "{}", descriptor);
}

}  // namespace

}  // namespace shmcheck::sim::files

void shmcheck::sim::libc::add_path_imports(Imports& imports) {
  using namespace files;
  imports.model("getcwd", model_getcwd);
  imports.model("realpath", model_realpath);
  imports.model({"statfs", "statfs64"}, model_statfs<struct statfs>);
  imports.model({"fstatfs", "fstatfs64"}, model_fstatfs<struct statfs>);
  imports.model({"statvfs", "statvfs64"}, model_statfs<struct statvfs>);
  imports.model({"fstatvfs", "fstatvfs64"}, model_fstatfs<struct statvfs>);
}
