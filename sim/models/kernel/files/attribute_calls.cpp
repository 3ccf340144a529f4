// Calls that read or set a file's size and attributes: stat, access, chmod, chown, ftruncate and fallocate.
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/descriptors.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim::files {
namespace {

/// As `find`, but also knows `/proc/PID`, by which programs test whether a process exists.
Found find_to_look_at(std::string_view path, int directory = AT_FDCWD) {
  constexpr std::string_view processes = "/proc/";
  if (!path.starts_with(processes)) return find(resolve_at(directory, path));
  pid_t pid = 0;
  const char* const end = path.end() - (path.ends_with('/') && path != processes ? 1 : 0);
  const auto [stop, error] = std::from_chars(path.begin() + processes.size(), end, pid);
  if (error != std::errc() || stop != end) return find(resolve(path));
  constexpr mode_t readable_by_all = 0555;
  return process_exists(pid) ? Found{&make_inode(FileKind::HostDirectory, readable_by_all)}
                             : Found{.error = -ENOENT};
}

/// Timestamps are all 0: updating them would make any two changes of a file conflict.
int report_status(const Found& found, struct stat* result, std::string_view subject) {
  if (found.error != 0) return conclude(found.error, "{}", subject);
  assume("Every file's times are 0, and no inode number is given out twice.");
  constexpr std::uint64_t block_bytes = 512;
  Inode& inode = *found.inode;
  struct stat status {};
  status.st_dev = device_id;
  status.st_ino = inode.id;
  status.st_mode = operations_of(inode).type | static_cast<mode_t>(load(inode.permissions));
  status.st_nlink = link_count(inode) * (is_directory(inode) ? 2 : 1);
  status.st_uid = status.st_gid = owner_id;
  status.st_size = static_cast<off_t>(size_of(inode));
  status.st_blksize = page_bytes;
  status.st_blocks = static_cast<blkcnt_t>(whole_pages(status.st_size) / block_bytes);
  write_object(result, status, "stat");
  return conclude(0, "{}, size {}{}", subject, status.st_size, status.st_nlink == 0 ? ", no name" : "");
}

int model_fstat(int descriptor, struct stat* result) {
  begin("fstat", Visibility::Observes, descriptor);
  return report_status(find_open(descriptor), result, recording() ? text("{}", descriptor) : "");
}

int model_fstatat(int directory, const char* path, struct stat* result, int flags) {
  const std::string_view spelling = read_path(path, "stat");
  if (spelling.empty() && (flags & AT_EMPTY_PATH) != 0) return model_fstat(directory, result);
  begin("stat", Visibility::Observes, operand(spelling));
  return report_status(find_to_look_at(spelling, directory), result,
                       recording() ? text("\"{}\"", spelling) : "");
}

int model_stat(const char* path, struct stat* result) { return model_fstatat(AT_FDCWD, path, result, 0); }

int model_faccessat(int directory, const char* path, int wanted) {
  const std::string_view spelling = read_path(path, "access");
  begin("access", Visibility::Observes, operand(spelling), wanted);
  Result result = -EINVAL;
  if ((wanted & ~(R_OK | W_OK | X_OK)) == 0) {
    const Found found = find_to_look_at(spelling, directory);
    result = found.error == 0 && wanted != F_OK && !permits(*found.inode, wanted) ? -EACCES : found.error;
  }
  return conclude(result, "\"{}\", {}", spelling,
                  spell_flags(wanted, {{R_OK, "R_OK"}, {W_OK, "W_OK"}, {X_OK, "X_OK"}}, "F_OK"));
}

int model_access(const char* path, int wanted) { return model_faccessat(AT_FDCWD, path, wanted); }

Result set_permissions(const Found& found, mode_t mode) {
  if (found.error != 0) return found.error;
  const Value permissions = mode & ALLPERMS;
  if (is_directory(*found.inode)) note_directory_mode(mode);
  update(found.inode->permissions, Order::Relaxed,
         [&](Value old) { return write_if(old != permissions, permissions); });
  return 0;
}

int model_fchmod(int descriptor, mode_t mode) {
  begin("fchmod", Visibility::Changes, descriptor, mode);
  return conclude(set_permissions(find_open(descriptor), mode), "{}, {:#o}", descriptor, mode);
}

int model_chmod(const char* path, mode_t mode) {
  const std::string_view spelling = read_path(path, "chmod");
  begin("chmod", Visibility::Changes, operand(spelling), mode);
  return conclude(set_permissions(find(resolve(spelling)), mode), "\"{}\", {:#o}", spelling, mode);
}

/// There is only one user and group, so any real change of owner fails.
Result set_owner(const Found& found, uid_t user, gid_t group) {
  const auto stays = [](uid_t id) { return id == owner_id || id == static_cast<uid_t>(-1); };
  return found.error != 0 || (stays(user) && stays(group)) ? found.error : -EPERM;
}

int model_fchown(int descriptor, uid_t user, gid_t group) {
  begin("fchown", Visibility::Observes, descriptor, user, group);
  return conclude(set_owner(find_open(descriptor), user, group), "{}", descriptor);
}

int model_chown(const char* path, uid_t user, gid_t group) {
  const std::string_view spelling = read_path(path, "chown");
  begin("chown", Visibility::Observes, operand(spelling), user, group);
  return conclude(set_owner(find(resolve(spelling)), user, group), "\"{}\"", spelling);
}

mode_t model_umask(mode_t mask) {
  begin("umask", Visibility::Observes, mask);
  const auto old_mask =
      static_cast<mode_t>(process_files().umask.change(process_is_threaded(), [&](Value old) {
        return write_if(old != (mask & ACCESSPERMS), mask & ACCESSPERMS);
      }));
  describe("({:#o}) = {:#o}", mask, old_mask);
  return old_mask;
}

Result set_size(Inode& inode, off_t size) {
  if (const int error = size > 0 ? inject_error({EFBIG}) : 0) return -error;
  return resize(inode, size);
}

Result truncate_open(int descriptor, off_t size) {
  if (size < 0) return -EINVAL;
  OpenFile* const file = open_file_of(descriptor);
  if (file == nullptr) return -EBADF;
  return file->writable() && has_own_bytes(file->inode) ? set_size(file->inode, size) : -EINVAL;
}

int model_ftruncate(int descriptor, off_t size) {
  begin("ftruncate", Visibility::Changes, descriptor, size);
  return conclude(truncate_open(descriptor, size), "{}, {}", descriptor, size);
}

Result truncate_named(std::string_view path, off_t size) {
  if (size < 0) return -EINVAL;
  const Found found = find(resolve(path));
  if (found.error != 0) return found.error;
  if (is_directory(*found.inode)) return -EISDIR;
  if (found.inode->kind == FileKind::Host) {
    unsupported(text("writing to {}, which exists outside the simulation,", path));
  }
  if (!has_own_bytes(*found.inode)) return -EINVAL;
  return permits(*found.inode, W_OK) ? set_size(*found.inode, size) : -EACCES;
}

int model_truncate(const char* path, off_t size) {
  const std::string_view spelling = read_path(path, "truncate");
  begin("truncate", Visibility::Changes, operand(spelling), size);
  return conclude(truncate_named(spelling, size), "\"{}\", {}", spelling, size);
}

Result allocate(int descriptor, int mode, off_t offset, off_t length) {
  OpenFile* const file = open_file_of(descriptor);
  if (file == nullptr) return -EBADF;
  if (offset < 0 || length <= 0) return -EINVAL;
  if ((mode & ~FALLOC_FL_KEEP_SIZE) != 0) unsupported(text("fallocate with mode {:#x}", mode));
  if (!file->writable()) return -EBADF;
  Inode& inode = file->inode;
  if (!has_own_bytes(inode)) return operations_of(inode).type == S_IFIFO ? -ESPIPE : -ENODEV;
  off_t end = 0;
  if (__builtin_add_overflow(offset, length, &end)) return -EFBIG;
  if (sealed_below(inode, end)) return -EPERM;
  if (const int error = inject_error({ENOSPC})) return -error;
  const Reservation reservation = reserve(inode, offset, end);
  if (reservation == Reservation::NoSpace) return -ENOSPC;
  if (reservation == Reservation::AfterHole)
    unsupported("under the space fault, reserving a range after an unreserved one");
  if (mode == 0) extend(inode, end);
  return 0;
}

int model_fallocate(int descriptor, int mode, off_t offset, off_t length) {
  begin("fallocate", Visibility::Changes, descriptor, mode, offset, length);
  return conclude(allocate(descriptor, mode, offset, length), "{}, {}, {}, {}", descriptor, mode, offset,
                  length);
}

int model_posix_fallocate(int descriptor, off_t offset, off_t length) {
  begin("posix_fallocate", Visibility::Changes, descriptor, offset, length);
  const auto error = static_cast<int>(-allocate(descriptor, 0, offset, length));
  describe("({}, {}, {}) = {}", descriptor, offset, length, error == 0 ? "0" : strerrorname_np(error));
  return error;
}

/// Hosts never lose power, so there is nothing to write back.
int model_fsync(int descriptor) {
  begin("fsync", Visibility::Observes, descriptor);
  const Found found = find_open(descriptor);
  const bool stored =
      found.error == 0 && (operations_of(*found.inode).type == S_IFREG || is_directory(*found.inode));
  return conclude(found.error != 0 || stored ? found.error : -EINVAL, "{}", descriptor);
}

}  // namespace

void add_attribute_calls(Imports& imports) {
  add_system_call<model_fstat>(imports, SYS_fstat, {"fstat", "fstat64"});
  add_system_call<model_stat>(imports, SYS_stat, {"stat", "stat64"});
  add_system_call<model_stat>(imports, SYS_lstat, {"lstat", "lstat64"});
  add_system_call<model_fstatat>(imports, SYS_newfstatat, {"fstatat", "fstatat64"});
  add_system_call<model_faccessat>(imports, SYS_faccessat, {"faccessat"});
  add_system_call<model_access>(imports, SYS_access, {"access", "eaccess", "euidaccess"});
  add_system_call<model_fchmod>(imports, SYS_fchmod, {"fchmod"});
  add_system_call<model_chmod>(imports, SYS_chmod, {"chmod"});
  add_system_call<model_fchown>(imports, SYS_fchown, {"fchown"});
  add_system_call<model_chown>(imports, SYS_chown, {"chown", "lchown"});
  add_system_call<model_umask>(imports, SYS_umask, {"umask"});
  add_system_call<model_ftruncate>(imports, SYS_ftruncate, {"ftruncate", "ftruncate64"});
  add_system_call<model_truncate>(imports, SYS_truncate, {"truncate", "truncate64"});
  add_system_call<model_fallocate>(imports, SYS_fallocate, {"fallocate", "fallocate64"});
  imports.model({"posix_fallocate", "posix_fallocate64"}, model_posix_fallocate);
  add_system_call<model_fsync>(imports, SYS_fsync, {"fsync"});
  add_system_call<model_fsync>(imports, SYS_fdatasync, {"fdatasync"});
}

}  // namespace shmcheck::sim::files
