#include "shmcheck/sim/models/pthread/cancellation.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <map>

#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/pthread/lifecycle.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"

namespace shmcheck::sim {
namespace {

/// Those of POSIX that are modelled, by the names of their steps.
constexpr std::string_view cancellation_points[] = {"accept",
                                                    "close",
                                                    "cnd_timedwait",
                                                    "cnd_wait",
                                                    "connect",
                                                    "creat",
                                                    "epoll_pwait",
                                                    "epoll_pwait2",
                                                    "epoll_wait",
                                                    "eventfd_read",
                                                    "eventfd_write",
                                                    "fcntl wait",
                                                    "fdatasync",
                                                    "fsync",
                                                    "lockf wait",
                                                    "mq_receive",
                                                    "mq_send",
                                                    "mq_timedreceive",
                                                    "mq_timedsend",
                                                    "msync",
                                                    "open",
                                                    "openat",
                                                    "pause",
                                                    "poll",
                                                    "ppoll",
                                                    "pread",
                                                    "pselect",
                                                    "pthread_clockjoin_np",
                                                    "pthread_cond_clockwait",
                                                    "pthread_cond_timedwait",
                                                    "pthread_cond_wait",
                                                    "pthread_join",
                                                    "pthread_testcancel",
                                                    "pthread_timedjoin_np",
                                                    "pwrite",
                                                    "read",
                                                    "readv",
                                                    "recv",
                                                    "recvmsg",
                                                    "select",
                                                    "sem_clockwait",
                                                    "sem_timedwait",
                                                    "sem_wait",
                                                    "send",
                                                    "sendmsg",
                                                    "sigsuspend",
                                                    "sigtimedwait",
                                                    "sigwait",
                                                    "sigwaitinfo",
                                                    "sleep",
                                                    "waitid",
                                                    "waitpid",
                                                    "write",
                                                    "writev"};
static_assert(std::ranges::is_sorted(cancellation_points));

static_assert(PTHREAD_CANCEL_ENABLE == 0 && PTHREAD_CANCEL_DEFERRED == 0);
struct Cancellation {
  bool is_disabled;
  bool is_asynchronous;
  bool is_held_off;
  bool is_over;
  bool has_ended_call;
  bool is_requested_at_fork;
};

struct Cancellable {
  Cell request;
  /// Of the call that has been cancelled in its wait.
  model::Registers caller;
};

struct Cancellables {
  std::pmr::map<ThreadId, Cancellable> by_thread{arena()};
};

ThreadLocal<Cancellation> cancellation;
ExecutionLocal<Cancellables> cancellables;

Cancellable& own_cancellable() { return cancellables.get().by_thread[thread_key()]; }

void require_cancellations() {
  if (!interruptions().cancels_threads) require_refinements({.interruptions = {.cancels_threads = true}});
}

[[noreturn]] void leave_cancelled() {
  begin_step("cancelled");
  leave_thread(layout::address(PTHREAD_CANCELED));
}

void return_from_cancelled_call() {
  cancellation.get().has_ended_call = false;
  reopen_call(own_cancellable().caller);
  leave_cancelled();
}

template <bool Cancellation::*Setting>
int exchange_setting(int value, int* old) {
  if (value != 0 && value != 1) return EINVAL;
  const bool before = std::exchange(cancellation.get().*Setting, value != 0);
  if (old != nullptr) write_object(old, before ? 1 : 0, "write of a cancellation setting");
  if (!cancellation.get().is_asynchronous || !can_be_cancelled()) return 0;
  assume(
      "An asynchronous cancellation comes only at a call, an atomic access, or the next access after one.");
  begin_call("pthread_testcancel", Visibility::Observes);
  return 0;
}

// A loop may do nothing else, so it must have events before any run has shown a cancellation.
void test_cancel() {
  if (!interruptions().cancels_threads && !this_image().program().can_cancel) return;
  require_cancellations();
  begin_call("pthread_testcancel", Visibility::Observes);
}

}  // namespace

void request_cancellation(ThreadId thread) {
  require_cancellations();
  assume("A thread is cancelled only at the points that POSIX requires, and so never within `printf`.");
  store(cancellables.get().by_thread[thread].request, 1, Order::Release);
}

void bequeath_cancellation() {
  if (!interruptions().cancels_threads) return;
  begin_call("fork", Visibility::Observes);
  cancellation.get().is_requested_at_fork = load(own_cancellable().request, Order::Acquire) != 0;
}

void inherit_cancellation() {
  if (cancellation.get().is_requested_at_fork) own_cancellable().request.initial = 1;
}

void end_cancellation() { cancellation.get().is_over = true; }

bool is_call_cancelled() { return cancellation.get().has_ended_call; }

void without_cancellation(FunctionRef<void()> work) {
  cancellation.get().is_held_off = true;
  work();
  cancellation.get().is_held_off = false;
}

bool can_be_cancelled() {
  const Cancellation& own = cancellation.get();
  if (!interruptions().cancels_threads || own.is_disabled || own.is_held_off || own.is_over) return false;
  return own.is_asynchronous || std::ranges::binary_search(cancellation_points, call_progress().operation);
}

bool is_cancelled() { return can_be_cancelled() && load(own_cancellable().request) != 0; }

// A call that has begun first ends as if interrupted, which leaves every queue and takes a mutex back.
Handled serve_cancellation() {
  if (!can_be_cancelled() || load(own_cancellable().request, Order::Acquire) == 0) return Handled::Nothing;
  if (!call_progress().has_begun) leave_cancelled();
  end_cancellation();
  cancellation.get().has_ended_call = true;
  own_cancellable().caller = caller_registers();
  return_into("__shmcheck_cancelled");
  return Handled::Cancelled;
}

void add_cancellation_imports(Imports& imports) {
  imports.model("pthread_setcancelstate", exchange_setting<&Cancellation::is_disabled>);
  imports.model("pthread_setcanceltype", exchange_setting<&Cancellation::is_asynchronous>);
  imports.model("pthread_testcancel", test_cancel);
  imports.model("__shmcheck_cancelled", return_from_cancelled_call);
}

}  // namespace shmcheck::sim
