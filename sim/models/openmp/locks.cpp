#include "shmcheck/sim/models/openmp/locks.hpp"

#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/models/openmp/parts.hpp"

namespace shmcheck::sim::openmp {
namespace {

struct NestLock {
  Lock lock;
  std::uint32_t depth;
};

std::uint32_t held_by_caller() { return owner_tag() << owner_shift; }

void wait_for(Lock* lock) {
  const Awaiting awaiting(lock);
  const std::uint32_t held = held_by_caller();
  lock->update_when_free(
      Order::Acquire, [](std::uint32_t state) { return state != 0; },
      [&](std::uint32_t& state) { state = state == 0 ? held : state; });
}

bool try_for(Lock* lock) {
  bool was_free = false;
  lock->update(Order::Acquire, [&](std::uint32_t& state) {
    was_free = state == 0;
    if (was_free) state = held_by_caller();
  });
  return was_free;
}

void require_owner(const Lock* lock, std::string_view operation) {
  const std::uint32_t owner = glance_at_owner(lock, operation);
  if (owner != owner_tag()) end_with_foreign_unlock(operation, "lock", owner);
}

template <class Object>
void init_lock(Object* lock) {
  require_idle_to_initialise(lock, sizeof *lock, "omp_init_lock");
  write_object(lock, Object(), "omp_init_lock");
}

void destroy_lock(Lock* lock) {
  begin_use(lock, "omp_destroy_lock");
  require_idle_to_destroy(lock, "omp_destroy_lock");
  mark_destroyed(lock, sizeof *lock, "omp_destroy_lock");
}

int test_lock(Lock* lock) {
  begin_use(lock, "omp_test_lock");
  const bool is_taken = try_for(lock);
  describe("({})", is_taken ? "taken" : "busy");
  return is_taken ? 1 : 0;
}

/// Returns the new depth, or 0 if `take` has failed.
int nest(NestLock* nested, std::string_view operation, FunctionRef<bool()> take) {
  begin_use(&nested->lock, operation);
  if (glance_at_owner(&nested->lock, operation) != owner_tag() && !take()) return 0;
  write_object(&nested->depth, read_object(&nested->depth, operation) + 1, operation);
  describe("(taken)");
  return static_cast<int>(nested->depth);
}

void unset_nest_lock(NestLock* nested) {
  constexpr std::string_view operation = "omp_unset_nest_lock";
  begin_use(&nested->lock, operation);
  require_owner(&nested->lock, operation);
  describe("(released)");
  write_object(&nested->depth, nested->depth - 1, operation);
  if (nested->depth == 0) nested->lock.store(0, Order::Release);
}

}  // namespace

void set_lock(Lock* lock, std::string_view operation) {
  begin_use(lock, operation);
  if (!lock_in_any_order(lock->target())) wait_for(lock);
  describe("(taken)");
}

void unset_lock(Lock* lock, std::string_view operation) {
  begin_use(lock, operation);
  describe("(released)");
  if (unlock_in_any_order(lock->target())) return;
  require_owner(lock, operation);
  lock->store(0, Order::Release);
}

void add_lock_routines(Imports& imports) {
  imports.model({"omp_init_lock", "omp_init_lock_with_hint"}, init_lock<Lock>);
  imports.model({"omp_init_nest_lock", "omp_init_nest_lock_with_hint"}, init_lock<NestLock>);
  imports.model({"omp_destroy_lock", "omp_destroy_nest_lock"}, destroy_lock);
  imports.model("omp_set_lock", [](Lock* lock) { set_lock(lock, "omp_set_lock"); });
  imports.model("omp_unset_lock", [](Lock* lock) { unset_lock(lock, "omp_unset_lock"); });
  imports.model("omp_test_lock", test_lock);
  imports.model("omp_set_nest_lock", [](NestLock* nested) {
    nest(nested, "omp_set_nest_lock", [&] { return wait_for(&nested->lock), true; });
  });
  imports.model("omp_test_nest_lock", [](NestLock* nested) {
    return nest(nested, "omp_test_nest_lock", [&] { return try_for(&nested->lock); });
  });
  imports.model("omp_unset_nest_lock", unset_nest_lock);
}

}  // namespace shmcheck::sim::openmp
