// Calls that change names: unlink, link, rename, mkdir and rmdir.
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cstdio>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/descriptors.hpp"
#include "shmcheck/sim/models/kernel/files/host_files.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"

namespace shmcheck::sim {
namespace files {
namespace {

Result unlink_name(const Resolved& resolved) {
  if (resolved.error != 0) return resolved.error;
  if (resolved.must_be_directory) {
    const Found found = find(resolved);
    return found.error != 0 ? found.error : -EISDIR;
  }
  if (const Found parent = writable_parent(*resolved.name); parent.error != 0) {
    return parent.error == -EACCES && look_up(*resolved.name) == nullptr ? -ENOENT : parent.error;
  }
  const Inode* const inode = unbind(*resolved.name, [](const Inode& file) { return !is_directory(file); });
  if (inode == nullptr) return -ENOENT;
  return is_directory(*inode) ? -EISDIR : 0;
}

Result unlink_shm(std::string_view name) {
  const Resolved resolved = resolve_shm(name);
  return resolved.error == -EINVAL ? -ENOENT : unlink_name(resolved);
}

Result remove_empty(const Resolved& resolved) {
  const Found found = find(resolved);
  if (found.error != 0) return found.error;
  if (const Found parent = writable_parent(*resolved.name); parent.error != 0) return parent.error;
  if (!is_directory(*found.inode)) return -ENOTDIR;
  if (found.inode->kind == FileKind::HostDirectory) {
    unsupported(text("removing {}, which exists outside the simulation,", resolved.name->path));
  }
  return remove_directory(*resolved.name, *found.inode) ? 0 : -ENOTEMPTY;
}

Result make_directory(const Resolved& resolved, mode_t mode) {
  if (resolved.error != 0) return resolved.error;
  Name& name = *resolved.name;
  if (name.file.initial != 0 && look_up(name) != nullptr) return -EEXIST;
  if (const int error = inject_error({ENOSPC})) return -error;
  const Found parent = writable_parent(name);
  if (parent.error != 0) return look_up(name) != nullptr ? -EEXIST : parent.error;
  const auto mask = static_cast<mode_t>(process_files().umask.get(process_is_threaded()));
  Inode& directory = make_inode(FileKind::Directory, mode & (ACCESSPERMS | S_ISVTX) & ~mask);
  directory.first_name = &name;
  directory.by_rank = cells_by_rank();
  return bind(name, directory, parent.inode, Order::Relaxed) == nullptr ? 0 : -EEXIST;
}

/// Whether the parent is missing, not just unwritable: Linux reports EACCES only after the other errors.
bool is_missing(const Found& parent) { return parent.error != 0 && parent.error != -EACCES; }

bool crosses_devices(const Name& from, const Name& to) {
  return is_within(from.path, shm_directory) != is_within(to.path, shm_directory);
}

Result link_names(const Resolved& from, const Resolved& to) {
  const Found source = find(from);
  if (source.error != 0) return source.error;
  if (to.error != 0) return to.error;
  if (const int error = inject_error({ENOSPC})) return -error;
  if (look_up(*to.name) != nullptr) return -EEXIST;
  const Found parent = writable_parent(*to.name);
  if (is_missing(parent)) return parent.error;
  if (to.must_be_directory) return -ENOENT;
  if (crosses_devices(*from.name, *to.name)) return -EXDEV;
  if (parent.error != 0) return parent.error;
  if (is_directory(*source.inode)) return -EPERM;
  copy_name(*from.name, *to.name, *source.inode, *parent.inode);
  return 0;
}

Result rename_names(const Resolved& from, const Resolved& to, bool may_replace) {
  if (from.error != 0 || to.error != 0) return from.error != 0 ? from.error : to.error;
  const Found old_parent = writable_parent(*from.name);
  if (is_missing(old_parent)) return old_parent.error;
  const Found parent = writable_parent(*to.name);
  if (is_missing(parent)) return parent.error;
  if (crosses_devices(*from.name, *to.name)) return -EXDEV;
  const Found source = find(from);
  if (source.error != 0) return source.error;
  if (is_directory(*source.inode)) unsupported("renaming a directory");
  if (to.must_be_directory) return -ENOTDIR;
  if (const int error = inject_error({ENOSPC})) return -error;
  const Inode* const replaced = look_up(*to.name);
  // Both lookups must hold at one moment, or the loser of two equal renames would seem to succeed.
  if (look_up(*from.name) != source.inode) discard_execution();
  if (replaced != nullptr && !may_replace) return -EEXIST;
  if (replaced == source.inode) return 0;
  if (old_parent.error != 0 || parent.error != 0) return -EACCES;
  if (replaced != nullptr && is_directory(*replaced))
    return is_within(from.name->path, to.name->path) ? -ENOTEMPTY : -EISDIR;
  move_name(*from.name, *to.name, *source.inode, replaced, *parent.inode);
  return 0;
}

int change_name(std::string_view operation, const char* path, FunctionRef<Result(std::string_view)> change) {
  const std::string_view spelling = read_path(path, operation);
  begin(operation, Visibility::Changes, operand(spelling));
  return conclude(change(spelling), "\"{}\"", spelling);
}

int model_shm_unlink(const char* name) {
  return change_name("shm_unlink", name, [](std::string_view spelling) { return unlink_shm(spelling); });
}

int model_unlinkat(int directory, const char* path, int flags) {
  return change_name(flags == AT_REMOVEDIR ? "rmdir" : "unlink", path,
                     [&](std::string_view spelling) -> Result {
                       if ((flags & ~AT_REMOVEDIR) != 0) return -EINVAL;
                       return flags == AT_REMOVEDIR ? remove_empty(resolve_at(directory, spelling))
                                                    : unlink_name(resolve_at(directory, spelling));
                     });
}

int model_unlink(const char* path) { return model_unlinkat(AT_FDCWD, path, 0); }
int model_rmdir(const char* path) { return model_unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }

int model_remove(const char* path) {
  return change_name("remove", path, [](std::string_view spelling) {
    const Result result = unlink_name(resolve(spelling));
    return result == -EISDIR ? remove_empty(resolve(spelling)) : result;
  });
}

int model_mkdirat(int directory, const char* path, mode_t mode) {
  return change_name("mkdir", path, [&](std::string_view spelling) {
    return make_directory(resolve_at(directory, spelling), mode);
  });
}

int model_mkdir(const char* path, mode_t mode) { return model_mkdirat(AT_FDCWD, path, mode); }

char* model_mkdtemp(char* pattern) {
  const std::string_view path = read_string(pattern, "mkdtemp");
  begin("mkdtemp", Visibility::Changes, operand(path));
  const Result result =
      create_unique(pattern, path.size(), 0, [&] { return make_directory(resolve(path), S_IRWXU); });
  return conclude(result, "\"{}\"", path) == 0 ? pattern : nullptr;
}

int change_names(std::string_view operation, int from_directory, const char* from, int to_directory,
                 const char* to, FunctionRef<Result(const Resolved&, const Resolved&)> change) {
  const std::string_view old_path = read_path(from, operation);
  const std::string_view new_path = read_path(to, operation);
  begin(operation, Visibility::Changes, operand(old_path), operand(new_path));
  const Resolved source = resolve_at(from_directory, old_path);
  return conclude(change(source, resolve_at(to_directory, new_path)), "\"{}\", \"{}\"", old_path, new_path);
}

int model_linkat(int from_directory, const char* from, int to_directory, const char* to, int flags) {
  return change_names("link", from_directory, from, to_directory, to,
                      [&](const Resolved& source, const Resolved& target) {
                        if ((flags & ~AT_SYMLINK_FOLLOW) != 0)
                          unsupported(text("linkat with flags {:#x}", flags));
                        return link_names(source, target);
                      });
}

int model_renameat2(int from_directory, const char* from, int to_directory, const char* to, unsigned flags) {
  return change_names("rename", from_directory, from, to_directory, to,
                      [&](const Resolved& source, const Resolved& target) {
                        if ((flags & ~RENAME_NOREPLACE) != 0)
                          unsupported(text("renameat2 with flags {:#x}", flags));
                        return rename_names(source, target, flags == 0);
                      });
}

int model_renameat(int from_directory, const char* from, int to_directory, const char* to) {
  return model_renameat2(from_directory, from, to_directory, to, 0);
}

int model_link(const char* from, const char* to) { return model_linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }
int model_rename(const char* from, const char* to) { return model_renameat(AT_FDCWD, from, AT_FDCWD, to); }

}  // namespace

void add_name_calls(Imports& imports) {
  imports.model("shm_unlink", model_shm_unlink);
  add_system_call<model_unlink>(imports, SYS_unlink, {"unlink"});
  add_system_call<model_unlinkat>(imports, SYS_unlinkat, {"unlinkat"});
  imports.model("remove", model_remove);
  add_system_call<model_rmdir>(imports, SYS_rmdir, {"rmdir"});
  add_system_call<model_mkdir>(imports, SYS_mkdir, {"mkdir"});
  add_system_call<model_mkdirat>(imports, SYS_mkdirat, {"mkdirat"});
  imports.model("mkdtemp", model_mkdtemp);
  add_system_call<model_link>(imports, SYS_link, {"link"});
  add_system_call<model_linkat>(imports, SYS_linkat, {"linkat"});
  add_system_call<model_rename>(imports, SYS_rename, {"rename"});
  add_system_call<model_renameat>(imports, SYS_renameat, {"renameat"});
  add_system_call<model_renameat2>(imports, SYS_renameat2, {"renameat2"});
}

}  // namespace files

int unlink_shm_name(const char* shm_name) {
  const files::Result result = files::unlink_shm(shm_name);
  return result == 0 ? 0 : fail_with(static_cast<int>(-result));
}

}  // namespace shmcheck::sim
