// The state that the parts of the engine share. Hooks get no context, so there is one per process.
#pragma once

#include <array>
#include <bitset>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "shmcheck/model/records/report.hpp"
#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/models.hpp"
#include "shmcheck/sim/arch/address_uses.hpp"
#include "shmcheck/sim/arch/trial.hpp"
#include "shmcheck/sim/base/rare.hpp"
#include "shmcheck/sim/run/core/access_sites.hpp"
#include "shmcheck/sim/run/core/arena.hpp"
#include "shmcheck/sim/run/core/checkpoints.hpp"
#include "shmcheck/sim/run/core/closing_loops.hpp"
#include "shmcheck/sim/run/core/dead_frames.hpp"
#include "shmcheck/sim/run/core/failed_turns.hpp"
#include "shmcheck/sim/run/core/fibers.hpp"
#include "shmcheck/sim/run/core/lessons.hpp"
#include "shmcheck/sim/run/core/line_notes.hpp"
#include "shmcheck/sim/run/core/long_runs.hpp"
#include "shmcheck/sim/run/core/optimisations.hpp"
#include "shmcheck/sim/run/core/outcome.hpp"
#include "shmcheck/sim/run/core/strategy.hpp"
#include "shmcheck/sim/run/core/thread_state.hpp"
#include "shmcheck/sim/run/core/unset_reads.hpp"
#include "shmcheck/sim/space/host_memory.hpp"
#include "shmcheck/sim/space/shadow.hpp"
#include "shmcheck/sim/space/shared_store.hpp"

