// System V shared memory. A key is a name like any other, and a private segment gets one of its own.
#include <sys/ipc.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shmcheck/sim/memory/access.hpp"
#include "shmcheck/sim/os/files/mapping_calls.hpp"
#include "shmcheck/sim/os/files/names.hpp"
#include "shmcheck/sim/os/process.hpp"

namespace shmcheck::sim::files {
namespace {

/// What never changes about a segment.
struct Segment {
  Inode* inode = nullptr;
  key_t key = IPC_PRIVATE;
  std::size_t size = 0;
  std::uint32_t node = 0;
};

ExecutionLocal<ArenaMap<Id, Segment>> segments;

Name& name_of_key(key_t key) { return name_at(text("key {:#x}", static_cast<unsigned>(key))); }

Result open_segment(Inode& inode, std::size_t size, int flags) {
  if ((flags & IPC_CREAT) != 0 && (flags & IPC_EXCL) != 0) return -EEXIST;
  if (size > segments.get().at(inode.id).size) return -EINVAL;
  const int wanted = (flags >> 6 | flags >> 3 | flags) & S_IRWXO;
  return permits(inode, wanted) ? static_cast<Result>(inode.id) : -EACCES;
}

Result get_segment(key_t key, std::size_t size, int flags) {
  if ((flags & SHM_HUGETLB) != 0) unsupported("shmget with SHM_HUGETLB");
  const bool creates = key == IPC_PRIVATE || (flags & IPC_CREAT) != 0;
  if (!creates || size == 0) {
    Inode* const existing = key == IPC_PRIVATE ? nullptr : look_up(name_of_key(key));
    if (existing != nullptr) return open_segment(*existing, size, flags);
    return creates ? -EINVAL : -ENOENT;
  }
  if (size > max_object_bytes) unsupported(text("a segment of more than {} GiB", max_object_bytes >> 30));
  if (const int error = inject_error({ENOSPC})) return -error;

  Inode& inode = make_inode(FileKind::SystemV, flags & ACCESSPERMS);
  inode.first_name = key == IPC_PRIVATE ? &name_at(text("id {}", inode.id)) : &name_of_key(key);
  inode.creation = current_step();
  inode.process = this_process();
  inode.by_rank = cells_by_rank();
  inode.object.label = text("System V segment with {}", inode.first_name->path);
  inode.object.size.initial = whole_pages(size);
  segments.get()[inode.id] = {&inode, key, size, this_node()};
  Inode* const existing = bind(*inode.first_name, inode, nullptr, Order::Relaxed);
  return existing != nullptr ? open_segment(*existing, size, flags) : static_cast<Result>(inode.id);
}

int model_shmget(key_t key, std::size_t size, int flags) {
  const bool creates = key == IPC_PRIVATE || (flags & IPC_CREAT) != 0;
  begin("shmget", creates ? Visibility::Changes : Visibility::Observes, key, size, flags);
  return conclude(get_segment(key, size, flags), "{:#x}, {}, {}", static_cast<unsigned>(key), size,
                  spell_flags(flags & ~ACCESSPERMS, {{IPC_CREAT, "IPC_CREAT"}, {IPC_EXCL, "IPC_EXCL"}}));
}

std::uint64_t count_attachments(Inode& inode) {
  const std::span<Value> counts = arena_array<Value>(inode.by_rank.size());
  Value total = 0;
  for (std::size_t rank = 0; rank < counts.size(); ++rank)
    total += counts[rank] = load(inode.by_rank[rank], Order::Acquire);
  // The counts must all hold at one moment.
  for (std::size_t rank = 0; rank + 1 < counts.size(); ++rank) {
    if (load(inode.by_rank[rank]) != counts[rank]) discard_execution();
  }
  return static_cast<std::uint64_t>(total);
}

/// Null if there is none on this host. A removed segment lasts until its last attachment goes.
const Segment* find_segment(int id, bool& removed) {
  const auto found = segments.get().find(id);
  if (found == segments.get().end() || found->second.node != this_node()) return nullptr;
  Inode& inode = *found->second.inode;
  removed = look_up(*inode.first_name) != &inode;
  return removed && count_attachments(inode) == 0 ? nullptr : &found->second;
}

Result attach(int id, const void* address, int flags) {
  if (address != nullptr || (flags & (SHM_EXEC | SHM_REMAP)) != 0)
    unsupported("shmat at a given address, or with SHM_EXEC or SHM_REMAP");
  bool removed = false;
  const Segment* const segment = find_segment(id, removed);
  if (segment == nullptr) return -EINVAL;
  Inode& inode = *segment->inode;
  const bool writes = (flags & SHM_RDONLY) == 0;
  if (!permits(inode, writes ? R_OK | W_OK : R_OK)) return -EACCES;
  if (const int error = inject_error({ENOMEM})) return -error;
  const int protection = writes ? PROT_READ | PROT_WRITE : PROT_READ;
  const std::uint64_t length = whole_pages(segment->size);
  note_object_size(inode.object, length);
  void* const start = map_shared(inode.object, 0, length, protection);
  return record_mapping(start, length,
                        {.protection = protection,
                         .kind = writes ? Mapping::Kind::Shared : Mapping::Kind::SharedReadOnly,
                         .segment = &inode,
                         .attached_at = operand(start)});
}

void* model_shmat(int id, const void* address, int flags) {
  begin("shmat", Visibility::Changes, id, flags);
  return conclude_mapping(attach(id, address, flags), "{}", id);
}

int model_shmdt(const void* address) {
  begin("shmdt", Visibility::Observes);
  auto& mappings = process_files().mappings;
  Result result = -EINVAL;
  // `mprotect` and `munmap` may have left it in pieces.
  for (auto next = mappings.lower_bound(operand(address)); next != mappings.end();) {
    const auto [start, mapping] = *next;
    if (mapping.segment != nullptr && mapping.attached_at == operand(address)) {
      remove_mappings(reinterpret_cast<void*>(start), mapping.end - start);
      result = 0;
    }
    next = mappings.lower_bound(mapping.end);
  }
  return conclude(result, "");
}

Result control_segment(int id, int command, shmid_ds* result) {
  if (command != IPC_RMID && command != IPC_STAT) unsupported(text("shmctl with command {}", command));
  bool removed = false;
  const Segment* const segment = find_segment(id, removed);
  if (segment == nullptr) return -EINVAL;
  Inode& inode = *segment->inode;
  if (command == IPC_RMID) {
    // If another removal came in between, the lookup has also been tried after it.
    if (!removed &&
        unbind(*inode.first_name, [&](const Inode& named) { return &named == &inode; }) != &inode) {
      discard_execution();
    }
    return 0;
  }
  if (!permits(inode, R_OK)) return -EACCES;
  shmid_ds status{};
  status.shm_perm.__key = removed ? IPC_PRIVATE : segment->key;
  status.shm_perm.uid = status.shm_perm.cuid = status.shm_perm.gid = status.shm_perm.cgid = owner_id;
  status.shm_perm.mode = static_cast<mode_t>(inode.permissions.initial) | (removed ? SHM_DEST : 0);
  status.shm_segsz = segment->size;
  status.shm_cpid = pid_of(inode.process);
  status.shm_nattch = count_attachments(inode);
  write_object(result, status, "shmctl");
  return 0;
}

int model_shmctl(int id, int command, shmid_ds* result) {
  begin("shmctl", command == IPC_RMID ? Visibility::Changes : Visibility::Observes, id, command);
  return conclude(control_segment(id, command, result), "{}, {}", id,
                  command == IPC_RMID ? "IPC_RMID" : "IPC_STAT");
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

void add_system_v_calls(CallTable& calls) {
  calls.add<model_shmget>({"shmget"}, SYS_shmget);
  calls.add<model_shmat>({"shmat"}, SYS_shmat);
  calls.add<model_shmdt>({"shmdt"}, SYS_shmdt);
  calls.add<model_shmctl>({"shmctl"}, SYS_shmctl);
  calls.add<model_ftok>({"ftok"});
}

}  // namespace shmcheck::sim::files
