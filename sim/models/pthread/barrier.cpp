// POSIX barriers. The last thread to arrive is the serial one. A killed waiter has arrived, and never leaves.
#include <pthread.h>

#include <array>
#include <climits>

#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/models/kernel/futexes/wait_queue.hpp"
#include "shmcheck/sim/models/pthread/lost_wake_ups.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

struct BarrierAttributes {
  std::uint8_t shared;
  std::array<std::uint8_t, 3> unused;
};

struct Barrier {
  std::uint32_t parties;
  std::uint32_t incarnation;
  BarrierAttributes attributes;
  /// Tells a barrier from other bytes.
  std::uint32_t mark = 0xba221e2;
  std::array<std::uint32_t, 4> unused;
};

static_assert(sizeof(Barrier) == sizeof(pthread_barrier_t));
static_assert(sizeof(BarrierAttributes) == sizeof(pthread_barrierattr_t));

int barrier_init(Barrier* barrier, const BarrierAttributes* attributes, unsigned parties) {
  if (parties == 0 || parties >= INT_MAX) return EINVAL;
  require_no_waiter(barrier, "pthread_barrier_init");
  // Another thread could be about to wait. A shared barrier may be left over from an earlier process.
  readable_bytes(barrier, sizeof *barrier, "pthread_barrier_init");
  if (barrier->mark == Barrier().mark && barrier->attributes.shared == 0 && !is_last_thread())
    end_with_misuse("pthread_barrier_init",
                    "of a barrier that has not been destroyed, while other threads run");
  write_object(barrier, {parties, new_incarnation(), read_attributes(attributes, "pthread_barrier_init")},
               "pthread_barrier_init");
  return 0;
}

Barrier begin_barrier_call(const Barrier* address, std::string_view operation) {
  begin_use(address, operation);
  const Barrier barrier = read_object(address, operation);
  if (barrier.parties == 0) end_with_misuse(operation, "with a barrier that is not initialised");
  return barrier;
}

int barrier_destroy(Barrier* address) {
  const Barrier barrier = begin_barrier_call(address, "pthread_barrier_destroy");
  WaitQueue queue(address, barrier.attributes.shared != 0, barrier.incarnation);
  describe("(in glibc 2.23 and later, until a killed waiter leaves)");
  await([&] {
    const bool is_empty = queue.is_empty();
    require_no_waiter(address, "pthread_barrier_destroy");
    return is_empty;
  });
  mark_destroyed(address, sizeof *address, "pthread_barrier_destroy");
  address->mark = 0;
  return conclude(0);
}

int barrier_wait(Barrier* address) {
  const Barrier barrier = begin_barrier_call(address, "pthread_barrier_wait");
  const bool can_be_killed = can_lose_waiters(address, barrier.attributes.shared != 0);
  WaitQueue queue(address, barrier.attributes.shared != 0, barrier.incarnation);
  if (!queue.join_unless_last({barrier.incarnation, barrier.parties,
                               static_cast<std::uint32_t>(PTHREAD_BARRIER_SERIAL_THREAD)})) {
    describe("() = PTHREAD_BARRIER_SERIAL_THREAD");
    return PTHREAD_BARRIER_SERIAL_THREAD;
  }
  if (barrier.attributes.shared == 0 && in_shared_memory(address)) describe_private_sleep();
  if (can_be_killed) crash_point();
  WaitQueue::sleep({});
  return conclude(0);
}

}  // namespace

void add_barrier_imports(Imports& imports) {
  imports.model("pthread_barrier_init", barrier_init);
  imports.model("pthread_barrier_destroy", barrier_destroy);
  imports.model("pthread_barrier_wait", barrier_wait);

  using A = BarrierAttributes;
  imports.model("pthread_barrierattr_init", reset_attributes<A>);
  imports.model("pthread_barrierattr_destroy", destroy_attributes);
  imports.model("pthread_barrierattr_setpshared", set_attribute<A, &A::shared, PTHREAD_PROCESS_SHARED>);
  imports.model("pthread_barrierattr_getpshared", get_attribute<A, &A::shared>);
}

}  // namespace shmcheck::sim
