// System V semaphores. A whole set is one interned list, so that a call of several operations is one step.
#include <sys/sem.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/files/descriptors.hpp"
#include "shmcheck/sim/models/kernel/files/system_v.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim::files {
namespace {

// Linux's SEMMSL, SEMOPM and SEMVMX.
constexpr int most_semaphores = 32'000;
constexpr std::size_t most_operations = 500;
constexpr int highest_count = 32'767;

/// The state of a set, as a sparse list: a missing entry is 0.
class SemaphoreSet {
 public:
  /// Pseudo-owners for `at`: the semaphores' values, and whether any `semop` has succeeded.
  static constexpr pid_t counts = 0;
  static constexpr pid_t was_operated_on = -1;

  explicit SemaphoreSet(Value state) {
    const std::span<const Entry> known = interned_as<Entry>(state);
    entries_.assign(known.begin(), known.end());
  }

  /// If `owner` is a pid, the entry is that process's SEM_UNDO adjustment.
  int& at(pid_t owner, int number) {
    const auto found = std::ranges::find_if(
        entries_, [&](const Entry& entry) { return entry.owner == owner && entry.number == number; });
    return (found != entries_.end() ? *found : entries_.emplace_back(Entry{owner, number, 0})).amount;
  }

  /// Sets a value as `semctl` does, which clears every process's SEM_UNDO adjustment of it.
  void assign(int number, int count) {
    std::erase_if(entries_, [&](const Entry& entry) {
      return entry.owner != was_operated_on && entry.number == number;
    });
    at(counts, number) = count;
  }

  void undo(pid_t owner) {
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      if (entries_[index].owner != owner) continue;
      const int amount = std::exchange(entries_[index].amount, 0);
      int& count = at(counts, entries_[index].number);
      count = std::clamp(count + amount, 0, highest_count);
    }
  }

  Value state() {
    std::erase_if(entries_, [](const Entry& entry) { return entry.amount == 0; });
    std::ranges::sort(entries_, {}, [](const Entry& entry) { return std::pair(entry.owner, entry.number); });
    return intern(std::as_bytes(std::span(entries_)));
  }

 private:
  struct Entry {
    pid_t owner;
    int number;
    int amount;
  };

  std::pmr::vector<Entry> entries_{arena()};
};

void edit_set(Inode& inode, FunctionRef<void(SemaphoreSet&)> edit) {
  update(inode.counts, Order::AcquireRelease, [&](Value old) {
    SemaphoreSet set(old);
    edit(set);
    return std::optional(set.state());
  });
}

/// Null if the set does not exist or has been removed.
const Keyed* find_set(int id) {
  const Keyed* const set = keyed_object(FileKind::Semaphores, id);
  return set == nullptr || is_removed(*set) ? nullptr : set;
}

int model_semget(key_t key, int count, int flags) {
  if (count < 0 || count > most_semaphores) return fail_with(EINVAL);
  return get_by_key("semget", FileKind::Semaphores, key, count, flags);
}

/// Applies a `semop` to `set`. Empty if the caller has to wait.
std::optional<Result> apply(std::span<const sembuf> operations, SemaphoreSet& set) {
  for (const sembuf& operation : operations) {
    const int count = set.at(SemaphoreSet::counts, operation.sem_num) += operation.sem_op;
    if (operation.sem_op == 0 ? count != 0 : count < 0)
      return (operation.sem_flg & IPC_NOWAIT) != 0 ? std::optional<Result>(-EAGAIN) : std::nullopt;
    if (count > highest_count) return -ERANGE;
    if ((operation.sem_flg & SEM_UNDO) == 0) continue;
    const int undone = set.at(pid_of(this_process()), operation.sem_num) -= operation.sem_op;
    if (undone > highest_count || undone < -highest_count - 1) return -ERANGE;
  }
  set.at(SemaphoreSet::was_operated_on, 0) = 1;
  return 0;
}

Result operate(int id, std::span<const sembuf> operations, const Patience& patience) {
  const Keyed* const found = find_set(id);
  if (found == nullptr) return -EINVAL;
  Inode& inode = *found->inode;
  bool alters = false;
  for (const sembuf& operation : operations) {
    if (operation.sem_num >= found->size) return -EFBIG;
    alters |= operation.sem_op != 0;
    if ((operation.sem_flg & SEM_UNDO) != 0) raise_flag(process_files().semaphores_to_undo[inode.id]);
  }
  if (!permits(inode, alters ? W_OK : R_OK)) return -EACCES;

  std::optional<Result> result;
  const auto attempt = [&] {
    result = -EIDRM;
    if (is_removed(*found)) return true;
    update(inode.counts, Order::AcquireRelease, [&](Value old) {
      SemaphoreSet set(old);
      result = apply(operations, set);
      return write_if(result == 0, set.state());
    });
    return result.has_value();
  };
  const WaitEnd end = await(attempt, patience);
  if (end == WaitEnd::Done) return result.value_or(0);
  return end == WaitEnd::TimedOut ? -EAGAIN : -EINTR;
}