namespace shmcheck::sim {

class Recorder;

/// What the engine records about an event when it runs, beyond the graph's `Event`.
struct EventNote {
  /// The thread's `time_ns` and `slept_ns` just after the event.
  std::uint64_t time_ns = 0;
  std::uint64_t slept_ns = 0;
  /// The event is part of a stutter, so it wakes no waiter.
  bool is_idle = false;
  /// `ExecutionState::spot` just before the event.
  Checkpoints::Spot spot = 0;
};

/// A thread's events from index `first` to `end`, which `judge_watched_turns` may find to be a cut.
struct WatchedTurn {
  ThreadId thread;
  std::uint32_t first;
  std::uint32_t end;
  bool is_skip;
};

/// A condition wait that has not woken spuriously. `first` is the index of its thread's next event.
struct WatchedWait {
  ThreadId thread;
  std::uint32_t first;
  std::uint64_t context;
};

/// The progress of the current look-ahead; see waiting/dry_run.hpp.
struct LookAhead {
  std::uint32_t limit = 0;
  std::uint32_t calls = 0;
  std::uint64_t start_bytes = 0;
  std::uint32_t start_ms = 0;
  std::uint64_t start_effort = 0;
  EventId plan = none;
  std::uint64_t loop = 0;
  std::uint64_t halfway_slept_ns = 0;
  std::uint32_t halfway_calls = 0;
  /// The limit is reached, and the loop is now followed to see whether it closes in.
  bool is_past_limit = false;
  /// The loops are followed as at the limit, but the look-ahead goes on afterwards.
  bool is_first_glance = false;
};

/// A thread whose loop is being judged, as long as `Engine::progress` has this value; see core/silence.hpp.
struct SilentThread {
  ThreadId id = none;
  std::uint64_t progress = 0;
  /// The `processor_ms` at which this silence was first judged.
  std::uint32_t since_ms = 0;
  /// After how many it is next looked at.
  std::uint64_t instructions = 0;
  arch::Trends trends;
};

/// The state that each execution starts afresh, and that a checkpoint copies whole.
struct ExecutionState {
  Strategy* strategy = nullptr;
  Graph* graph = nullptr;
  Recorder* recorder = nullptr;
  bool is_search = false;
  RareFlag is_scripted;
  RareFlag is_long;
  /// Whether `Refinements::interruptions` has any, and any signals.
  RareFlag has_interruptions;
  RareFlag has_signals;
  /// `is_scripted` or `has_interruptions`: no access takes the fast path.
  RareFlag checks_slowly;
  RareFlag has_slept;
  bool was_spurious = false;
  /// A thread has gone on after a turn that made it wait, which therefore stays in the graph.
  bool holds_failed_turn = false;
  /// A timed wait expired while another thread's loop was only assumed to be endless.
  bool has_passed_endless_loop = false;
  RareFlag is_joint_dry_run;
  /// Accesses have met that are not events on one location, so the values that they read mean nothing.
  bool lacks_refinement = false;
  /// A thread waits for good on a stale read, so the execution is blocked and goes on only to find races.
  bool has_stale_wait = false;
  /// While `confirm_waits` is at work: its first event, and the thread to whose turn the others react.
  EventId confirming_from = none;
  ThreadId driver = none;
  ArenaList<WatchedTurn> watched_turns;
  ArenaList<WatchedWait> watched_condition_waits;
  ArenaList<LentFrame> lent_frames;
  ArenaList<LineVisit> line_visits;
  ExecutionReductions reductions;
  /// No checkpoint is taken once more events than this have run.
  EventId last_checkpoint = 0;
  Thread* current = nullptr;
  ThreadId thread_bound = 0;
  /// Threads from 1 up to this number have ended. Thread 0 is left out, as it often waits for the others.
  ThreadId first_unended = 1;
  /// How many of the graph's events have yet to run. New events are added only when this is 0.
  std::uint32_t unreplayed = 0;
  std::uint32_t events_run = 0;
  /// Every event below `first_unrun` has run, and none from `run_bound` on has.
  EventId first_unrun = 0;
  EventId run_bound = 0;
  /// The latest place at which a checkpoint could have been taken.
  Checkpoints::Spot spot = 0;
  std::uint32_t open_updates = 0;
  /// In a long run: for how many more steps the running thread is scheduled.
  std::uint32_t burst = 0;
  /// The number of waiting threads with a `Wait::last_read`, and a write that one of them has missed.
  std::uint32_t watched_waits = 0;
  EventId missed_write = none;
  std::uint32_t faults_fired = 0;
  /// One bit for each `model::Fault`.
  std::uint32_t fired_kinds = 0;
  /// A count of the work that is not events, such as plain accesses and skipped calls.
  std::uint64_t effort = 0;
  std::uint64_t scanned_writes = 0;
  /// The cost of starting the ranks, in the unit of checkpoints: bytes that could be copied in the same time.
  std::uint64_t start_up_cost = 0;
  /// The size of all processes' globals, heaps and private mappings.
  std::uint64_t private_bytes = 0;
  /// Grows whenever a shared mapping is removed or protected, or its object shrinks.
  std::uint32_t mapping_changes = 0;
  Outcome outcome = Outcome::Complete;
  /// With `Outcome::Revised`: the first event that has to run again.
  EventId revised_from = 0;
};

/// A strategy that is busy is no silent thread, and must stop in time too.
void note_long_decision();

struct Engine : ExecutionState {
  Engine(model::Job simulated_job, Programs job_programs, const Models& all, void (*thread_entry)())
      : job(std::move(simulated_job)), programs(std::move(job_programs)), models(all), fibers(thread_entry) {}

  Thread& thread(ThreadId id) const { return *threads[id]; }
  /// A run that confirms or records another must not end early.
  bool is_overdue() const {
    return is_time_up && !is_scripted && long_run.recorder == nullptr && is_time_up();
  }
  /// The recorder of the lanes and their output, which misses no part of a run.
  Recorder* lane_recorder() const { return is_long ? long_run.recorder : recorder; }
  [[gnu::cold]] Premises& missed_premises() { return missed ? *missed : missed.emplace(); }

