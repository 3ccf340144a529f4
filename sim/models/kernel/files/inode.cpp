#include "shmcheck/sim/models/kernel/files/inode.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <algorithm>

#include "shmcheck/sim/models/kernel/files/host_files.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"

namespace shmcheck::sim::files {
namespace {

ExecutionLocal<ArenaMap<Id, Inode*>> inodes;

void check_size(std::uint64_t size) {
  if (size > max_object_bytes) unsupported(text("a file of more than {} GiB", max_object_bytes >> 30));
}

/// Only files with names live on a device that can fill up.
bool can_run_out(const Inode& inode) {
  return inode.kind == FileKind::Regular && fault_enabled(model::Fault::Space);
}

void shrink(Inode& inode, std::uint64_t size) {
  with_bytes(inode, [&] {
    const auto old_size = static_cast<std::uint64_t>(
        update(inode.object.size, Order::Relaxed, [&](Value old) { return write_if(old != size, size); }));
    if (old_size <= size) return;
    shrink_object(inode.object, size, old_size);
    if (!can_run_out(inode)) return;
    update(inode.object.reserved, Order::Relaxed,
           [&](Value old) { return write_if(old > whole_pages(size), whole_pages(size)); });
  });
}

}  // namespace

Inode& make_inode(FileKind kind, mode_t permissions, Id id) {
  auto& inode = make<Inode>(id, kind);
  inode.permissions.initial = permissions;
  if (kind == FileKind::Directory) note_directory_mode(permissions);
  if (kind != FileKind::Regular) inode.object.reserved.initial = max_object_bytes;
  inodes.get()[id] = &inode;
  return inode;
}

Inode* find_inode(Id id) {
  const auto found = inodes.get().find(id);
  return found == inodes.get().end() ? nullptr : found->second;
}

void load_contents(Inode& inode) {
  if (std::exchange(inode.awaits_contents, false) && inode.object.size.initial != 0)
    fill_object(inode.object, std::as_bytes(std::span(host_contents(inode.first_name->path))));
}

bool has_shared_a_file() {
  return std::ranges::any_of(inodes.get(), [](const auto& entry) { return entry.second->was_mapped_shared; });
}

bool permits(Inode& inode, int wanted) {
  constexpr int owner_shift = 6;
  return (static_cast<int>(load(inode.permissions) >> owner_shift) & wanted) == wanted;
}

void note_directory_mode(mode_t mode) {
  if ((mode & S_IXUSR) == 0) assume("The right to search a directory is not checked.");
}

std::uint64_t size_of(Inode& inode) {
  if (inode.kind == FileKind::Host) return host_file(inode.first_name->path).size;
  if (!has_own_bytes(inode)) return 0;
  const auto size = static_cast<std::uint64_t>(load(inode.object.size, Order::Acquire));
  if (!inode.awaits_contents) note_object_size(inode.object, size);
  return size;
}

void with_bytes(Inode& inode, FunctionRef<void()> work) {
  // Discard instead of waiting: the search also explores the execution in which this call comes later.
  if (update(inode.busy, Order::Acquire, [](Value busy) { return write_if(busy == 0, 1); }) != 0) {
    discard_execution();
  }
  work();
  store(inode.busy, 0, Order::Release);
}

Result resize(Inode& inode, std::uint64_t size) {
  check_size(size);
  load_contents(inode);
  inode.may_have_changed = true;
  const Value seals = inode.kind == FileKind::Memory ? load(inode.seals) : 0;
  const bool may_grow = (seals & F_SEAL_GROW) == 0;
  // Setting the current size writes nothing, so ranks that all set the same size commute.
  const Value old_size = update(inode.object.size, Order::Relaxed,
                                [&](Value old) { return write_if(may_grow && old < size, size); });
  if (old_size < size && !may_grow) return -EPERM;
  if (old_size > size) {
    if ((seals & F_SEAL_SHRINK) != 0) return -EPERM;
    shrink(inode, size);
  }
  note_object_size(inode.object, size);
  return 0;
}

void extend(Inode& inode, std::uint64_t size, Order order) {
  update(inode.object.size, order, [&](Value old) { return write_if(old < size, size); });
}

bool sealed_below(Inode& inode, std::uint64_t size) {
  return inode.kind == FileKind::Memory && (load(inode.seals) & F_SEAL_GROW) != 0 && size_of(inode) < size;
}

Reservation reserve(Inode& inode, std::uint64_t start, std::uint64_t end) {
  check_size(end);
  if (!can_run_out(inode)) return Reservation::Made;
  const Value reserved = load(inode.object.reserved);
  if (end <= reserved) return Reservation::Made;
  if (inject(model::Fault::Space, "no space is left on the device")) return Reservation::NoSpace;
  if (start >= reserved + page_bytes) return Reservation::AfterHole;
  update(inode.object.reserved, Order::Relaxed,
         [&](Value old) { return write_if(old < end, whole_pages(end)); });
  return Reservation::Made;
}

}  // namespace shmcheck::sim::files
