// A key is an entry in the table of names (names.hpp). An IPC_PRIVATE object is named by its id.
#include "shmcheck/sim/models/kernel/files/system_v.hpp"

#include <sys/stat.h>

#include "shmcheck/sim/models/kernel/files/names.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim::files {
namespace {

ExecutionLocal<ArenaMap<Id, Keyed>> keyed_objects;

Name& name_of(FileKind kind, std::string_view identity) {
  return name_at(
      text("System V {} with {}", kind == FileKind::Segment ? "segment" : "semaphore set", identity));
}

Name& name_of_key(FileKind kind, key_t key) {
  return name_of(kind, text("key {:#x}", static_cast<unsigned>(key)));
}

bool creates(key_t key, int flags) { return key == IPC_PRIVATE || (flags & IPC_CREAT) != 0; }

Result open_keyed(Inode& inode, std::size_t size, int flags) {
  if ((flags & IPC_CREAT) != 0 && (flags & IPC_EXCL) != 0) return -EEXIST;
  if (size > keyed_objects.get().at(inode.id).size) return -EINVAL;
  const int wanted = (flags >> 6 | flags >> 3 | flags) & S_IRWXO;
  return permits(inode, wanted) ? static_cast<Result>(inode.id) : -EACCES;
}

Result open_or_create(FileKind kind, key_t key, std::size_t size, int flags) {
  if (!creates(key, flags) || size == 0) {
    Inode* const existing = key == IPC_PRIVATE ? nullptr : look_up(name_of_key(kind, key));
    if (existing != nullptr) return open_keyed(*existing, size, flags);
    return creates(key, flags) ? -EINVAL : -ENOENT;
  }
  if (const int error = inject_error({ENOSPC})) return -error;

  Inode& inode = make_inode(kind, flags & ACCESSPERMS);
  inode.first_name = key == IPC_PRIVATE ? &name_of(kind, text("id {}", inode.id)) : &name_of_key(kind, key);
  inode.creation = current_step();
  inode.process = this_process();
  inode.by_rank = cells_by_rank();
  inode.object.label = inode.first_name->path;
  inode.object.size.initial = whole_pages(size);
  keyed_objects.get()[inode.id] = {&inode, key, size, this_node()};
  Inode* const existing = bind(*inode.first_name, inode, nullptr, Order::Relaxed);
  return existing != nullptr ? open_keyed(*existing, size, flags) : static_cast<Result>(inode.id);
}

key_t model_ftok(const char* path, int project) {
  const std::string_view spelling = read_path(path, "ftok");
  begin("ftok", Visibility::Observes, operand(spelling), project);
  const Found found = find(resolve(spelling));
  if (found.error != 0) return conclude(found.error, "\"{}\", {}", spelling, project);
  // As in the C library: the low bits of the inode, the device and the project.
  const Id key = (found.inode->id & 0xffff) | device_id << 16 | (project & 0xffU) << 24;
  describe("(\"{}\", {}) = {:#x}", spelling, project, key);
  return static_cast<key_t>(key);
}

}  // namespace

int get_by_key(std::string_view operation, FileKind kind, key_t key, std::size_t size, int flags) {
  begin(operation, creates(key, flags) ? Visibility::Changes : Visibility::Observes, key, size, flags);
  return conclude(open_or_create(kind, key, size, flags), "{:#x}, {}, {}", static_cast<unsigned>(key), size,
                  spell_flags(flags & ~ACCESSPERMS, {{IPC_CREAT, "IPC_CREAT"}, {IPC_EXCL, "IPC_EXCL"}}));
}

const Keyed* keyed_object(FileKind kind, int id) {
  const auto found = keyed_objects.get().find(id);
  if (found == keyed_objects.get().end()) return nullptr;
  const Keyed& object = found->second;
  return object.inode->kind == kind && object.node == this_node() ? &object : nullptr;
}

bool is_removed(const Keyed& object) { return look_up(*object.inode->first_name) != object.inode; }

void remove_key(const Keyed& object) {
  const auto is_this = [&](const Inode& named) { return &named == object.inode; };
  // Another removal came after the caller's `is_removed`. The search also runs that test after the removal.
  if (unbind(*object.inode->first_name, is_this) != object.inode) discard_execution();
}

ipc_perm ownership_of(const Keyed& object) {
  return {object.key, owner_id, owner_id,
          owner_id,   owner_id, static_cast<mode_t>(object.inode->permissions.initial)};
}

void add_key_calls(Imports& imports) { imports.model("ftok", model_ftok); }

}  // namespace shmcheck::sim::files
