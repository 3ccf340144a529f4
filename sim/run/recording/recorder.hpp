// Describes an execution in the user's terms, step by step.
//
// It takes two runs: a survey finds the memory that threads share, and only plain accesses to that are kept.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "shmcheck/model/records/symbols.hpp"
#include "shmcheck/sim/api/monitor.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/recording/write_map.hpp"

namespace shmcheck::sim {

/// The thread as `model::Symbols` sees it.
model::StoppedThread stopped_thread(const Thread& self = running());

/// Unless they name a thread, all functions are about the running one. Steps are known by their index.
class Recorder {
 public:
  explicit Recorder(model::Symbols& symbols) : symbols_(symbols) {}

  void end_survey();
  /// Moves the lanes and steps into `trace`, whose `finding` must already be set, as it cites steps.
  void move_into(model::Trace& trace);

  // For a long run, of which only some bursts are recorded, and which has no survey.
  void skip_survey();
  /// The thread runs unrecorded, so its next event is no part of its open call.
  void lose_sight_of(ThreadId thread);
  void add_gap(ThreadId next, std::uint32_t events);
  /// These two enclose `Graph::forget`.
  void mark_synchronisation();
  void renumber_events(std::span<const EventId> survivors);

  [[gnu::cold]] void add_lane(const Thread& thread);
  const std::string& lane_name(ThreadId thread) const { return lanes_[thread].name; }
  void add_output(std::string_view text);

  /// A call becomes a step at its first event, or when the thread goes on to something else.
  [[gnu::cold]] void open_call(std::string_view operation);
  void set_detail(std::string_view detail);
  [[gnu::cold]] void set_place(std::uint64_t address, std::uint64_t size);
  /// The open call's next event is about these bytes, and gets a step of its own if it is not the first.
  void narrow_call(std::uint64_t address, std::uint64_t size);
  /// The open call has had no event, and will be opened again.
  void drop_open_call() { progress().pending.reset(); }
  std::uint32_t current_step();
  [[gnu::cold]] void add_event(EventId event);
  void repeat_event(EventId event);
  /// Makes the open call an atomic access or a fence, as its events say.
  [[gnu::cold]] void finish_atomic();

  /// The events until `close_touch` read an object's size for an access.
  void open_touch();
  void close_touch();

  /// These return the step, or `none` if the access is not worth one.
  [[gnu::cold]] std::uint32_t consider_access(std::uint64_t address, const Region& region, Use use,
                                              std::string_view operation);
  std::uint32_t add_access(std::uint64_t address, const Region& region, Use use, std::string_view operation);
  std::uint32_t add_object_access(const SharedObject& object, std::uint64_t offset, std::uint64_t length,
                                  Use use, std::string_view operation);
  /// For the latest event, an access to the program's memory.
  [[gnu::cold]] std::uint32_t note_atomic(std::uint64_t identity, std::uint8_t size);
  void note_race(std::uint64_t word) { racing_word_ = word; }

  /// The steps until `close_mpi_call` are the library's, and the trace shows the call in their place.
  std::uint32_t open_mpi_call(std::string_view name);
  void close_mpi_call();
  /// The step that the trace shows for `index`; null for `none`.
  model::Step* step(std::uint32_t index);
  /// For the MPI monitor, which sees an access first: makes a step if the access will race, or if only
  /// one-sided operations share its bytes.
  std::uint32_t consider_judged_access(std::uint64_t address, const Region& region, Use use,
                                       std::string_view operation);
  void note_transfer(AddressRange bytes, TransferUse use);

  void add_fault(model::Fault fault, std::string_view detail);
  void add_spurious(std::string_view what);
  std::uint32_t add_failure(model::BugKind kind, std::string_view message);

  std::uint32_t step_of(ThreadId thread);
  std::uint32_t step_of_event(EventId event) const;

 private:
  struct Progress {
    /// The open call is held in `pending` until it becomes a step, whose index is then `call`.
    std::optional<model::Step> pending;
    std::uint32_t call = none;
    std::uint32_t last = none;
    bool is_touching = false;
    /// The steps that the thread's latest read of an object's size read from.
    std::vector<model::Source> touch_sources;
    std::uint64_t last_access_key = 0;
    /// The step of the access that is being checked, if the MPI monitor has asked for one.
    std::uint32_t judged_access = none;
    std::uint32_t mpi_call = none;
    /// The step of the latest MPI call from each call context.
    std::unordered_map<std::uint64_t, std::uint32_t> mpi_calls;
    std::uint32_t threads = 0;
    std::uint32_t children = 0;
    std::uint32_t timers = 0;
  };

  struct Line {
    ThreadId first_thread;
    bool is_contended = false;
  };

  /// Of the accesses that the survey has counted, only the latest become steps.
  class Quota {
   public:
    /// Without a survey, the first ones do.
    bool admits_next() { return seen_++ - first_kept_ < most_steps; }
    void end_survey() {
      first_kept_ = seen_ - std::min(seen_, most_steps);
      seen_ = 0;
    }

   private:
    static constexpr std::uint64_t most_steps = 20'000;

    std::uint64_t seen_ = 0;
    std::uint64_t first_kept_ = 0;
  };

  Progress& progress() { return progress_[running().id]; }
  model::Step new_step(model::StepKind kind, std::string_view operation);
  model::Step* open_step();
  std::uint32_t append(model::Step step);
  std::uint32_t commit(Progress& thread);
  void close_call();
  bool is_contended(std::uint64_t identity);
  bool is_folded() const { return running().is_in_library && !describes_library_; }
  bool will_race(const Region& region) const;
  model::Place named_place(std::uint64_t address, std::uint64_t size);
  /// `step` is `none` for an access that is not worth one.
  void note_plain_access(AddressRange bytes, Use use, std::uint32_t step);
  /// The steps that stand for a write of the running thread, which has made `step` for it or `none`.
  WriteMap::Steps writers_for(AddressRange bytes, std::uint32_t step);
  void pick_up_written_value();

  model::Symbols& symbols_;
  bool is_surveying_ = true;
  /// Only a data race can need the lines and names of the MPI library's steps, which are slow to find.
  bool describes_library_ = false;
  std::unordered_map<std::uint64_t, Line> lines_;
  std::optional<std::uint64_t> racing_word_;
  /// The bytes of windows that some operation reaches.
  WriteMap transferred_;
  Quota shared_accesses_;
  Quota window_accesses_;

  std::vector<model::Lane> lanes_;
  std::vector<Progress> progress_;
  std::vector<model::Step> steps_;
  /// For each step, the MPI call that it is part of, or `none`.
  std::vector<std::uint32_t> callers_;
  std::vector<std::uint32_t> event_steps_;
  /// The writes that memory holds; the latest that were no events; and the operations that have been issued
  /// on each byte since the program last wrote it.
  WriteMap latest_writes_;
  WriteMap plain_writes_;
  WriteMap transfers_;
  /// The step of a plain write whose value is not yet in memory, since its hook runs first.
  std::uint32_t unvalued_step_ = none;
  std::uint64_t unvalued_address_ = 0;
};

}  // namespace shmcheck::sim
