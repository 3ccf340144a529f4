// POSIX semaphores, unnamed and named.
#include <fcntl.h>
#include <semaphore.h>

#include <algorithm>
#include <array>
#include <climits>

#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/pthread/lost_wake_ups.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::uint32_t max_value = SEM_VALUE_MAX;

struct Semaphore {
  struct Attributes {
    std::uint16_t shared;
    std::uint16_t named;
  };

  Word<std::uint32_t> value;
  Attributes attributes;
  std::array<std::uint32_t, 6> unused;
};

static_assert(sizeof(Semaphore) == sizeof(sem_t));

int conclude_with_errno(int error) {
  if (error == 0) return conclude(0);
  describe("() = -1 {}", error_name(error));
  return fail_with(error);
}

bool is_shared(const Semaphore* semaphore, std::string_view operation) {
  return read_object(&semaphore->attributes, operation).shared != 0;
}

std::optional<Moment> latest_post(const void* semaphore) {
  static_cast<const Semaphore*>(semaphore)->value.load();
  bool was_empty = false;
  const std::optional<Moment> post = find_earlier_write([&](Value before, Value after) {
    was_empty = before == 0;
    return after > before;
  });
  return was_empty ? post : std::nullopt;
}

constexpr WakeRules semaphore_wake_rules{.latest_release = latest_post, .always_wakes = true};

int decrement(Semaphore* semaphore, Patience patience, std::string_view operation) {
  const auto attempt = [&] {
    bool taken = false;
    semaphore->value.update(Order::Acquire, [&](std::uint32_t& value) {
      taken = value > 0;
      if (taken) --value;
    });
    return taken;
  };
  patience.interruptible = true;
  const bool shared = is_shared(semaphore, operation);
  const Awaiting awaiting(semaphore);
  const WaitEnd end = can_lose_waiters(semaphore, shared)
                          ? acquire_or_sleep(semaphore, semaphore_wake_rules, attempt, patience)
                          : acquire(semaphore, shared, attempt, patience);
  if (end == WaitEnd::Done) return 0;
  return end == WaitEnd::TimedOut ? ETIMEDOUT : EINTR;
}

int wait_until(Semaphore* semaphore, clockid_t clock, const timespec* time, std::string_view operation) {
  begin_use(semaphore, operation);
  const std::optional<Patience> patience = patience_until(clock, time, operation);
  return conclude_with_errno(patience ? decrement(semaphore, *patience, operation) : EINVAL);
}

int semaphore_wait(Semaphore* semaphore) {
  begin_use(semaphore, "sem_wait");
  return conclude_with_errno(decrement(semaphore, {}, "sem_wait"));
}

int semaphore_trywait(Semaphore* semaphore) {
  begin_use(semaphore, "sem_trywait");
  return conclude_with_errno(decrement(semaphore, no_patience, "sem_trywait") == 0 ? 0 : EAGAIN);
}

int semaphore_timedwait(Semaphore* semaphore, const timespec* time) {
  return wait_until(semaphore, CLOCK_REALTIME, time, "sem_timedwait");
}

int semaphore_clockwait(Semaphore* semaphore, clockid_t clock, const timespec* time) {
  return wait_until(semaphore, clock, time, "sem_clockwait");
}

int semaphore_post(Semaphore* semaphore) {
  begin_use(semaphore, "sem_post");
  const bool shared = is_shared(semaphore, "sem_post");
  const bool has_sleepers = can_lose_waiters(semaphore, shared);
  bool was_empty = false;
  int error = 0;
  semaphore->value.update(Order::Release, [&](std::uint32_t& value) {
    was_empty = value == 0;
    error = value == max_value ? EOVERFLOW : 0;
    if (error == 0) ++value;
  });
  if (has_sleepers && was_empty) note_release(semaphore);
  announce_release(semaphore, shared);
  return conclude_with_errno(error);
}

int semaphore_getvalue(Semaphore* semaphore, int* result) {
  begin_call("sem_getvalue", Visibility::Observes, {reinterpret_cast<std::uintptr_t>(semaphore)});
  describe_place(semaphore, sizeof *semaphore);
  require_not_destroyed(semaphore, "sem_getvalue");
  const auto value = static_cast<int>(semaphore->value.load());
  describe("() gives {}", value);
  write_object(result, value, "sem_getvalue");
  return 0;
}

