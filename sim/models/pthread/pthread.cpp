#include "shmcheck/sim/models/pthread/pthread.hpp"

#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/pthread/cancellation.hpp"
#include "shmcheck/sim/models/pthread/condition.hpp"
#include "shmcheck/sim/models/pthread/lifecycle.hpp"
#include "shmcheck/sim/models/pthread/lost_wake_ups.hpp"
#include "shmcheck/sim/models/pthread/mutex.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"
#include "shmcheck/sim/models/pthread/thread_attributes.hpp"

namespace shmcheck::sim {

void add_pthread_imports(Imports& imports) {
  for (const auto add :
       {add_barrier_imports, add_c11_thread_imports, add_cancellation_imports, add_condition_imports,
        add_key_imports, add_mutex_imports, add_once_imports, add_rwlock_imports, add_semaphore_imports,
        add_spinlock_imports, add_thread_attribute_imports, add_thread_imports, add_unwinding_imports})
    add(imports);
  process_hooks.on_thread_killed = [](bool is_cut_short) {
    if (is_cut_short) lose_wake_ups();
    abandon_rwlock_request();
    abandon_robust_mutexes();
  };
  on_fork_in_parent = bequeath_cancellation;
  on_fork_in_child = [] { keep_own_handle(), inherit_cancellation(); };
}

}  // namespace shmcheck::sim
