// Futex waits whose sleep makes no difference. The thread waits before its call until the word has changed,
// and gets EAGAIN, as a slow thread would.
//
// A sleep adds nothing to that if the thread cannot tell 0 from EAGAIN, if whoever changes the word at once
// wakes all its sleepers, and if no other wake can find one.
#include <algorithm>
#include <cerrno>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/reductions/results.hpp"

namespace shmcheck::sim {
namespace {

struct Sleep {
  Subject subject;
  FutexQueue queue;
  Value expected;
  /// The read that found the word changed; `none` while the thread waits.
  EventId read = none;
};

struct WakeCall {
  FutexQueue queue;
  ThreadId thread;
  /// The index of its first event.
  std::uint32_t index;
  /// It wakes every sleeper, and the caller does not look at how many there were.
  bool is_for_all;
};

struct FutexCalls {
  ArenaList<Sleep*> sleeps;
  ArenaList<WakeCall> wakes;
};

ExecutionLocal<FutexCalls> futex_calls;

/// The write that the thread made just before the call, with at most fences in between; or `none`.
EventId write_before(const Graph& graph, const WakeCall& wake) {
  for (std::uint32_t index = wake.index; index-- > 0;) {
    const EventId id = graph.events_of(wake.thread)[index];
    if (graph[id].kind != EventKind::Fence) return is_write(graph[id]) ? id : none;
  }
  return none;
}

/// Whether a sleep on the write at `position` would end just when that is overwritten by another value.
bool ends_with_change(const Sleep& sleep, model::Position position) {
  const Graph& graph = *engine().graph;
  const Event& read = graph[sleep.read];
  const EventId slept_on = graph.write_at(read.location, position);
  const EventId call = graph.events_of(read.thread)[read.index - 1];
  const EventId next = graph.write_at(read.location, position + 1);
  bool is_woken = graph[next].value == sleep.expected;
  for (const WakeCall& wake : futex_calls.get().wakes) {
    if (wake.queue != sleep.queue) continue;
    // Its first event is a fence, and its second looks at the sleepers.
    const Event looks{.thread = wake.thread, .index = wake.index + 1};
    if (graph.depends_on(call, looks) || (slept_on != none && graph.depends_on(slept_on, looks)) ||
        graph.depends_on(graph.events_of(wake.thread)[wake.index - 1], read))
      continue;
    const EventId write = write_before(graph, wake);
    if (!wake.is_for_all || write == none || graph[write].location != read.location ||
        graph[write].position <= position || graph[write].value == sleep.expected)
      return false;
    is_woken |= write == next;
  }
  return is_woken;
}

bool adds_nothing(const Sleep& sleep) {
  if (sleep.read == none) return false;
  const Graph& graph = *engine().graph;
  const Event& read = graph[sleep.read];
  const EventId call = graph.events_of(read.thread)[read.index - 1];
  for (model::Position position = graph.position_of(read); position > 0; --position) {
    if (graph.is_known_at(graph.write_at(read.location, position), call)) break;
    if (graph.value_at(read.location, position - 1) == sleep.expected &&
        !ends_with_change(sleep, position - 1))
      return false;
  }
  return true;
}

}  // namespace

std::optional<WaitEnd> await_change(const Target& word, Value expected, FutexQueue queue,
                                    const Patience& patience) {
  const Subject subject = subject_of(Reduction::Sleeps, word.address);
  Thread& self = running();
  if (!may_reduce(subject) || self.loops.is_skipping()) return std::nullopt;
  engine().reductions.used.add(Reduction::Sleeps);
  const std::optional<std::uint32_t> errno_reads = errno_reads_if_alike_to_success(EAGAIN);
  if (!errno_reads) return refuse(subject), std::nullopt;
  Sleep& sleep = *futex_calls.get().sleeps.push_back(&make<Sleep>(subject, queue, expected));
  const WaitEnd end = await([&] { return !peek(word, expected); }, patience);
  if (end != WaitEnd::Done) return refuse(subject), end;
  sleep.read = self.last_event;
  // The turn must not be dropped as a stutter, since blocked executions are not judged.
  if (!is_quiet(*engine().graph, (*engine().graph)[sleep.read])) note_private_change();
  self.reductions.errno_subject = subject;
  self.reductions.errno_reads_left = *errno_reads;
  return end;
}

void note_futex_wake(FutexQueue queue, bool wakes_all) {
  Thread& self = running();
  if (!may_reduce(Reduction::Sleeps) || self.loops.is_skipping()) return;
  futex_calls.get().wakes.push_back({queue, self.id, self.executed, wakes_all && is_result_dead()});
  self.reductions.after_wake = self.executed + 1;
}

// It would not have been a failed turn if its wake had found a sleeper.
[[gnu::cold, gnu::noinline]] void note_wake_in_failed_turn() {
  missed_limits().refused.add(Reduction::Sleeps);
}

void keep_sleeps_so_far() {
  for (const Sleep* sleep : futex_calls.get().sleeps) refuse(sleep->subject);
}

void note_errno_read() {
  ThreadReductions& own = running().reductions;
  if (own.errno_subject && errno == EAGAIN && own.errno_reads_left-- == 0) refuse(*own.errno_subject);
}

void judge_sleeps() {
  const Engine& state = engine();
  const bool hangs = state.outcome == Outcome::Finding && state.finding.kind == model::BugKind::Hang;
  if (!state.reductions.used.has(Reduction::Sleeps) || (state.outcome != Outcome::Complete && !hangs)) return;
  for (const Sleep* sleep : futex_calls.get().sleeps) {
    if (!adds_nothing(*sleep)) refuse(sleep->subject);
  }
}

}  // namespace shmcheck::sim
