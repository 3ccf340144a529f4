// What the monitor knows of a job's communicators, windows and operations.
#pragma once

#include <mpi.h>

#include <tuple>

#include "shmcheck/model/rma/history.hpp"
#include "shmcheck/sim/models/mpi/clocks.hpp"

namespace shmcheck::sim::mpi {

using model::rma::Bytes;
using model::rma::CallKind;
using model::rma::EpochKind;
using model::rma::Group;

struct Part;
struct Window;

/// The buffers of one call, from its start to its completion.
struct Transfer : model::rma::Operation {
  Transfer() : Operation(pool()) {}

  StepMark step = none;
  /// Set once `complete_at_origin` has run.
  bool has_delivered = false;
  /// The target's clock at the call that admitted the operation: its fence, post or window creation.
  Moment gate;
  bool reads_target = false;
  bool writes_target = false;
  /// For an accumulate in a passive-target epoch: the target's part, and the bytes that it fetches there.
  Part* accumulate_target = nullptr;
  Vector<Bytes> fetched;
  /// The lowest address of its buffers on the caller's stack; 0 if none is there.
  std::uint64_t on_stack = 0;
};
using TransferPointer = std::shared_ptr<Transfer>;

struct Team;

/// One collective call of all members of a team.
struct Round {
  struct Entry : Notice {
    std::string_view name;
    ThreadId thread = 0;
    /// The root, or a fence's assertions.
    int argument = 0;
    /// Fences only: the member's clock after `moment`, by which the epoch's operations on it are complete.
    Moment exposure;
  };

  Vector<Entry> entries;
  std::uint32_t entered = 0;
  /// Fences only: the operations that the fence completes, and the join of all members' clocks.
  Vector<TransferPointer> transfers;
  Moment everyone;
  /// What the call creates: a window, or teams keyed by their first member's rank.
  Window* window = nullptr;
  Map<std::uint32_t, Team*> teams;
};

struct Message : Notice {
  TransferPointer transfer;
  /// Set once the message is received: the start of that receive.
  Notice receive;
};

struct Receive : Notice {
  Team* team = nullptr;
  int source = 0;
  int tag = 0;
};

/// The messages from one rank to another, in all communicators.
struct Channel {
  MPI_Count sent = 0;
  /// By their `MPIX_SEQUENCE`.
  Map<MPI_Count, std::shared_ptr<Message>> unreceived;
};

/// The members of a communicator or a window.
struct Team {
  /// Each member's rank in `MPI_COMM_WORLD`.
  Vector<std::uint32_t> ranks;
  /// The number of collective calls that each member has made.
  Map<std::uint32_t, std::uint64_t> calls;
  /// The rounds that some member has yet to enter, by number.
  Map<std::uint64_t, std::shared_ptr<Round>> rounds;
  /// The pending receives, by receiver and in the order of the calls.
  Map<std::uint32_t, Vector<std::shared_ptr<Receive>>> receives;

  std::uint32_t size() const { return static_cast<std::uint32_t>(ranks.size()); }
  bool has(int member) const { return member >= 0 && member < std::ssize(ranks); }
  /// `size()` if the rank is no member.
  std::uint32_t member_of(std::uint32_t rank) const {
    return static_cast<std::uint32_t>(std::ranges::find(ranks, rank) - ranks.begin());
  }
  std::uint32_t self() const;
};

/// The latest post, start or complete between an origin and a target.
struct Handshake : Notice {
  std::uint64_t count = 0;
  int assertions = 0;
};

/// What one origin does to one target.
struct Link {
  Vector<TransferPointer> pending_at_origin;
  Vector<TransferPointer> pending_at_target;
  /// The transfers that `MPI_Win_complete` has left for the target's `MPI_Win_wait` to complete.
  Vector<TransferPointer> awaited;
  Handshake post;
  Handshake start;
  Handshake complete;
  StepMark lock_step = none;
  bool is_exclusive = false;
  bool is_unchecked = false;
};

/// A time during which a member's memory is locked or exposed.
struct Claim {
  enum class Kind : std::uint8_t { Shared, Exclusive, Exposed };

  std::uint32_t holder = 0;
  Kind kind = Kind::Shared;
  /// Taken with `MPI_MODE_NOCHECK`.
  bool is_unchecked = false;
  StepMark step = none;
  Stamp released;
};

/// Memory that operations can reach.
struct Area {
  /// How operations address the area: by offset in the part, or by address in a dynamic window.
  Bytes offsets;
  /// The `byte_identity` of the first byte.
  std::uint64_t identity = 0;
  /// Dynamic windows only: the `MPI_Win_attach` call.
  Stamp attached;
  StepMark step = none;