  /// Aligned as `Thread::id` is.
  alignas(ExecutionState) model::Job job;
  Programs programs;
  /// By path: the other files that the job has tried to execute. Null for one that we did not build.
  std::map<std::string, std::shared_ptr<const Program>, std::less<>> executed_programs;
  const Models& models;
  /// One bit for each `model::Fault`.
  std::uint32_t enabled_faults = 0;
  Optimisations optimisations;
  RunPlan plan{};
  /// The script already has every turn that confirms a wait, so the run adds none and does not look ahead.
  bool trusts_script = false;
  bool trap_at_failure = false;
  /// See `Simulator::set_impatient`.
  bool is_impatient = false;

  bool observes_reaping = false;

  GateTable gates{models.imports};
  Arena arena;
  Shadow shadow;
  SharedStore store;
  HostMemory host_memory;
  model::Consistency consistency{job.memory_model, note_long_decision};
  std::vector<std::unique_ptr<Thread>> threads;
  Fibers fibers;
  Checkpoints checkpoints;
  std::vector<EventNote> notes;
  /// While the graph is replayed: the first event that has yet to run, a write that this waits for, and so
  /// on.
  std::vector<EventId> replay_goals;
  /// Below this graph size, `notes` has room and the job's limit of events is not reached.
  std::uint32_t event_bound = 0;

  /// Grows with each run, event and skipped call. The watchdog reports a hang if it stands still.
  std::uint64_t progress = 0;
  std::uint64_t switches = 0;
  model::Finding finding;
  LongRun long_run;

  // These survive when a run is revised and starts again.
  LookAhead look_ahead;
  ClosingLoops closing_loops;
  SilentThread silent;
  /// The graph's size at the last dry run of all threads, and whether it saw a loop end that has yet to end.
  EventId dry_run_at = none;
  bool some_loop_ends = false;

  // The remaining members accumulate over all executions.
  /// A bit, by hash, for each `CallHistory::place` that is known to be in a loop. Its first call gets a
  /// snapshot too.
  std::bitset<1 << 12> loop_contexts;
  /// `loop_contexts` for later executions. Sampling defers the update, so that a rerun judges turns alike.
  std::bitset<1 << 12> next_loop_contexts;
  FailedTurns failed_turns;
  /// A signal handler calls it.
  std::function<bool()> is_time_up;
  Lessons lessons;
  /// Premises that the runs have shown to be needed, and that `lessons.premises` lacks. Mostly there are
  /// none.
  std::optional<Premises> missed;
  /// Per stack word: bit 0 if its owner has written it in a loop, bit 1 if another thread has written it.
  std::unordered_map<std::uint64_t, std::uint8_t> stack_writers;
  /// The threads whose failed turns were dropped in the belief that their stacks are private.
  std::set<std::uint32_t> trusted_stacks;
  /// One bit for each `Cut`.
  std::uint32_t cuts = 0;
  std::uint32_t longest_loop = 0;
  std::map<std::uint64_t, std::uint8_t> condition_waits;
  /// The threads that have made a store which `follows_relaxed_load`.
  std::set<ThreadId> threads_with_late_loads;
  std::set<std::string_view> assumptions;
  /// Keyed by a hash of the fault and the call context. Only kept if there are `symbols`.
  std::map<std::uint64_t, model::FaultSite> fault_sites;
  model::Symbols* symbols = nullptr;
  AccessSites sites;
  /// See memory/allocation_order.cpp.
  bool checks_allocations = false;
  UnsetReads unset;
  LineNotes lines;
  arch::Trials trials;
  /// See reductions/checked_addresses.cpp.
  std::unique_ptr<arch::AddressUses> address_uses;
  std::unordered_set<std::uint64_t> checked_inputs;
  /// Those that some run of the search has used.
  Reductions used_reductions;
};

/// The `Simulator` constructs the engine here. A fixed address saves a load in nearly every function.
alignas(Engine) inline std::array<std::byte, sizeof(Engine)> engine_storage;

inline Engine& engine() { return *reinterpret_cast<Engine*>(engine_storage.data()); }
inline Thread& running() { return *engine().current; }

}  // namespace shmcheck::sim
