// The state that the parts of the engine share. Hooks get no context, so there is one per process.
#pragma once

#include <array>
#include <bitset>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "shmcheck/model/records/report.hpp"
#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/models.hpp"
#include "shmcheck/sim/run/core/arena.hpp"
#include "shmcheck/sim/run/core/checkpoints.hpp"
#include "shmcheck/sim/run/core/failed_turns.hpp"
#include "shmcheck/sim/run/core/fibers.hpp"
#include "shmcheck/sim/run/core/lessons.hpp"
#include "shmcheck/sim/run/core/optimisations.hpp"
#include "shmcheck/sim/run/core/outcome.hpp"
#include "shmcheck/sim/run/core/race_suppressions.hpp"
#include "shmcheck/sim/run/core/strategy.hpp"
#include "shmcheck/sim/run/core/thread_state.hpp"
#include "shmcheck/sim/space/host_memory.hpp"
#include "shmcheck/sim/space/shadow.hpp"
#include "shmcheck/sim/space/shared_store.hpp"

namespace shmcheck::sim {

class Recorder;

/// What running an event adds to the graph's own record of it.
struct EventNote {
  /// Its thread's, just after it.
  std::uint64_t time_ns = 0;
  std::uint64_t slept_ns = 0;
  /// It is part of a stutter.
  bool is_idle = false;
  /// As `ExecutionState::spot` was before it.
  Checkpoints::Spot spot = 0;
};

/// See cuts.hpp.
struct WatchedTurn {
  ThreadId thread;
  std::uint32_t first;
  std::uint32_t end;
  bool is_skip;
};

/// See dry_run.hpp.
struct LookAhead {
  std::uint32_t limit = 0;
  std::uint32_t calls = 0;
  std::uint64_t start_bytes = 0;
  std::uint32_t start_ms = 0;
  EventId plan = none;
  std::uint64_t loop = 0;
  std::uint64_t halfway_slept_ns = 0;
  std::uint32_t halfway_calls = 0;
};

/// What is forgotten between executions.
struct ExecutionState {
  Strategy* strategy = nullptr;
  Graph* graph = nullptr;
  Recorder* recorder = nullptr;
  bool revisits_reads = false;
  bool watches_all_calls = false;
  bool has_slept = false;
  bool was_spurious = false;
  /// A thread has gone on after a turn that made it wait, which therefore stays in the graph.
  bool holds_failed_turn = false;
  /// A wait has expired beside a loop that was only taken to be endless.
  bool has_passed_endless_loop = false;
  bool is_joint_dry_run = false;
  /// A thread waits for good, and the execution goes on only to find races.
  bool has_stale_wait = false;
  /// While waits are being confirmed: the first event of that, and the thread whose turn the others react to.
  EventId confirming_from = none;
  ThreadId driver = none;
  ArenaList<WatchedTurn> watched_turns;
  /// None is taken once more events than this have run.
  EventId last_checkpoint = 0;
  Thread* current = nullptr;
  /// No thread has this number or a higher one.
  ThreadId thread_bound = 0;
  /// All threads below it have ended, but for thread 0, which often waits for them.
  ThreadId first_unended = 1;
  /// The graph's events that have not run yet. New ones are added only when there are none.
  std::uint32_t unreplayed = 0;
  std::uint32_t events_run = 0;
  /// Every event below the first has run, and perhaps more; none from the second on has.
  EventId first_unrun = 0;
  EventId run_bound = 0;
  /// The latest place at which a checkpoint could have been taken.
  Checkpoints::Spot spot = 0;
  std::uint32_t open_updates = 0;
  /// The threads whose wait has a `last_read`, and a write that one of them has missed.
  std::uint32_t watched_waits = 0;
  EventId missed_write = none;
  std::uint32_t faults_fired = 0;
  /// One bit for each `model::Fault`.
  std::uint32_t fired_kinds = 0;
  /// Plain accesses, repeated calls and the like.
  std::uint64_t effort = 0;
  /// What starting the ranks has cost, in bytes that could have been copied meanwhile.
  std::uint64_t start_up_cost = 0;
  /// The size of all processes' globals, heaps and private mappings.
  std::uint64_t private_bytes = 0;
  /// Grows whenever a shared mapping is removed or protected, or its object shrinks.
  std::uint32_t mapping_changes = 0;
  Outcome outcome = Outcome::Complete;
  /// With `Outcome::Revised`: the events below this one need not run again.
  EventId revised_from = 0;
};

struct Engine : ExecutionState {
  Engine(model::Job simulated_job, Programs job_programs, const Models& all, void (*thread_entry)())
      : job(std::move(simulated_job)), programs(std::move(job_programs)), models(all), fibers(thread_entry) {}

  Thread& thread(ThreadId id) const { return *threads[id]; }

  model::Job job;
  Programs programs;
  const Models& models;
  /// One bit for each `model::Fault`.
  std::uint32_t enabled_faults = 0;
  Optimisations optimisations;
  RunPlan plan{};
  /// The script holds every turn that confirming a wait adds.
  bool trusts_script = false;
  bool trap_at_failure = false;

  /// If no program could tell, the launcher's reaping of a rank need not be a step.
  bool observes_reaping = false;

  GateTable gates{models.imports};
  Arena arena;
  Shadow shadow;
  SharedStore store;
  HostMemory host_memory;
  model::Consistency consistency{job.memory_model};
  std::vector<std::unique_ptr<Thread>> threads;
  Fibers fibers;
  Checkpoints checkpoints;
  std::vector<EventNote> notes;
  /// The graph can grow to this size without a look at `notes` or at the limit of events.
  std::uint32_t event_bound = 0;

  /// Grows whenever the execution gets anywhere; the watchdog reads it.
  std::uint64_t progress = 0;
  std::uint64_t switches = 0;
  model::Finding finding;

  // These last while a graph is run again.
  LookAhead look_ahead;
  /// The graph's size at the latest dry run of all threads, and whether it saw a loop end that has yet to.
  EventId dry_run_at = none;
  bool some_loop_ends = false;

  // These add up over executions.
  /// By hash, the calls that have been seen to come round.
  std::bitset<1 << 12> loop_contexts;
  /// The same from the next execution on. A sampled one must be judged alike when it is run again.
  std::bitset<1 << 12> next_loop_contexts;
  FailedTurns failed_turns;
  Lessons lessons;
  /// What the runs have shown that `lessons.premises` lacks.
  Premises missed_premises;
  /// For words of stacks, a bit each for a write in a loop of the owner and for a write by another thread.
  std::unordered_map<std::uint64_t, std::uint8_t> stack_writers;
  /// The threads whose failed turns were dropped in the belief that their stacks are private.
  std::set<std::uint32_t> trusted_stacks;
  /// One bit for each `Cut`.
  std::uint32_t cuts = 0;
  std::uint32_t longest_loop = 0;
  std::set<std::string_view> assumptions;
  /// By a hash of the fault and the place in the program. Only kept if there are `symbols`.
  std::map<std::uint64_t, model::FaultSite> fault_sites;
  model::Symbols* symbols = nullptr;
  RaceSuppressions race_suppressions;
};

/// The `Simulator` makes it here. A fixed address saves a load in nearly every function.
alignas(Engine) inline std::array<std::byte, sizeof(Engine)> engine_storage;

inline Engine& engine() { return *reinterpret_cast<Engine*>(engine_storage.data()); }
inline Thread& running() { return *engine().current; }

}  // namespace shmcheck::sim
