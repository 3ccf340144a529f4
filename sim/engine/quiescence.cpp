#include "shmcheck/sim/engine/quiescence.hpp"

#include "shmcheck/sim/engine/findings.hpp"
#include "shmcheck/sim/engine/news.hpp"
#include "shmcheck/sim/engine/scheduler.hpp"
#include "shmcheck/sim/os/file_system.hpp"

namespace shmcheck::sim {
namespace {

/// Starts after the current thread, so that threads which keep coming back take turns.
template <class Predicate>
Thread* next_thread(Predicate matches) {
  const Engine& state = engine();
  for (ThreadId step = 0, id = running().id; step < state.thread_bound; ++step) {
    if (++id == state.thread_bound) id = 0;
    if (matches(state.thread(id))) return &state.thread(id);
  }
  return nullptr;
}

/// Does not depend on which thread happens to be current.
template <class Predicate>
Thread* first_thread(Predicate matches) {
  for (ThreadId id = 0; id < engine().thread_bound; ++id) {
    if (matches(engine().thread(id))) return &engine().thread(id);
  }
  return nullptr;
}

auto has_status(Status status) {
  return [status](const Thread& thread) { return thread.status == status; };
}

bool is_live(const Thread& thread) {
  return thread.status != Status::Absent && thread.status != Status::Ended;
}

bool waits_in_vain(const Thread& thread) {
  return thread.status == Status::Discarded || (thread.status == Status::Waiting && has_news(thread));
}

Thread* earliest_deadline() {
  const auto due = [](const Thread& thread) {
    return thread.wait.deadline_ns ? thread.wait.deadline_ns : thread.wait.persists_until_ns;
  };
  Thread* earliest = nullptr;
  for (ThreadId id = 0; id < engine().thread_bound; ++id) {
    Thread& thread = engine().thread(id);
    if (is_live(thread) && due(thread) && (earliest == nullptr || due(thread) < due(*earliest)))
      earliest = &thread;
  }
  return earliest;
}

Thread& expired(Thread& thread, Expiry expiry) {
  engine().checkpoints.before_change(thread);
  thread.expiry = expiry;
  return thread;
}

}  // namespace

Thread& resolve_quiescence() {
  if (first_thread(is_live) == nullptr) {
    report_leaks();
    end_execution(Outcome::Complete);
  }
  if (Thread* thread = next_thread(has_status(Status::Stalled))) return *thread;
  if (engine().missed_write != model::none) end_execution(Outcome::Blocked);
  if (Thread* thread = first_thread(has_status(Status::Parked))) return *thread;
  Thread* dormant = next_thread(has_status(Status::Dormant));
  if (dormant != nullptr)
    assume("A thread that has done nothing but sleep for very long runs only when no other can.");
  if (first_thread(waits_in_vain) != nullptr) end_execution(Outcome::Blocked);

  const auto must_stop = [](const Thread& thread) {
    return is_live(thread) && thread.process->is_doomed && !thread.is_dying;
  };
  if (Thread* thread = first_thread(must_stop)) {
    assume("A thread that is waiting when its process ends is stopped only when no other thread can run.");
    return expired(*thread, Expiry::Killed);
  }
  if (Thread* thread = earliest_deadline())
    return expired(*thread, thread->wait.deadline_ns ? Expiry::Deadline : Expiry::Persist);
  if (dormant != nullptr) return *dormant;
  end_with_hang();
}

}  // namespace shmcheck::sim
