// <threads.h>, which glibc builds on the POSIX objects.
#include <pthread.h>
#include <threads.h>

#include "shmcheck/sim/models/pthread/condition.hpp"
#include "shmcheck/sim/models/pthread/lifecycle.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

int status(int error) {
  switch (error) {
    case 0: return thrd_success;
    case EBUSY: return thrd_busy;
    case ETIMEDOUT: return thrd_timedout;
    default: return thrd_error;
  }
}

void add_threads(Imports& imports) {
  imports.model(
      "thrd_create", +[](ThreadHandle* handle, const void* routine, std::uint64_t argument) {
        return status(create_thread(handle, Claim::Joinable, routine, argument, "thrd_create"));
      });
  imports.model(
      "thrd_join",
      +[](ThreadHandle handle, int* result) { return status(join_thread(handle, result, "thrd_join")); });
  imports.model(
      "thrd_detach", +[](ThreadHandle handle) { return status(detach_thread(handle, "thrd_detach")); });
  imports.model(
      "thrd_exit", +[](int result) { leave_thread(static_cast<std::uint64_t>(result)); });
  imports.model("thrd_current", tell_own_handle);
  imports.model(
      "thrd_equal", +[](ThreadHandle first, ThreadHandle second) { return first == second ? 1 : 0; });
  imports.model(
      "call_once", +[](std::uint32_t* flag, const void* routine) { run_once(flag, routine, "call_once"); });
}

void add_mutexes(Imports& imports) {
  imports.model(
      "mtx_init", +[](Mutex* mutex, int type) {
        const std::uint8_t kind =
            (type & mtx_recursive) != 0 ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_NORMAL;
        return status(init_mutex(mutex, {.type = kind}, "mtx_init"));
      });
  imports.model(
      "mtx_destroy", +[](Mutex* mutex) { destroy_mutex(mutex, "mtx_destroy"); });
  imports.model(
      "mtx_lock", +[](Mutex* mutex) {
        begin_use(mutex, "mtx_lock");
        return status(conclude(lock_mutex(mutex, "mtx_lock")));
      });
  imports.model(
      "mtx_trylock", +[](Mutex* mutex) {
        begin_use(mutex, "mtx_trylock");
        return status(conclude(try_mutex(mutex, "mtx_trylock")));
      });
  imports.model(
      "mtx_timedlock", +[](Mutex* mutex, const timespec* time) {
        return status(lock_mutex_until(mutex, CLOCK_REALTIME, time, "mtx_timedlock"));
      });
  imports.model(
      "mtx_unlock", +[](Mutex* mutex) {
        begin_use(mutex, "mtx_unlock");
        require_held(mutex, "mtx_unlock");
        return status(conclude(unlock_mutex(mutex, "mtx_unlock")));
      });
}

void add_conditions(Imports& imports) {
  imports.model(
      "cnd_init", +[](Condition* condition) { return status(init_condition(condition, {}, "cnd_init")); });
  imports.model(
      "cnd_destroy", +[](Condition* condition) { destroy_condition(condition, "cnd_destroy"); });
  imports.model(
      "cnd_signal",
      +[](Condition* condition) { return status(signal_condition(condition, Audience::One, "cnd_signal")); });
  imports.model(
      "cnd_broadcast", +[](Condition* condition) {
        return status(signal_condition(condition, Audience::All, "cnd_broadcast"));
      });
  imports.model(
      "cnd_wait", +[](Condition* condition, Mutex* mutex) {
        return status(wait_for_condition(condition, mutex, std::nullopt, nullptr, "cnd_wait"));
      });
  imports.model(
      "cnd_timedwait", +[](Condition* condition, Mutex* mutex, const timespec* time) {
        check_read(time, sizeof *time, "cnd_timedwait");
        return status(wait_for_condition(condition, mutex, std::nullopt, time, "cnd_timedwait"));
      });
}

void add_keys(Imports& imports) {
  imports.model(
      "tss_create",
      +[](unsigned* key, const void* destructor) { return status(create_key(key, destructor)); });
  imports.model("tss_delete", delete_key);
  imports.model("tss_get", get_specific);
  imports.model(
      "tss_set", +[](unsigned key, void* value) { return status(set_specific(key, value)); });
}

}  // namespace

void add_c11_thread_imports(Imports& imports) {
  add_threads(imports);
  add_mutexes(imports);
  add_conditions(imports);
  add_keys(imports);
}

}  // namespace shmcheck::sim
