// The working directory, reading directories, and readlink.
#include <dirent.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"

namespace shmcheck::sim {
namespace files {
namespace {

Result change_directory(const Found& found) {
  if (found.error != 0 || !is_directory(*found.inode)) return found.error != 0 ? found.error : -ENOTDIR;
  if (!is_last_thread()) unsupported("chdir in a process that has other threads");
  process_files().directory = found.inode->first_name->path;
  return 0;
}

int model_chdir(const char* path) {
  const std::string_view spelling = read_path(path, "chdir");
  begin("chdir", Visibility::Observes, operand(spelling));
  return conclude(change_directory(find(resolve(spelling))), "\"{}\"", spelling);
}

int model_fchdir(int descriptor) {
  begin("fchdir", Visibility::Observes, descriptor);
  return conclude(change_directory(find_open(descriptor)), "{}", descriptor);
}

struct DirectoryEntry {
  std::string_view name;
  Id inode;
  mode_t type;
  const DirectoryEntry* next = nullptr;
};

/// A `DIR`. It is in the program's heap, and the entries that are still to come are in the arena.
struct DirectoryStream {
  int descriptor;
  bool has_listed;
  const DirectoryEntry* next;
  dirent current;
};

DirectoryStream* model_fdopendir(int descriptor) {
  begin("fdopendir", Visibility::Observes, descriptor);
  const Found found = find_open(descriptor);
  if (conclude(found.error != 0 || is_directory(*found.inode) ? found.error : -ENOTDIR, "{}", descriptor) !=
      0)
    return nullptr;
  return new (heap_allocate(sizeof(DirectoryStream))) DirectoryStream{descriptor};
}

DirectoryStream* model_opendir(const char* path) {
  const int descriptor = open_file(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
  return descriptor < 0 ? nullptr : new (heap_allocate(sizeof(DirectoryStream))) DirectoryStream{descriptor};
}

const DirectoryEntry* list_directory(Inode& directory) {
  assume("A directory lists its names in alphabetical order, as they were at the first readdir.");
  auto& first = make<DirectoryEntry>(".", directory.id, mode_t{S_IFDIR});
  auto* last = &make<DirectoryEntry>("..", directory.id, mode_t{S_IFDIR});
  first.next = last;
  for_each_entry(directory, [&](const Name& name, const Inode& inode) {
    auto& entry =
        make<DirectoryEntry>(name.path.substr(name.path.rfind('/') + 1), inode.id, operations_of(inode).type);
    std::exchange(last, &entry)->next = &entry;
  });
  return &first;
}

dirent* model_readdir(DirectoryStream* stream) {
  DirectoryStream state = read_object(stream, "readdir");
  if (!std::exchange(state.has_listed, true)) {
    begin("readdir", Visibility::Observes, state.descriptor);
    const Found found = find_open(state.descriptor);
    if (conclude(found.error, "{}", state.descriptor) != 0) return nullptr;
    state.next = list_directory(*found.inode);
  }
  if (state.next == nullptr) return nullptr;
  state.current = {state.next->inode, 0, sizeof(dirent),
                   static_cast<unsigned char>(IFTODT(state.next->type))};
  state.next->name.copy(state.current.d_name, sizeof state.current.d_name - 1);
  state.next = state.next->next;
  write_object(stream, state, "readdir");
  return &stream->current;
}

int model_closedir(DirectoryStream* stream) {
  const int descriptor = read_object(&stream->descriptor, "closedir");
  heap_free(stream, "closedir");
  return close_descriptor(descriptor);
}

/// The only symbolic link is /proc/self/exe.
ssize_t model_readlink(const char* path, char* buffer, std::size_t room) {
  const std::string_view spelling = read_path(path, "readlink");
  if (spelling == "/proc/self/exe") {
    const std::string_view target = std::string_view(this_image().program().path).substr(0, room);
    check_write(buffer, target.size(), "readlink");
    return static_cast<ssize_t>(target.copy(buffer, room));
  }
  begin("readlink", Visibility::Observes, operand(spelling));
  const Result error = find(resolve(spelling)).error;
  return conclude(error != 0 ? error : -EINVAL, "\"{}\"", spelling);
}

}  // namespace

void add_directory_calls(Imports& imports) {
  add_system_call<model_chdir>(imports, SYS_chdir, {"chdir"});
  add_system_call<model_fchdir>(imports, SYS_fchdir, {"fchdir"});
  add_system_call<model_readlink>(imports, SYS_readlink, {"readlink"});
  imports.model("opendir", model_opendir);
  imports.model("fdopendir", model_fdopendir);
  imports.model({"readdir", "readdir64"}, model_readdir);
  imports.model("rewinddir",
                [](DirectoryStream* stream) { write_object(&stream->has_listed, false, "rewinddir"); });
  imports.model("dirfd", [](DirectoryStream* stream) { return read_object(&stream->descriptor, "dirfd"); });
  imports.model("closedir", model_closedir);
}

}  // namespace files

std::string_view host_path(std::string_view path) {
  return path.starts_with('/') || path.empty() ? path : text("{}/{}", files::working_directory(), path);
}

}  // namespace shmcheck::sim
