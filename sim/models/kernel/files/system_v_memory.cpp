// System V shared memory.
#include <sys/ipc.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/mapping_table.hpp"
#include "shmcheck/sim/models/kernel/files/system_v.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim::files {
namespace {

int model_shmget(key_t key, std::size_t size, int flags) {
  if ((flags & SHM_HUGETLB) != 0) unsupported("shmget with SHM_HUGETLB");
  if (size > max_object_bytes) unsupported(text("a segment of more than {} GiB", max_object_bytes >> 30));
  return get_by_key("shmget", FileKind::Segment, key, size, flags);
}

std::uint64_t count_attachments(Inode& inode) {
  const std::span<Value> counts = arena_array<Value>(inode.by_rank.size());
  Value total = 0;
  for (std::size_t rank = 0; rank < counts.size(); ++rank)
    total += counts[rank] = load(inode.by_rank[rank], Order::Acquire);
  // Read the counts again, so that the sum is an atomic snapshot.
  for (std::size_t rank = 0; rank + 1 < counts.size(); ++rank) {
    if (load(inode.by_rank[rank]) != counts[rank]) discard_execution();
  }
  return static_cast<std::uint64_t>(total);
}

/// Null if there is none on this host. A removed segment lasts until its last attachment goes.
const Keyed* find_segment(int id, bool& removed) {
  const Keyed* const segment = keyed_object(FileKind::Segment, id);
  if (segment == nullptr) return nullptr;
  removed = is_removed(*segment);
  return removed && count_attachments(*segment->inode) == 0 ? nullptr : segment;
}

Result attach(int id, const void* address, int flags) {
  if ((flags & (SHM_EXEC | SHM_REMAP)) != 0) unsupported("shmat with SHM_EXEC or SHM_REMAP");
  // SHMLBA is the size of a page.
  if ((flags & SHM_RND) == 0 && !is_page_start(address)) return -EINVAL;
  void* const chosen = reinterpret_cast<void*>(operand(address) / page_bytes * page_bytes);
  bool removed = false;
  const Keyed* const segment = find_segment(id, removed);
  if (segment == nullptr) return -EINVAL;
  Inode& inode = *segment->inode;
  const bool writes = (flags & SHM_RDONLY) == 0;
  if (!permits(inode, writes ? R_OK | W_OK : R_OK)) return -EACCES;
  if (const int error = inject_error({ENOMEM})) return -error;
  const int protection = writes ? PROT_READ | PROT_WRITE : PROT_READ;
  const std::uint64_t length = whole_pages(segment->size);
  if (chosen != nullptr && !is_unmapped(chosen, length)) return -EINVAL;
  note_object_size(inode.object, length);
  void* const start = map_shared(inode.object, 0, length, protection, chosen);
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
  // `mprotect` and `munmap` may have split the attachment into several mappings.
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
  const Keyed* const segment = find_segment(id, removed);
  if (segment == nullptr) return -EINVAL;
  Inode& inode = *segment->inode;
  if (command == IPC_RMID) {
    if (!removed) remove_key(*segment);
    return 0;
  }
  if (!permits(inode, R_OK)) return -EACCES;
  shmid_ds status{.shm_perm = ownership_of(*segment)};
  if (removed) {
    status.shm_perm.__key = IPC_PRIVATE;
    status.shm_perm.mode |= SHM_DEST;
  }
  status.shm_segsz = segment->size;
  status.shm_cpid = pid_of(inode.process);
  assume("System V objects have no times, and do not show the pid of their last user.");
  status.shm_nattch = count_attachments(inode);
  write_object(result, status, "shmctl");
  return 0;
}

int model_shmctl(int id, int command, shmid_ds* result) {
  begin("shmctl", command == IPC_RMID ? Visibility::Changes : Visibility::Observes, id, command);
  return conclude(control_segment(id, command, result), "{}, {}", id,
                  command == IPC_RMID ? "IPC_RMID" : "IPC_STAT");
}

}  // namespace

void add_segment_calls(Imports& imports) {
  add_system_call<model_shmget>(imports, SYS_shmget, {"shmget"});
  add_system_call<model_shmat>(imports, SYS_shmat, {"shmat"});
  add_system_call<model_shmdt>(imports, SYS_shmdt, {"shmdt"});
  add_system_call<model_shmctl>(imports, SYS_shmctl, {"shmctl"});
}

}  // namespace shmcheck::sim::files
