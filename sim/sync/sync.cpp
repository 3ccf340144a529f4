// Gathers the parts of the thread library.
#include "shmcheck/sim/sync/sync.hpp"

#include "shmcheck/sim/sync/condition.hpp"
#include "shmcheck/sim/sync/keys.hpp"
#include "shmcheck/sim/sync/mutex.hpp"
#include "shmcheck/sim/sync/once.hpp"
#include "shmcheck/sim/sync/parts.hpp"
#include "shmcheck/sim/sync/thread.hpp"
#include "shmcheck/sim/sync/thread_attributes.hpp"
#include "shmcheck/sim/sync/unwinding.hpp"
#include "shmcheck/sim/sync/wait_queue.hpp"

namespace shmcheck::sim {

void add_sync_imports(Imports& imports) {
  add_barrier_imports(imports);
  add_c11_thread_imports(imports);
  add_condition_imports(imports);
  add_key_imports(imports);
  add_mutex_imports(imports);
  add_once_imports(imports);
  add_rwlock_imports(imports);
  add_semaphore_imports(imports);
  add_spinlock_imports(imports);
  add_thread_attribute_imports(imports);
  add_thread_imports(imports);
  add_unwinding_imports(imports);
}

void abandon_thread_locks() {
  WaitQueue::abandon();
  abandon_robust_mutexes();
}

void reset_thread_after_fork() { keep_own_handle(); }

}  // namespace shmcheck::sim
