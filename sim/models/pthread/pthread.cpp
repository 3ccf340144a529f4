// Gathers the parts of the thread library.
#include "shmcheck/sim/models/pthread/pthread.hpp"

#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/pthread/condition.hpp"
#include "shmcheck/sim/models/pthread/keys.hpp"
#include "shmcheck/sim/models/pthread/lifecycle.hpp"
#include "shmcheck/sim/models/pthread/mutex.hpp"
#include "shmcheck/sim/models/pthread/once.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"
#include "shmcheck/sim/models/pthread/thread_attributes.hpp"
#include "shmcheck/sim/models/pthread/unwinding.hpp"

namespace shmcheck::sim {

void add_pthread_imports(Imports& imports) {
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
  process_hooks.on_thread_killed = abandon_robust_mutexes;
  on_fork_in_child = keep_own_handle;
}

}  // namespace shmcheck::sim
