// A file's locks are one interned list. A lock owned by an open file stays listed after the last close, until
// a conflicting request finds the owner gone. So `close` does not write the list, and closes commute.
#include "shmcheck/sim/models/kernel/files/locks.hpp"

#include <sys/file.h>
#include <sys/syscall.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/descriptors.hpp"
#include "shmcheck/sim/models/kernel/files/lock_cycles.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim::files {
namespace {

using Locks = std::pmr::vector<Lock>;

bool is_stopped(Value list, const Lock& wanted) {
  return std::ranges::any_of(interned_as<Lock>(list), [&](const Lock& held) { return stops(held, wanted); });
}

const Lock* live_obstacle(Value list, const Lock& wanted) {
  for (const Lock& held : interned_as<Lock>(list)) {
    if (stops(held, wanted) && (held.file == 0 || is_still_open(held.file))) return &held;
  }
  return nullptr;
}

/// The list with `wanted` replacing its owner's locks in that range, and with conflicting locks removed.
Value with_lock(Value list, Lock wanted) {
  const Lock asked = wanted;
  Locks locks(arena());
  for (const Lock& held : interned_as<Lock>(list)) {
    if (stops(held, asked)) continue;
    const bool touches = held.first - 1 <= asked.last && asked.first - 1 <= held.last;
    if (!same_owner(held, asked) || !touches) {
      locks.push_back(held);
    } else if (held.type == asked.type) {
      wanted.first = std::min(wanted.first, held.first);
      wanted.last = std::max(wanted.last, held.last);
    } else {
      if (held.first < asked.first)
        locks.push_back({held.first, asked.first - 1, held.file, held.pid, held.type});
      if (held.last > asked.last)
        locks.push_back({asked.last + 1, held.last, held.file, held.pid, held.type});
    }
  }
  if (wanted.type != F_UNLCK) locks.push_back(wanted);
  std::ranges::sort(locks, {}, [](const Lock& lock) { return std::tuple(lock.first, lock.file, lock.pid); });
  return intern(std::as_bytes(std::span(locks)));
}

std::optional<Value> if_changed(Value old, Value changed) { return write_if(changed != old, changed); }

enum class Attempt : std::uint8_t {
  Taken,
  Refused,
  /// Refused, and the lock that the caller had is gone.
  Lost,
};

/// `flock` gives up the old lock before it asks for one of the other type; `fcntl` keeps it.
Attempt try_lock(Cell& list, const Lock& wanted, bool gives_up_old) {
  Lock nothing = wanted;
  nothing.type = F_UNLCK;
  const auto after_refusal = [&](Value old) { return gives_up_old ? with_lock(old, nothing) : old; };
  const Order order = wanted.type == F_UNLCK ? Order::Release : Order::AcquireRelease;
  const Value seen = update(list, order, [&](Value old) {
    return if_changed(old, is_stopped(old, wanted) ? after_refusal(old) : with_lock(old, wanted));
  });
  if (!is_stopped(seen, wanted)) return Attempt::Taken;
  const Value left = after_refusal(seen);
  if (live_obstacle(left, wanted) != nullptr) return left == seen ? Attempt::Refused : Attempt::Lost;
  const auto take_over = [&](Value old) { return write_if(old == left, with_lock(old, wanted)); };
  // The list changed after the first update. The search also runs this whole call after that change.
  if (update(list, order, take_over) != left) discard_execution();
  return Attempt::Taken;
}

/// The descriptor that a request came through, and the list that it is about.
struct LockedFile {
  int descriptor;
  OpenFile& file;
  Cell& list;
};

Result wait_for_lock(const LockedFile& locked, const Lock& wanted, bool gives_up_old) {
  Attempt attempt = Attempt::Refused;
  const auto progress = [&] {
    return (attempt = try_lock(locked.list, wanted, gives_up_old)) != Attempt::Refused;
  };
  while (attempt != Attempt::Taken) {
    if (const Result error = wait_on(locked.descriptor, locked.file, progress)) return error;
  }
  return 0;
}

Result set_lock(const LockedFile& locked, const Lock& wanted, bool waits, bool gives_up_old) {
  if (const int error = wanted.type == F_UNLCK ? 0 : inject_error({ENOLCK})) return -error;
  if (!waits || wanted.type == F_UNLCK)
    return try_lock(locked.list, wanted, gives_up_old) == Attempt::Taken ? 0 : -EAGAIN;
  if (wanted.file != 0 || !can_be_in_a_cycle()) return wait_for_lock(locked, wanted, gives_up_old);
  if (try_lock(locked.list, wanted, gives_up_old) == Attempt::Taken) return 0;
  if (!begin_lock_wait(locked.file.inode, wanted)) return -EDEADLK;
  const Result result = wait_for_lock(locked, wanted, gives_up_old);
  end_lock_wait();
  return result;
}

Lock owned_by(OpenFile& file) {
  file.published = true;
  return {.file = file.first_hold->id};
}

/// F_GETLK shows the pid to others.
Lock owned_by_process() { return {.pid = disclose_pid(this_process())}; }

Result lock_whole(int descriptor, int operation) {
  const int kind = operation & ~LOCK_NB;
  if (kind != LOCK_SH && kind != LOCK_EX && kind != LOCK_UN) return -EINVAL;
  OpenFile* const file = open_file_of(descriptor);
  if (file == nullptr) return -EBADF;
  Lock wanted = owned_by(*file);
  wanted.type = kind == LOCK_SH ? F_RDLCK : kind == LOCK_EX ? F_WRLCK : F_UNLCK;
  return set_lock({descriptor, *file, file->inode.whole_locks}, wanted, (operation & LOCK_NB) == 0, true);
}

int model_flock(int descriptor, int operation) {
  begin("flock", Visibility::Changes, descriptor, operation);
  const std::string_view spelling = spell_flags(
      operation, {{LOCK_SH, "LOCK_SH"}, {LOCK_EX, "LOCK_EX"}, {LOCK_UN, "LOCK_UN"}, {LOCK_NB, "LOCK_NB"}});
  describe("({}, {})", descriptor, spelling);
  return conclude(lock_whole(descriptor, operation), "{}, {}", descriptor, spelling);
}

Result find_range(OpenFile& file, const struct flock& request, Lock& lock) {
  std::int64_t base = 0;
  if (request.l_whence == SEEK_CUR) {
    base = static_cast<std::int64_t>(file.offset.get(file.shared()));
  } else if (request.l_whence == SEEK_END) {
    base = static_cast<std::int64_t>(size_of(file.inode));
  } else if (request.l_whence != SEEK_SET) {
    return -EINVAL;
  }
  if (__builtin_add_overflow(base, request.l_start, &lock.first)) return -EOVERFLOW;
  if (lock.first < 0) return -EINVAL;
  if (request.l_len > 0 && __builtin_add_overflow(lock.first, request.l_len - 1, &lock.last))
    return -EOVERFLOW;
  if (request.l_len < 0) {
    lock.last = lock.first - 1;
    lock.first += request.l_len;
  }
  return lock.first < 0 ? -EINVAL : 0;
}

void report_obstacle(Cell& list, const Lock& wanted, struct flock& request) {
  const Lock* const held = live_obstacle(load(list, Order::Acquire), wanted);
  request.l_type = static_cast<short>(held == nullptr ? F_UNLCK : held->type);
  if (held == nullptr) return;
  request.l_whence = SEEK_SET;
  request.l_start = held->first;
  request.l_len = held->last == end_of_file ? 0 : held->last - held->first + 1;
  request.l_pid = held->pid;
}

bool only_asks(int command) { return command == F_GETLK || command == F_OFD_GETLK; }

bool waits_for_lock(int command) { return command == F_SETLKW || command == F_OFD_SETLKW; }

Result lock_record(int descriptor, int command, struct flock& request) {
  OpenFile* const file = open_file_of(descriptor);
  if (file == nullptr) return -EBADF;
  const bool by_process = command == F_GETLK || command == F_SETLK || command == F_SETLKW;
  Lock wanted = by_process ? owned_by_process() : owned_by(*file);
  wanted.type = request.l_type;
  if (const Result error = find_range(*file, request, wanted)) return error;
  if (wanted.type != F_RDLCK && wanted.type != F_WRLCK && (wanted.type != F_UNLCK || only_asks(command)))
    return -EINVAL;
  if (!only_asks(command) && wanted.type != F_UNLCK &&
      !(wanted.type == F_RDLCK ? file->readable() : file->writable())) {
    return -EBADF;
  }
  if (!by_process && request.l_pid != 0) return -EINVAL;
  if (only_asks(command)) {
    report_obstacle(file->inode.record_locks, wanted, request);
    return 0;
  }
  if (by_process) raise_flag(process_files().record_locked[file->inode.id]);
  return set_lock({descriptor, *file, file->inode.record_locks}, wanted, waits_for_lock(command), false);
}

std::string_view spell_type(int type) {
  return type == F_RDLCK ? "F_RDLCK" : type == F_WRLCK ? "F_WRLCK" : "F_UNLCK";
}

int model_lockf(int descriptor, int command, off_t length) {
  begin(command == F_LOCK ? "lockf wait" : "lockf",
        command == F_TEST ? Visibility::Observes : Visibility::Changes, descriptor, command, length);
  describe("({}, {}, {})", descriptor, command, length);
  struct flock request {
    .l_type = F_WRLCK, .l_whence = SEEK_CUR, .l_len = length
  };
  Result result = -EINVAL;
  if (command == F_TEST) {
    // glibc implements F_TEST as a query for a read lock.
    request.l_type = F_RDLCK;
    result = lock_record(descriptor, F_GETLK, request);
    if (result == 0 && request.l_type != F_UNLCK) result = -EACCES;
  } else if (command == F_LOCK || command == F_TLOCK || command == F_ULOCK) {
    if (command == F_ULOCK) request.l_type = F_UNLCK;
    result = lock_record(descriptor, command == F_LOCK ? F_SETLKW : F_SETLK, request);
  }
  return conclude(result, "{}, {}, {}", descriptor, command, length);
}

}  // namespace

int control_record_lock(int descriptor, int command, std::string_view command_name, struct flock* request) {
  const struct flock asked = read_object(request, "fcntl");
  begin(waits_for_lock(command) ? "fcntl wait" : "fcntl",
        only_asks(command) ? Visibility::Observes : Visibility::Changes, descriptor, command, asked.l_type,
        asked.l_start, asked.l_len);
  describe("({}, {}, {})", descriptor, command_name, spell_type(asked.l_type));
  struct flock answer = asked;
  const Result result = lock_record(descriptor, command, answer);
  if (result == 0 && only_asks(command)) write_object(request, answer, "fcntl");
  return conclude(result, "{}, {}, {} from {}, length {}", descriptor, command_name,
                  spell_type(answer.l_type), answer.l_start, answer.l_len);
}

void release_record_locks(Inode& inode) {
  if (!is_raised(process_files().record_locked[inode.id])) return;
  try_lock(inode.record_locks, owned_by_process(), false);
}

void add_lock_calls(Imports& imports) {
  add_system_call<model_flock>(imports, SYS_flock, {"flock"});
  imports.model({"lockf", "lockf64"}, model_lockf);
}

}  // namespace shmcheck::sim::files
