// fork, with the handlers of `pthread_atfork`.
#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

/// What `pthread_atfork` was given. It is in the program's heap, so that `fork` copies it.
struct ForkHandlers {
  const void* before;
  const void* in_parent;
  const void* in_child;
  const ForkHandlers* earlier;
};

ProcessLocal<const ForkHandlers*> latest_fork_handlers;
ProcessLocal<bool> has_unordered_handlers;

int register_fork_handlers(const void* before, const void* in_parent, const void* in_child) {
  const ForkHandlers*& latest = latest_fork_handlers.get();
  latest = new (heap_allocate(sizeof(ForkHandlers))) ForkHandlers{before, in_parent, in_child, latest};
  // With threads, the order of the list would depend on the order in which a graph is replayed.
  if (process_is_threaded() && latest->earlier != nullptr) has_unordered_handlers.get() = true;
  return 0;
}

/// Runs the handlers in the order of their registration.
void run_after_fork(const ForkHandlers* handlers, const void* ForkHandlers::*which) {
  if (handlers == nullptr) return;
  run_after_fork(handlers->earlier, which);
  if (handlers->*which != nullptr) call_program(handlers->*which);
}

void continue_in_child() {
  on_fork_in_child();
  run_after_fork(latest_fork_handlers.get(), &ForkHandlers::in_child);
}

pid_t fork_with_handlers() {
  const ForkHandlers* const latest = latest_fork_handlers.get();
  for (const ForkHandlers* handlers = latest; handlers != nullptr; handlers = handlers->earlier) {
    if (handlers->before != nullptr) call_program(handlers->before);
  }
  if (has_unordered_handlers.get()) unsupported("fork after several calls of pthread_atfork among threads");
  on_fork_in_parent();
  const pid_t child = fork_process(continue_in_child, [](int) { exit_process(0); });
  const int error = errno;
  run_after_fork(latest, &ForkHandlers::in_parent);
  errno = error;
  return child;
}

}  // namespace

void add_fork_imports(Imports& imports) {
  imports.model("fork", fork_with_handlers);
  imports.model("__register_atfork", register_fork_handlers);
}

}  // namespace shmcheck::sim::libc
