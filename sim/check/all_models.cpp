#include "shmcheck/sim/check/all_models.hpp"

#include "shmcheck/sim/models/annotations/annotations.hpp"
#include "shmcheck/sim/models/hooks/hooks.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/entropy.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/futexes/futexes.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/mpi/monitor.hpp"
#include "shmcheck/sim/models/openmp/openmp.hpp"
#include "shmcheck/sim/models/pmi/pmi.hpp"
#include "shmcheck/sim/models/pthread/cancellation.hpp"
#include "shmcheck/sim/models/pthread/pthread.hpp"

namespace shmcheck::sim {

static void judge_end() {
  judge_histories();
  report_leaks();
}

static Handled serve_any_interruption(Look look) {
  const Handled handled = serve_interruptions(look);
  return std::max(handled, serve_cancellation());
}

const Models& all_models() {
  static const Models all = [] {
    Models models{.start_rank = start_rank,
                  .crash_process = crash_process,
                  .stop_doomed_thread = stop_doomed_thread,
                  .judge_end = judge_end,
                  .end_if_death_is_tested = end_if_death_is_tested,
                  .handle_fault = handle_fault,
                  .is_interruptible = [] { return is_interruptible() || can_be_cancelled(); },
                  .signal_mask = signal_mask,
                  .has_interruption = [] { return has_interruption() || is_cancelled(); },
                  .serve_interruptions = serve_any_interruption,
                  .judge_plain_access = mpi::judge_plain_access,
                  .judge_atomic_access = mpi::judge_atomic_access,
                  .judge_free = mpi::judge_free,
                  .before_forgetting = mpi::catch_up_all,
                  .borrowed_thread_locals = openmp::thread_locals_of_task};
    for (const auto add :
         {add_access_hooks, add_atomic_hooks, add_loader_hooks, add_sanitizer_annotations,
          add_annotation_imports, add_syscall_import, add_clock_imports, add_entropy_imports,
          add_file_imports, add_futex_imports, add_process_imports, add_signal_imports, add_libc_imports,
          add_pthread_imports, openmp::add_imports, mpi::add_imports, add_pmi_imports})
      add(models.imports);
    return models;
  }();
  return all;
}

const Models& models_for(const model::Job& job) {
  if (!job.changed_orders) return all_models();
  static const Models with_changed_orders = [] {
    Models models = all_models();
    add_order_changes(models.imports);
    return models;
  }();
  return with_changed_orders;
}

}  // namespace shmcheck::sim