  Bytes identities() const { return {identity, identity + offsets.end - offsets.begin}; }
};

/// An accumulate that a later one may read.
struct Accumulate {
  /// How many events its thread had run before it.
  std::uint32_t events = 0;
  Moment moment;
  TransferPointer transfer;
};

/// One member's share of a window.
struct Part {
  explicit Part(std::uint32_t member) : epochs(member) {}

  Vector<Area> areas;
  std::int64_t unit = 1;
  /// `MPI_Win_create` only: the address of the program's memory, and the step of that call.
  std::uint64_t base = 0;
  StepMark creation = none;
  /// The owner's `Rank::calls` when it created the window.
  std::uint64_t calls_at_creation = 0;
  /// The owner has freed the memory at `base`.
  bool has_lost_memory = false;
  Moment created;
  bool allows_locks = true;
  bool keeps_order = true;
  /// Empty until the member calls `MPI_Win_free` or `MPI_Finalize`.
  Notice closing;

  model::rma::Epochs epochs;
  /// By `EpochKind`, the calls that opened the latest epochs.
  std::array<StepMark, 5> openings{none, none, none, none, none};
  /// By target.
  Map<std::uint32_t, Link> links;
  std::shared_ptr<Round> last_fence;

  Vector<Claim> claims;
  Notice exclusive_unlock;
  Clock unlocks{pool()};
  /// For `MPI_MODE_NOSTORE`: the byte and step of the latest store since the owner's last synchronisation.
  std::optional<std::pair<std::uint64_t, StepMark>> store;

  /// Keyed by first byte, end and thread; each list is in program order.
  Map<std::tuple<std::uint64_t, std::uint64_t, ThreadId>, Vector<Accumulate>> accumulates;
  std::uint64_t longest_accumulate = 0;

  StepMark& opening(EpochKind kind) { return openings[static_cast<std::size_t>(kind)]; }
};

struct Window {
  Team team;
  int flavour = MPI_WIN_FLAVOR_CREATE;
  Vector<Part> parts;

  Part& own_part() { return parts[team.self()]; }
  Link& link(std::uint32_t origin, std::uint32_t target) { return parts[origin].links[target]; }
};

struct Datatype {
  struct Block {
    std::int64_t displacement = 0;
    std::int64_t bytes = 0;
    MPI_Datatype type = MPI_DATATYPE_NULL;
  };

  Vector<Block> blocks;
  std::int64_t bytes = 0;
  std::int64_t extent = 0;
  /// The one predefined type that it is made of, or `MPI_DATATYPE_NULL`.
  MPI_Datatype element = MPI_DATATYPE_NULL;
  bool is_predefined = false;
};

struct Request {
  TransferPointer transfer;
  std::shared_ptr<Receive> receive;
};

struct Rank {
  Map<MPI_Comm, Team*> communicators;
  Map<MPI_Group, Vector<std::uint32_t>> groups;
  Map<MPI_Datatype, Datatype> types;
  Map<MPI_Win, Window*> windows;
  Map<MPI_Request, Request> requests;
  /// By the receiver's rank in `MPI_COMM_WORLD`.
  Map<std::uint32_t, Channel> channels;

  /// Window memory that the rank can address, as byte identities. `part` is null unless it is the rank's own.
  struct Reach {
    Bytes bytes;
    const Window* window;
    Part* part;
  };
  Vector<Reach> reaches;

  /// Whether the rank has set an error handler. Until then a wrong call ends the job.
  bool handles_errors = false;
  bool asked_for_concurrency = false;
  /// When the rank's latest monitored call returned.
  Stamp last_return{.tick = 0};
  StepMark last_call = none;
  /// The number of monitored calls that the rank has made.
  std::uint64_t calls = 0;
  std::span<std::byte> scratch;
};

struct World {
  Vector<Rank> ranks = Vector<Rank>(rank_count(job()));
  Team* everyone = nullptr;
  Vector<Window*> windows;
  model::rma::History history{pool()};
  /// Set by `stop_judging`.
  bool has_failed = false;
};

World& world();
Rank& own_rank();

}  // namespace shmcheck::sim::mpi
