// What the monitor knows of a job's communicators, windows and operations.
#pragma once

#include <mpi.h>

#include <tuple>

#include "shmcheck/model/rma/history.hpp"
#include "shmcheck/sim/api/optional_choices.hpp"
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
  /// It was made without displacements in bytes, which could lead from one variable to another.
  bool is_within_one_variable = false;
};

struct Items {
  const Datatype* type = nullptr;
  std::int64_t count = 0;

  std::int64_t bytes() const { return type->bytes * count; }
};

struct Team;

/// What a member of a collective call gives to, or gets from, each member of a range.
struct Shares {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  /// One for each of them, or one for all.
  Vector<Items> items;

  /// Null outside the range.
  const Items* of(std::uint32_t member) const {
    return member < first || member >= end ? nullptr : &items[items.size() == 1 ? 0 : member - first];
  }
};

/// One collective call of all members of a team.
struct Round {
  struct Entry : Notice {
    std::string_view name;
    ThreadId thread = 0;
    /// A fence's assertions.
    int argument = 0;
    /// Fences only: the member's clock after `moment`, by which the epoch's operations on it are complete.
    Moment exposure;
    /// The member that is the root, if there is one and the caller knows it.
    std::optional<std::uint32_t> root;
    /// Equal for equal operators.
    std::optional<std::uint64_t> op;
    Shares gives;
    Shares gets;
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

enum class SendMode : std::uint8_t { Standard, Synchronous, Buffered, Ready };

/// What a send, a receive or a probe is given. Its peer is a member of the team, or `MPI_ANY_SOURCE`.
struct Envelope {
  Team* team = nullptr;
  int peer = 0;
  int tag = 0;
  /// Without a type in a probe.
  Items items;
};

struct Receive : Notice, Envelope {
  std::string_view name;
};

struct Message : Notice, Envelope {
  /// The member that sends it.
  std::uint32_t sender = 0;
  SendMode mode = SendMode::Standard;
  TransferPointer transfer;
  /// Set once the message is known to have been matched.
  std::shared_ptr<const Receive> receive;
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
  /// An intercommunicator holds both groups, and the second begins at this member. Otherwise 0.
  std::uint32_t second_group = 0;
  /// The number of collective calls that each member has made.
  Map<std::uint32_t, std::uint64_t> calls;
  /// When each member's latest collective call returned, and its step.
  Map<std::uint32_t, std::pair<Stamp, StepMark>> last_calls;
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

  bool is_inter() const { return second_group != 0; }
  /// The first member of the caller's own group, and the size of that.
  std::uint32_t first_local() const { return self() < second_group ? 0 : second_group; }
  std::uint32_t local_count() const { return self() < second_group ? second_group : size() - second_group; }
  /// The same for the group that the caller's messages and collective calls address.
  std::uint32_t first_peer() const { return self() < second_group ? second_group : 0; }
  std::uint32_t peer_count() const { return is_inter() ? size() - local_count() : size(); }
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
  /// `MPI_Win_create` only: the address of the program's memory.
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
  /// The calls of `MPI_Win_lock` after which the caller communicated before it needed the lock.
  Set<ChoiceKey> deferrable_locks;

  Part& own_part() { return parts[team.self()]; }
  Link& link(std::uint32_t origin, std::uint32_t target) { return parts[origin].links[target]; }
};

/// What each start of a persistent request begins. Without a team it does nothing.
struct Plan : Envelope {
  const void* buffer = nullptr;
  /// Empty for a receive.
  std::optional<SendMode> mode;
};

/// An operation that has begun, of whatever kind.
struct Request {
  std::string_view name;
  StepMark step = none;
  TransferPointer transfer;
  std::shared_ptr<Message> message;
  std::shared_ptr<Receive> receive;
  /// A collective call has these. Its `transfer` only reads, and `result` writes.
  Team* team = nullptr;
  std::shared_ptr<Round> round;
  TransferPointer result;
  /// `MPI_Cancel` has been called.
  bool may_be_cancelled = false;
};

/// The size of the buffer of `MPI_Bsend`, and the messages that may still be in it.
struct AttachedBuffer {
  std::int64_t bytes = 0;
  Vector<std::shared_ptr<Message>> messages;
  /// All that were ever in it.
  Vector<std::shared_ptr<Message>> history;
};

struct Rank {
  Map<MPI_Comm, Team*> communicators;
  /// Those of freed communicators too.
  Vector<Team*> teams;
  Map<MPI_Group, Vector<std::uint32_t>> groups;
  Map<MPI_Datatype, const Datatype*> types;
  /// The derived types that are `is_within_one_variable`.
  Set<MPI_Datatype> compact_types;
  /// The place of each operator's function in the program.
  Map<MPI_Op, std::uint64_t> operators;
  Map<MPI_Win, Window*> windows;
  /// Only the active ones.
  Map<MPI_Request, Request> requests;
  Map<MPI_Request, Plan> plans;
  /// The messages that a probe has found and no receive has taken, and those that a matched probe has set
  /// aside.
  Vector<std::shared_ptr<Message>> probed;
  Map<MPI_Message, std::shared_ptr<Message>> claimed;
  /// The receives whose requests were freed before they were complete.
  Vector<std::shared_ptr<Receive>> abandoned;
  AttachedBuffer attached;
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
  /// The thread level is `MPI_THREAD_MULTIPLE`.
  bool is_concurrent = false;
  /// When the rank's latest monitored call returned.
  Stamp last_return{.tick = 0};
  StepMark last_call = none;
  /// The number of calls that the rank has made, other than to free memory.
  std::uint64_t calls = 0;
};

struct World {
  Vector<Rank> ranks = Vector<Rank>(rank_count(job()));
  Team* everyone = nullptr;
  Vector<Window*> windows;
  model::rma::History history{pool()};
  /// The calls that have formed teams without a parent, by their tag and members.
  Map<std::pair<int, Vector<std::uint32_t>>, Vector<std::shared_ptr<Round>>> formations;
  /// Some rank has set an error handler.
  bool handles_errors = false;
  /// Code that runs inside an MPI call has made one that the monitor would have followed.
  bool has_hidden_calls = false;
  /// Set by `stop_judging`.
  bool has_failed = false;
};

World& world();
Rank& own_rank();

}  // namespace shmcheck::sim::mpi
