// exit and its handlers, abort and assert.
#include <sys/wait.h>

#include <cassert>
#include <tuple>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"
#include "shmcheck/sim/models/libc/stream.hpp"

namespace shmcheck::sim {
namespace {

/// In the program's heap, so that `fork` copies it.
struct Handler {
  const void* function;
  void* argument;
  std::uint64_t depth;
  ThreadId thread;
  Handler* next;
};

struct Handlers {
  Handler* first;
};

ProcessLocal<Handlers> exit_handlers;
ThreadLocal<Handlers> thread_handlers;

// Handlers run latest first. Across threads, "latest" goes by causal depth, not by the order of replay.
void add_handler(Handlers& handlers, const void* function, void* argument) {
  const bool is_shared = &handlers == &exit_handlers.get() && process_is_threaded();
  if (is_shared) keep_all_orders();
  const Handler added{function, argument, causal_depth(), thread_key()};
  Handler** link = &handlers.first;
  while (*link != nullptr &&
         std::tie((*link)->depth, (*link)->thread) > std::tie(added.depth, added.thread)) {
    link = &(*link)->next;
  }
  auto* handler = new (heap_allocate(sizeof(Handler))) Handler(added);
  handler->next = std::exchange(*link, handler);
}

void run_handlers(Handlers& handlers) {
  while (const Handler* handler = handlers.first) {
    handlers.first = handler->next;
    call_program(handler->function, layout::address(handler->argument));
  }
}

int at_exit(const void* function, void* argument, void* /*module*/) {
  add_handler(exit_handlers.get(), function, argument);
  return 0;
}

int at_thread_exit(const void* function, void* argument, void* /*module*/) {
  add_handler(thread_handlers.get(), function, argument);
  return 0;
}

void finalize_module(void* /*module*/) { run_handlers(exit_handlers.get()); }

[[noreturn]] void exit_at_once(int status) { end_process(W_EXITCODE(status & 0xff, 0)); }

[[noreturn]] void abort_process() {
  finish_pending_access();
  end_if_death_is_tested(SIGABRT);
  end_with_finding(model::BugKind::Assertion, "abort was called");
}

[[noreturn]] void fail_assertion(const char* condition, const char* file, unsigned line,
                                 const char* function) {
  finish_pending_access();
  const std::string_view claim = read_string(condition, "assert");
  if (is_death_tested()) {
    libc::write_text(STDERR_FILENO, text("{}:{}: {}: Assertion `{}' failed.\n", read_string(file, "assert"),
                                         line, read_string(function, "assert"), claim));
  }
  end_if_death_is_tested(SIGABRT);
  end_with_finding(model::BugKind::Assertion, text("assertion failed: {}", claim));
}

}  // namespace

void run_thread_destructors() { run_handlers(thread_handlers.get()); }

void exit_process(int status) {
  finish_pending_access();
  run_thread_destructors();
  run_handlers(exit_handlers.get());
  const Image& image = this_image();
  const AddressRange destructors = image.program().destructors;
  for (std::uint64_t entry = destructors.end; entry > destructors.begin; entry -= sizeof(void*)) {
    call_program(*layout::pointer<void*>(image.bias() + entry - sizeof(void*)));
  }
  flush_streams();
  exit_at_once(status);
}

void libc::add_exit_imports(Imports& imports) {
  imports.model("exit", exit_process);
  imports.model("_exit", exit_at_once);
  imports.model("_Exit", exit_at_once);
  imports.model("__cxa_atexit", at_exit);
  imports.model("__cxa_thread_atexit_impl", at_thread_exit);
  imports.model("__cxa_finalize", finalize_module);
  imports.model("abort", abort_process);
  imports.model("__assert_fail", fail_assertion);
}

}  // namespace shmcheck::sim
