// Calls that open or create a file: open, shm_open, mkstemp and memfd_create.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/descriptors.hpp"
#include "shmcheck/sim/models/kernel/files/host_files.hpp"
#include "shmcheck/sim/models/kernel/files/named_pages.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"

namespace shmcheck::sim {
namespace files {
namespace {

std::string_view spell_open_flags(int flags) {
  const std::string_view spelling = spell_flags(flags,
                                                {{O_WRONLY, "O_WRONLY"},
                                                 {O_RDWR, "O_RDWR"},
                                                 {O_CREAT, "O_CREAT"},
                                                 {O_EXCL, "O_EXCL"},
                                                 {O_TRUNC, "O_TRUNC"},
                                                 {O_APPEND, "O_APPEND"},
                                                 {O_NONBLOCK, "O_NONBLOCK"},
                                                 {O_CLOEXEC, "O_CLOEXEC"},
                                                 {O_NOFOLLOW, "O_NOFOLLOW"},
                                                 {O_DIRECTORY, "O_DIRECTORY"},
                                                 {O_SYNC, "O_SYNC"}},
                                                "O_RDONLY");
  return recording() && flags != 0 && (flags & O_ACCMODE) == 0 ? text("O_RDONLY|{}", spelling) : spelling;
}

Inode& make_file(Name& name, mode_t mode) {
  const auto mask = static_cast<mode_t>(process_files().umask.get(process_is_threaded()));
  Inode& inode = make_inode(FileKind::Regular, mode & ALLPERMS & ~mask);
  inode.first_name = &name;
  inode.creation = current_step();
  inode.object.label = is_within(name.path, shm_directory)
                           ? text("segment {}", name.path.substr(shm_directory.size()))
                           : text("file {}", name.path);
  return inode;
}

Result open_existing(Inode& inode, int flags) {
  const int access = flags & O_ACCMODE;
  const bool writes = access != O_RDONLY || (flags & O_TRUNC) != 0;
  if ((flags & O_CREAT) != 0 && (flags & O_EXCL) != 0) return -EEXIST;
  if (is_directory(inode) && (writes || (flags & O_CREAT) != 0)) return -EISDIR;
  if (!is_directory(inode) && (flags & O_DIRECTORY) != 0) return -ENOTDIR;
  if (inode.kind == FileKind::Host && writes) {
    unsupported(text("writing to {}, which exists outside the simulation,", inode.first_name->path));
  }
  if ((flags & O_PATH) != 0 && !is_directory(inode)) unsupported("O_PATH for a file that is no directory");
  if ((flags & O_PATH) == 0 && !permits(inode, (access != O_WRONLY ? R_OK : 0) | (writes ? W_OK : 0)))
    return -EACCES;
  if (inode.kind == FileKind::SocketName) return -ENXIO;
  if (writes) load_contents(inode);
  inode.may_have_changed |= writes;
  if ((flags & O_TRUNC) != 0 && has_own_bytes(inode)) resize(inode, 0);
  return open_descriptor(inode, flags);
}

Result open_resolved(const Resolved& resolved, int flags, mode_t mode) {
  if ((flags & (O_DIRECT | O_ASYNC | (O_TMPFILE & ~O_DIRECTORY))) != 0 || (flags & O_ACCMODE) == O_ACCMODE) {
    unsupported("open with O_TMPFILE, O_DIRECT, O_ASYNC or access mode 3");
  }
  if (resolved.error != 0) return resolved.error;
  if ((flags & O_PATH) != 0) flags &= O_PATH | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW;
  const bool creates = (flags & O_CREAT) != 0;
  if (creates && (flags & O_DIRECTORY) != 0) return -EINVAL;
  if (const int error = creates ? inject_error({EMFILE, ENOSPC}) : inject_error({EMFILE})) return -error;
  if (!creates) {
    const Found found = find(resolved);
    return found.error != 0 ? found.error : open_existing(*found.inode, flags);
  }

  Name& name = *resolved.name;
  if (name.file.initial != 0) {
    // Devices and the host's files need no directory that could be written to.
    if (Inode* const existing = look_up(name)) return open_existing(*existing, flags);
  }
  const Found parent = writable_parent(name);
  if (parent.error != 0) {
    Inode* const existing = look_up(name);
    return existing != nullptr ? open_existing(*existing, flags) : parent.error;
  }
  if (resolved.must_be_directory) return -EISDIR;
  Inode& inode = make_file(name, mode);
  Inode* const existing = bind(name, inode, parent.inode, Order::Acquire);
  return existing != nullptr ? open_existing(*existing, flags) : open_descriptor(inode, flags);
}

int open_call(std::string_view operation, std::string_view path,
              FunctionRef<Resolved(std::string_view)> resolver, int flags, int implied_flags, mode_t mode) {
  const bool changes = (flags & (O_CREAT | O_TRUNC)) != 0;
  begin(operation, changes ? Visibility::Changes : Visibility::Observes, operand(path), flags);
  const Result result = open_resolved(resolver(path), flags | implied_flags, mode);
  return conclude(result, "\"{}\", {}", path, spell_open_flags(flags));
}

int model_openat(int directory, const char* path, int flags, mode_t mode) {
  const std::string_view spelling = read_path(path, "openat");
  return open_call(
      "openat", spelling, [&](std::string_view relative) { return resolve_at(directory, relative); }, flags,
      0, mode);
}

int model_creat(const char* path, mode_t mode) {
  return open_call(
      "creat", read_path(path, "creat"), [](auto name) { return resolve(name); },
      O_WRONLY | O_CREAT | O_TRUNC, 0, mode);
}

int model_shm_open(const char* name, int flags, mode_t mode) {
  return open_call(
      "shm_open", read_path(name, "shm_open"), [](auto path) { return resolve_shm(path); }, flags,
      O_CLOEXEC | O_NOFOLLOW, mode);
}

int model_mkostemps(char* pattern, int suffix_length, int flags) {
  const std::string_view path = read_string(pattern, "mkstemp");
  begin("mkstemp", Visibility::Changes, operand(path), flags);
  const int open_flags = (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL;
  const Result result = create_unique(pattern, path.size(), suffix_length, [&] {
    return open_resolved(resolve(path), open_flags, S_IRUSR | S_IWUSR);
  });
  return conclude(result, "\"{}\"", path);
}

int model_mkstemp(char* pattern) { return model_mkostemps(pattern, 0, 0); }
int model_mkostemp(char* pattern, int flags) { return model_mkostemps(pattern, 0, flags); }
int model_mkstemps(char* pattern, int suffix_length) { return model_mkostemps(pattern, suffix_length, 0); }

Result create_memory_file(std::string_view name, unsigned flags) {
  constexpr std::size_t longest_name = 249;
  if ((flags & ~(MFD_CLOEXEC | MFD_ALLOW_SEALING)) != 0)
    unsupported(text("memfd_create with flags {:#x}", flags));
  if (name.size() > longest_name) return -EINVAL;
  if (const int error = inject_error({EMFILE, ENOMEM})) return -error;
  Inode& inode = make_inode(FileKind::Memory, ACCESSPERMS);
  inode.object.label = text("memfd {}", name);
  inode.seals.initial = (flags & MFD_ALLOW_SEALING) != 0 ? 0 : F_SEAL_SEAL;
  return open_descriptor(inode, O_RDWR | ((flags & MFD_CLOEXEC) != 0 ? O_CLOEXEC : 0));
}

int model_memfd_create(const char* name, unsigned flags) {
  const std::string_view spelling = read_path(name, "memfd_create");
  begin("memfd_create", Visibility::Observes, operand(spelling), flags);
  return conclude(create_memory_file(spelling, flags), "\"{}\"", spelling);
}

Result map_page(Inode& inode) { return reinterpret_cast<Result>(map_named_page(inode)); }

Result open_page(const Resolved& resolved, int flags, mode_t mode, FunctionRef<void(void*)> initialise) {
  if (resolved.error != 0) return resolved.error;
  if (const int error = inject_error({EMFILE, ENOMEM})) return -error;
  Name& name = *resolved.name;
  if (Inode* const existing = look_up(name)) {
    if ((flags & O_CREAT) != 0 && (flags & O_EXCL) != 0) return -EEXIST;
    if (is_directory(*existing)) return -EISDIR;
    return permits(*existing, R_OK | W_OK) ? map_page(*existing) : -EACCES;
  }
  if ((flags & O_CREAT) == 0) return -ENOENT;

  Inode& inode = make_file(name, mode);
  inode.object.size.initial = inode.object.reserved.initial = page_bytes;
  const Result page = map_page(inode);
  initialise(reinterpret_cast<void*>(page));
  // Another process created the name after the lookup above. The search also runs the lookup after that.
  if (bind(name, inode, writable_parent(name).inode, Order::Release) != nullptr) discard_execution();
  return page;
}

}  // namespace

void add_open_calls(Imports& imports) {
  add_system_call<open_file>(imports, SYS_open, {"open", "open64", "__open_2", "__open64_2"});
  add_system_call<model_openat>(imports, SYS_openat, {"openat", "openat64", "__openat_2", "__openat64_2"});
  add_system_call<model_creat>(imports, SYS_creat, {"creat", "creat64"});
  imports.model("shm_open", model_shm_open);
  imports.model({"mkstemp", "mkstemp64"}, model_mkstemp);
  imports.model({"mkostemp", "mkostemp64"}, model_mkostemp);
  imports.model({"mkstemps", "mkstemps64"}, model_mkstemps);
  imports.model({"mkostemps", "mkostemps64"}, model_mkostemps);
  add_system_call<model_memfd_create>(imports, SYS_memfd_create, {"memfd_create"});
}

}  // namespace files

int open_file(const char* path, int flags, mode_t mode) {
  return files::open_call(
      "open", files::read_path(path, "open"), [](auto name) { return files::resolve(name); }, flags, 0, mode);
}

int open_temporary_file() {
  files::begin("tmpfile", Visibility::Observes);
  return files::conclude(files::create_memory_file("tmpfile", 0), "");
}

void* open_named_page(const char* shm_name, int flags, mode_t mode, FunctionRef<void(void*)> initialise) {
  const files::Result page = files::open_page(files::resolve_shm(shm_name), flags, mode, initialise);
  if (page >= 0) return reinterpret_cast<void*>(page);
  errno = static_cast<int>(-page);
  return nullptr;
}

}  // namespace shmcheck::sim
