// Spin locks. As in glibc on x86-64, a free one holds 1, so one that is merely zeroed is locked.
#include "shmcheck/sim/models/pthread/objects.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

using SpinLock = Word<std::uint32_t>;
constexpr std::uint32_t spin_free = 1;

std::uint32_t taken_by_caller() { return owner_tag() << owner_shift; }

// No waiter sleeps, so a spin lock works between processes whatever `pshared` says.
int spin_init(SpinLock* lock, int) {
  require_idle_to_initialise(lock, sizeof *lock, "pthread_spin_init");
  write_object(lock, SpinLock(spin_free), "pthread_spin_init");
  return 0;
}

int spin_destroy(SpinLock* lock) {
  begin_use(lock, "pthread_spin_destroy");
  require_idle_to_destroy(lock, "pthread_spin_destroy");
  mark_destroyed(lock, sizeof *lock, "pthread_spin_destroy");
  return conclude(0);
}

int spin_lock(SpinLock* lock) {
  begin_use(lock, "pthread_spin_lock");
  const Awaiting awaiting(lock);
  const std::uint32_t taken = taken_by_caller();
  lock->update_when_free(
      Order::Acquire, [](std::uint32_t state) { return state != spin_free; },
      [&](std::uint32_t& state) { state = state == spin_free ? taken : state; });
  return conclude(0);
}

int spin_trylock(SpinLock* lock) {
  begin_use(lock, "pthread_spin_trylock");
  bool was_free = false;
  lock->update(Order::Acquire, [&](std::uint32_t& state) {
    was_free = state == spin_free;
    if (was_free) state = taken_by_caller();
  });
  return conclude(was_free ? 0 : EBUSY);
}

int spin_unlock(SpinLock* lock) {
  begin_use(lock, "pthread_spin_unlock");
  const std::uint32_t owner = glance_at_owner(lock, "pthread_spin_unlock");
  if (owner != owner_tag() && !has_inherited(lock, owner))
    end_with_foreign_unlock("pthread_spin_unlock", "spin lock", owner);
  lock->store(spin_free, Order::Release);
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
