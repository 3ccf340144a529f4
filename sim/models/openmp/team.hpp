// Teams, their members and tasks. A structure is read by another thread only after a cell has ordered that.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/threads.hpp"

namespace shmcheck::sim::openmp {

struct Team;
struct Task;
struct Worker;

/// The control variables that a task inherits.
struct Settings {
  /// Of the next team; 0 if nothing has set it.
  std::uint32_t threads = 0;
  std::uint32_t max_active_levels = 1;
  bool is_dynamic = false;
};

enum class Schedule : std::uint8_t { Static, Dynamic, Guided };

/// Iterations are numbered from 0. The loop's variable is `first + number * step`.
struct Loop {
  Schedule schedule = Schedule::Dynamic;
  bool is_ordered = false;
  std::uint64_t count = 0;
  /// 0 gives each member of a static loop one chunk.
  std::uint64_t chunk_size = 1;
  std::uint64_t first = 0;
  std::uint64_t step = 1;
};

struct Chunk {
  std::uint64_t begin;
  std::uint64_t end;
};

/// What the standard calls a thread of a team.
struct Member {
  Team* team;
  std::uint32_t number;
  std::uint64_t thread_locals = 0;
  /// See seats.cpp.
  Cell seat;
  /// How many it has met. All members meet them in the same order, so the count names one.
  std::uint32_t barriers = 0;
  std::uint32_t constructs = 0;

  Loop loop;
  std::uint64_t chunks_taken = 0;
  /// In an ordered loop, until it has let the next chunk go on; and how many of its ordered regions have run.
  std::optional<Chunk> ordered_chunk;
  std::uint64_t ordered_regions = 0;
};

struct Team {
  enum class Use : std::uint8_t { Arrival, Departure, Progress, ChunkEnd, Broadcast };

  Cell& cell(Use use, std::uint32_t construct, std::uint64_t index = 0) {
    return cells[{use, construct, index}];
  }
  std::uint32_t size() const { return static_cast<std::uint32_t>(members.size()); }

  /// The regions around its members, and those of them with more than one thread.
  std::uint32_t level = 0;
  std::uint32_t active_level = 0;
  std::pmr::vector<Member> members{arena()};
  std::pmr::map<std::tuple<Use, std::uint32_t, std::uint64_t>, Cell> cells{arena()};
};

/// The code of a region or a task: `run` calls `function`.
struct Body {
  void (*run)(const Body& body) = nullptr;
  const void* function = nullptr;
  std::uint64_t argument = 0;
};

/// An item of a `depend` clause.
struct Dependence {
  std::uint64_t address;
  bool writes;
  Task* task = nullptr;
};

struct Task {
  /// A deferred task without a seat has its creator's.
  Member* member;
  Settings settings;
  /// Null for a member's implicit task.
  Task* parent = nullptr;
  /// What its thread runs once this has ended.
  Task* suspended = nullptr;
  ThreadId thread = none;
  Body body{};
  bool is_final = false;
  /// It is a deferred task, or runs inside one, and so not on its member's own thread.
  bool is_apart = false;
  /// Clang gives the size of a region in a call of its own.
  std::uint32_t next_team_size = 0;

  /// Bounds how many tasks below it can have a thread at once. The n-th gets 1/(n + 1) of it.
  std::uint32_t allowance = 128;
  std::uint32_t open_groups = 0;
  /// The deferred tasks below it that it has not seen end, with all of theirs.
  std::pmr::vector<Task*> pending{arena()};
  std::pmr::vector<Dependence> dependences_of_children{arena()};

  // Of a deferred task.
  std::pmr::vector<Task*> predecessors{arena()};
  Worker* worker = nullptr;
  /// `open_groups` of the task in whose `pending` it is, when it came there.
  std::uint32_t group = 0;
  /// Written when its body has ended, and when the tasks below it have too.
  Cell has_run;
  Cell has_settled;
};

/// What the calling thread runs. At first that is the only member of a team at level 0.
Task& current_task();
/// Null if the thread has not used OpenMP.
Task* current_task_if_any();
void enter_task(Task& task);
void leave_task();

/// Opens a call that changes only the library's state. It is never a failed turn of a waiting loop.
void begin_construct(std::string_view operation);

/// The size of a team for which the program asks for none.
std::uint32_t default_team_size();

/// Starts a team of `threads`, or with 0 of the default size. The others run `body`, and the caller becomes
/// member 0. With a `loop`, each member begins in it.
void begin_region(std::uint32_t threads, const Body& body, const std::optional<Loop>& loop = {});
void end_region();
/// A whole region, in which each member calls `function(data)`.
void run_region(const void* function, std::uint64_t data, std::uint32_t threads,
                const std::optional<Loop>& loop = {});
void call_outlined(const Body& body);

void barrier();

}  // namespace shmcheck::sim::openmp