int semaphore_init(Semaphore* semaphore, int shared, unsigned value) {
  if (value > max_value) return fail_with(EINVAL);
  require_no_waiter(semaphore, "sem_init");
  write_object(semaphore, {Word<std::uint32_t>(value), {.shared = shared != 0}}, "sem_init");
  return 0;
}

int semaphore_destroy(Semaphore* semaphore) {
  begin_use(semaphore, "sem_destroy");
  semaphore->value.load();
  require_ordered_after_use("sem_destroy");
  require_no_waiter(semaphore, "sem_destroy");
  if (read_object(&semaphore->attributes, "sem_destroy").named != 0)
    end_with_misuse("sem_destroy", "of a named semaphore");
  mark_destroyed(semaphore, sizeof *semaphore, "sem_destroy");
  return conclude(0);
}

/// The semaphore's file in /dev/shm. Null, with `errno`, for a name that glibc rejects.
const char* file_name(std::string_view name) {
  constexpr std::string_view prefix = "sem.";
  name.remove_prefix(std::min(name.find_first_not_of('/'), name.size()));
  if (name.empty() || name.find('/') != std::string_view::npos) {
    errno = EINVAL;
    return nullptr;
  }
  if (prefix.size() + name.size() > NAME_MAX) {
    errno = ENAMETOOLONG;
    return nullptr;
  }
  return text("{}{}{}", prefix, name, '\0').data();
}

std::uint64_t operand(std::string_view name) { return std::hash<std::string_view>{}(name); }

void* open_semaphore(std::string_view name, int flags, mode_t mode, unsigned value) {
  const char* file = file_name(name);
  if (file == nullptr) return nullptr;
  // glibc looks at the value only once it has to create the semaphore.
  const bool bad_value = (flags & O_CREAT) != 0 && value > max_value;
  if (bad_value && (flags & O_EXCL) != 0) {
    errno = EINVAL;
    return nullptr;
  }
  const int creation = bad_value ? 0 : flags & (O_CREAT | O_EXCL);
  void* page = open_named_page(file, O_RDWR | creation, mode, [&](void* bytes) {
    write_object(static_cast<Semaphore*>(bytes), {Word<std::uint32_t>(value), {.shared = 1, .named = 1}},
                 "sem_open");
  });
  if (page == nullptr && bad_value && errno == ENOENT) errno = EINVAL;
  return page;
}

void* semaphore_open(const char* name_pointer, int flags, mode_t mode, unsigned value) {
  const std::string_view name = read_string(name_pointer, "sem_open");
  const bool creates = (flags & O_CREAT) != 0;
  begin_call("sem_open", creates ? Visibility::Changes : Visibility::Observes,
             {operand(name), static_cast<std::uint32_t>(flags)});
  void* page = open_semaphore(name, flags, creates ? mode : 0, value);
  const std::string_view outcome = page != nullptr ? "a semaphore" : error_name(errno);
  if (creates) {
    describe("(\"{}\", O_CREAT{}, value {}) = {}", name, (flags & O_EXCL) != 0 ? "|O_EXCL" : "", value,
             outcome);
  } else {
    describe("(\"{}\") = {}", name, outcome);
  }
  return page;
}

int semaphore_close(Semaphore* semaphore) {
  begin_call("sem_close", Visibility::Observes);
  return conclude_with_errno(close_named_page(semaphore) ? 0 : EINVAL);
}

int semaphore_unlink(const char* name_pointer) {
  const std::string_view name = read_string(name_pointer, "sem_unlink");
  begin_call("sem_unlink", Visibility::Changes, {operand(name)});
  const char* file = file_name(name);
  const int result = file == nullptr ? fail_with(errno == EINVAL ? ENOENT : errno) : unlink_shm_name(file);
  describe("(\"{}\") = {}", name, error_name(result == 0 ? 0 : errno));
  return result;
}

}  // namespace

void add_semaphore_imports(Imports& imports) {
  imports.model("sem_init", semaphore_init);
  imports.model("sem_destroy", semaphore_destroy);
  imports.model("sem_wait", semaphore_wait);
  imports.model("sem_trywait", semaphore_trywait);
  imports.model("sem_timedwait", semaphore_timedwait);
  imports.model("sem_clockwait", semaphore_clockwait);
  imports.model("sem_post", semaphore_post);
  imports.model("sem_getvalue", semaphore_getvalue);
  imports.model("sem_open", semaphore_open);
  imports.model("sem_close", semaphore_close);
  imports.model("sem_unlink", semaphore_unlink);
}

}  // namespace shmcheck::sim
