// Spin locks. As in glibc on x86-64, a free one holds 1, so one that is merely zeroed is locked.
#include "shmcheck/sim/models/pthread/objects.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

enum class SpinState : std::uint32_t { Locked, Free };
using SpinLock = Word<SpinState>;

bool is_taken(SpinState state) { return state != SpinState::Free; }

bool take_if_free(SpinState& state) {
  if (is_taken(state)) return false;
  state = SpinState::Locked;
  return true;
}

// No waiter sleeps, so a spin lock works between processes whatever `pshared` says.
int spin_init(SpinLock* lock, int) {
  write_object(lock, SpinLock(SpinState::Free), "pthread_spin_init");
  return 0;
}

int spin_destroy(SpinLock* lock) {
  check_write(lock, sizeof *lock, "pthread_spin_destroy");
  return 0;
}

int spin_lock(SpinLock* lock) {
  begin_call_on(lock, "pthread_spin_lock");
  lock->update_when_free(
      Order::Acquire, [](SpinState state) { return is_taken(state); },
      [](SpinState& state) { take_if_free(state); });
  return conclude(0);
}

int spin_trylock(SpinLock* lock) {
  begin_call_on(lock, "pthread_spin_trylock");
  bool taken = false;
  lock->update(Order::Acquire, [&](SpinState& state) { taken = take_if_free(state); });
  return conclude(taken ? 0 : EBUSY);
}

int spin_unlock(SpinLock* lock) {
  begin_call_on(lock, "pthread_spin_unlock");
  lock->store(SpinState::Free, Order::Release);
  return conclude(0);
}

}  // namespace

void add_spinlock_imports(Imports& imports) {
  imports.model("pthread_spin_init", spin_init);
  imports.model("pthread_spin_destroy", spin_destroy);
  imports.model("pthread_spin_lock", spin_lock);
  imports.model("pthread_spin_trylock", spin_trylock);
  imports.model("pthread_spin_unlock", spin_unlock);
}

}  // namespace shmcheck::sim
