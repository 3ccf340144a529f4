// One interned list for each host holds the waits. Of those in a cycle, the last to join it sees the others.
#include "shmcheck/sim/models/kernel/files/lock_cycles.hpp"

#include <algorithm>
#include <vector>

#include "shmcheck/sim/models/kernel/files/descriptors.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim::files {
namespace {

/// Linux's MAX_DEADLK_ITERATIONS: it misses a longer cycle.
constexpr int most_other_waits = 11;

struct LockWait {
  std::uint64_t thread;
  Id inode;
  Lock wanted;
};

using LockWaits = std::pmr::vector<LockWait>;

ExecutionLocal<ArenaMap<std::uint32_t, Cell>> waits_by_node;

/// Returns the list as it was before.
Value edit_waits(FunctionRef<void(LockWaits&)> edit) {
  return update(waits_by_node.get()[this_node()], Order::Relaxed, [&](Value old) {
    const std::span<const LockWait> known = interned_as<LockWait>(old);
    LockWaits waits(known.begin(), known.end(), arena());
    edit(waits);
    const Value changed = intern(std::as_bytes(std::span(waits)));
    return write_if(changed != old, changed);
  });
}

bool is_own_wait(const LockWait& wait) { return wait.thread == this_thread(); }

/// Whether a chain of at most `steps` of `others` leads from `wait` to a lock of the process `pid`.
bool leads_to(pid_t pid, const LockWait& wait, std::span<const LockWait> others, int steps) {
  for (const Lock& held : interned_as<Lock>(load(find_inode(wait.inode)->record_locks))) {
    if (held.file != 0 || !stops(held, wait.wanted)) continue;
    if (held.pid == pid) return true;
    const auto continues = [&](const LockWait& next) {
      return next.wanted.pid == held.pid && leads_to(pid, next, others, steps - 1);
    };
    if (steps != 0 && std::ranges::any_of(others, continues)) return true;
  }
  return false;
}

}  // namespace

bool can_be_in_a_cycle() {
  if (process_is_threaded()) return true;
  // Only the process itself changes its own entries, so the latest list has them in any order of replay.
  const pid_t own = pid_of(this_process());
  return std::ranges::any_of(process_files().record_locked, [&](const auto& entry) {
    return std::ranges::count(interned_as<Lock>(final_value(find_inode(entry.first)->record_locks)), own,
                              &Lock::pid) != 0;
  });
}

bool begin_lock_wait(Inode& inode, const Lock& wanted) {
  const LockWait own{this_thread(), inode.id, wanted};
  const Value others = edit_waits([&](LockWaits& waits) {
    waits.insert(std::ranges::lower_bound(waits, own.thread, {}, &LockWait::thread), own);
  });
  if (others == 0 || !leads_to(wanted.pid, own, interned_as<LockWait>(others), most_other_waits)) return true;
  bool has_changed = false;
  edit_waits([&](LockWaits& waits) {
    std::erase_if(waits, is_own_wait);
    has_changed = intern(std::as_bytes(std::span(waits))) != others;
  });
  // Linux looks for the cycle in one step. The search also runs this whole call after the other change.
  if (has_changed) discard_execution();
  return false;
}

void end_lock_wait() {
  edit_waits([](LockWaits& waits) { std::erase_if(waits, is_own_wait); });
}

void abandon_lock_waits() {
  const auto is_of_process = [](const LockWait& wait) { return wait.wanted.pid == pid_of(this_process()); };
  if (std::ranges::any_of(interned_as<LockWait>(final_value(waits_by_node.get()[this_node()])),
                          is_of_process))
    edit_waits([&](LockWaits& waits) { std::erase_if(waits, is_of_process); });
}

}  // namespace shmcheck::sim::files
