// The record of one execution, in the user's terms. It can be shown without the program.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/model/records/order.hpp"

namespace shmcheck::model {

/// One decision of an execution: which thread takes the next event, and which way that event goes.
/// Pick 0 is the unsurprising way: the latest write, the end of coherence order, no fault.
struct Choice {
  std::uint32_t thread = 0;
  std::uint32_t pick = 0;

  bool operator==(const Choice&) const = default;
};

/// Set in the pick of a plan for a loop. Only the plans that skip calls or make a thread wait are in a
/// script.
inline constexpr std::uint32_t plan_bit = 1U << 31;
/// The pick of a wait that times out, or is ended with its process.
inline constexpr std::uint32_t expiry_pick = UINT32_MAX - 3;

using Script = std::vector<Choice>;

/// Grows when the same choices no longer give the same execution.
inline constexpr std::uint32_t trace_version = 2;

/// A line of the user's code. `file` is empty where the program has no debug information.
struct Site {
  std::string file;
  std::uint32_t line = 0;
  std::string function;

  bool operator==(const Site&) const = default;
};

/// `file:line`; empty if the line is unknown.
inline std::string location_of(const Site& site) {
  return site.file.empty() ? "" : site.file + ":" + std::to_string(site.line);
}

/// Bytes of an object, the same for every process that maps them.
struct Place {
  /// Such as `segment /jobs`, `globals of rank 0`, `heap of rank 1` or `stack of rank 0 thread 2`.
  std::string object;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  /// Such as `world->slot[0]`; empty if debug information does not tell.
  std::string name;

  bool operator==(const Place&) const = default;
};

/// A thread of a process: one lane of the picture.
struct Lane {
  /// Such as `rank 0`, `rank 0 thread 1` or `rank 0 child 1`.
  std::string name;
  /// Steps of lanes with the same number share an address space.
  std::uint32_t process = 0;
  /// What the process wrote to standard output and error; held by its first lane. Any bytes.
  std::string output;

  bool operator==(const Lane&) const = default;
};

enum class StepKind : std::uint8_t {
  Load,        ///< Atomic or volatile; also a compare-exchange that failed.
  Store,       ///< Atomic or volatile.
  Update,      ///< An atomic read-modify-write.
  Fence,       ///<
  PlainRead,   ///< Also by a library function, which `Step::operation` then names.
  PlainWrite,  ///< Also `free` and `munmap`.
  Call,        ///< A call to the simulated system, such as `shm_open`, or to MPI.
  Fault,       ///< An injected fault, or a time-out.
  Failure,     ///< Where the program went wrong, if no other step is that: an assertion, a signal.
};

/// An earlier step whose write a step read.
struct Source {
  std::uint32_t step = 0;
  /// Whether reading it made the writer's past happen before the reader, at once or at a later fence.
  bool synchronises = false;

  bool operator==(const Source&) const = default;
};

/// An epoch of an MPI window, kept with the call that opens it.
struct Epoch {
  /// Such as `exclusive lock on rank 1`.
  std::string name;
  /// The call that closes it; none if it is still open.
  std::optional<std::uint32_t> end;

  bool operator==(const Epoch&) const = default;
};

/// Ends the detail of an allocation that hands an address out again.
inline constexpr std::string_view reused_address = "the address of a freed block";

/// The operation of a step that stands for those of a long execution which the trace leaves out.
inline constexpr std::string_view gap_operation = "steps left out";

struct Step {
  std::uint32_t lane = 0;
  StepKind kind = StepKind::Call;
  /// Such as `load`, `volatile store`, `fetch_add`, `read`, `memcpy` or `shm_open`.
  std::string operation;
  /// For calls, faults and failures: arguments and result, such as `("/jobs", O_CREAT) = 3`.
  std::string detail;
  Site site;
  std::optional<Place> place;
  /// Of atomic accesses and fences.
  std::optional<Order> order;
  /// Values as text; empty where there is none or it is too long to show.
  std::string read;
  std::string written;
  /// Empty for a load that read the initial value or a plain write.
  std::vector<Source> sources;
  /// For a load of a stale value: the latest store to the place, which it did not see.
  std::optional<std::uint32_t> missed;
  /// How often a waiting loop took this step in a row with the same result.
  std::uint32_t turns = 1;
  std::optional<Epoch> epoch;
  /// For a one-sided operation: the call that opened its epoch.
  std::optional<std::uint32_t> in_epoch;
  /// For a read without `sources`: the steps that wrote its bytes, latest first. Older traces do not say.
  std::optional<std::vector<std::uint32_t>> writers;

  bool operator==(const Step&) const = default;
};

enum class BugKind : std::uint8_t {
  DataRace,
  Assertion,
  Hang,
  BadAccess,
  ExitStatus,
  Leak,
  Unsupported,  ///< No bug of the program: it did something that the simulator does not model.
  RmaRace,
  MpiUsage,
  BadUsage,  ///< A call that POSIX or the language leaves undefined, or a descriptor closed while in use.
  NotLinearizable,
};

/// A sentence of an explanation that the steps alone would not give.
struct Note {
  std::string text;
  /// The step that it is about, whose line ends the sentence.
  std::optional<std::uint32_t> step;

  bool operator==(const Note&) const = default;
};

/// An operation that the program has marked, from its call to its return.
struct Interval {
  /// Such as `pop() = 2`.
  std::string text;
  /// The step of its call.
  std::uint32_t step = 0;
  /// The places of its call and its return among those of all intervals. A killed one has no return.
  std::uint32_t begin = 0;
  std::optional<std::uint32_t> end;

  bool operator==(const Interval&) const = default;
};

struct Finding {
  BugKind kind = BugKind::Assertion;
  /// One line, such as `assertion failed: count == 2` or `segment /jobs outlives the job`. Any bytes.
  std::string message;
  /// The offending steps. A race: the earlier access, then the later one. A hang: the loads or the
  /// call that each waiting thread repeats or sleeps in. A leak: the call that made the object.
  std::vector<std::uint32_t> steps;
  std::vector<Note> notes;
  /// The history that is not linearizable, in the order of its calls.
  std::vector<Interval> intervals;

  bool operator==(const Finding&) const = default;
};

struct Trace {
  Job job;
  /// For each command of the job, what identifies the build of its program.
  std::vector<std::string> build_ids;
  Script choices;
  std::vector<Lane> lanes;
  /// In the order of execution.
  std::vector<Step> steps;
  std::optional<Finding> finding;
  std::uint32_t version = trace_version;
  /// A long execution has no `choices`. They are drawn again, from the job's seed and this number.
  std::optional<std::uint64_t> long_execution;

  bool operator==(const Trace&) const = default;
};

}  // namespace shmcheck::model