int operation_call(std::string_view name, int id, const sembuf* given, std::size_t count,
                   const timespec* timeout) {
  if (count == 0 || count > most_operations) return fail_with(count == 0 ? EINVAL : E2BIG);
  check_read(given, count * sizeof *given, name);
  const std::span<sembuf> operations = arena_array<sembuf>(count);
  std::copy_n(given, count, operations.begin());
  Patience patience{.interruptible = true, .on_signal = OnSignal::Ends};
  if (timeout != nullptr) {
    const timespec time = read_object(timeout, name);
    if (!is_valid(time)) return fail_with(EINVAL);
    patience.deadline_ns = current_time_ns() + duration_ns(time);
  }
  begin(name, Visibility::Changes, id,
        operand({reinterpret_cast<const char*>(operations.data()), operations.size_bytes()}));
  std::string_view spelling;
  for (const sembuf& operation : operations) {
    if (recording()) spelling = text("{}, [{}] {:+}", spelling, operation.sem_num, operation.sem_op);
  }
  describe("({}{})", id, spelling);
  return conclude(operate(id, operations, patience), "{}{}", id, spelling);
}

int model_semop(int id, const sembuf* operations, std::size_t count) {
  return operation_call("semop", id, operations, count, nullptr);
}

int model_semtimedop(int id, const sembuf* operations, std::size_t count, const timespec* timeout) {
  return operation_call("semtimedop", id, operations, count, timeout);
}

Result read_set(const Keyed& found, int number, int command, long argument) {
  if (!permits(*found.inode, R_OK)) return -EACCES;
  SemaphoreSet set(load(found.inode->counts, Order::Acquire));
  if (command == GETVAL) return set.at(SemaphoreSet::counts, number);
  if (command == IPC_STAT) {
    assume("System V objects have no times, and do not show the pid of their last user.");
    // Programs wait for a time other than 0, to know that the set's creator has initialised it.
    const semid_ds status{.sem_perm = ownership_of(found),
                          .sem_otime = set.at(SemaphoreSet::was_operated_on, 0),
                          .sem_nsems = found.size};
    write_object(reinterpret_cast<semid_ds*>(argument), status, "semctl");
    return 0;
  }
  for (int index = 0; std::cmp_less(index, found.size); ++index) {
    write_object(reinterpret_cast<unsigned short*>(argument) + index,
                 static_cast<unsigned short>(set.at(SemaphoreSet::counts, index)), "semctl");
  }
  return 0;
}

Result write_set(const Keyed& found, int number, int command, long argument) {
  if (!permits(*found.inode, W_OK)) return -EACCES;
  const std::span<int> counts = arena_array<int>(command == SETVAL ? 1 : found.size);
  for (std::size_t index = 0; index < counts.size(); ++index) {
    counts[index] = command == SETVAL
                        ? static_cast<int>(argument)
                        : read_object(reinterpret_cast<unsigned short*>(argument) + index, "semctl");
    if (counts[index] < 0 || counts[index] > highest_count) return -ERANGE;
  }
  edit_set(*found.inode, [&](SemaphoreSet& set) {
    int next = command == SETVAL ? number : 0;
    for (const int count : counts) set.assign(next++, count);
  });
  return 0;
}

Result control_set(int id, int number, int command, long argument) {
  const Keyed* const found = find_set(id);
  const bool is_about_one = command == GETVAL || command == SETVAL;
  if (found == nullptr || (is_about_one && static_cast<std::size_t>(number) >= found->size)) return -EINVAL;
  if (command != IPC_RMID)
    return (command == SETVAL || command == SETALL ? write_set : read_set)(*found, number, command, argument);
  remove_key(*found);
  return 0;
}

std::string_view spell_set_command(int command) {
  switch (command) {
    case GETVAL: return "GETVAL";
    case GETALL: return "GETALL";
    case SETVAL: return "SETVAL";
    case SETALL: return "SETALL";
    case IPC_STAT: return "IPC_STAT";
    case IPC_RMID: return "IPC_RMID";
    default: unsupported(text("semctl with command {}", command));
  }
}

/// `argument` is the caller's `union semun`.
int model_semctl(int id, int number, int command, long argument) {
  const std::string_view name = spell_set_command(command);
  const bool changes = command == SETVAL || command == SETALL || command == IPC_RMID;
  begin("semctl", changes ? Visibility::Changes : Visibility::Observes, id, number, command,
        command == SETVAL ? static_cast<int>(argument) : 0);
  return conclude(control_set(id, number, command, argument), "{}, {}, {}", id, number, name);
}

}  // namespace

void undo_semaphore_operations(Id set) {
  if (!is_raised(process_files().semaphores_to_undo[set])) return;
  if (const Keyed* const found = find_set(static_cast<int>(set)))
    edit_set(*found->inode, [](SemaphoreSet& state) { state.undo(pid_of(this_process())); });
}

void add_semaphore_set_calls(Imports& imports) {
  add_system_call<model_semget>(imports, SYS_semget, {"semget"});
  add_system_call<model_semop>(imports, SYS_semop, {"semop"});
  add_system_call<model_semtimedop>(imports, SYS_semtimedop, {"semtimedop"});
  add_system_call<model_semctl>(imports, SYS_semctl, {"semctl"});
}

}  // namespace shmcheck::sim::files
