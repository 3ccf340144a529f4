// Puts, gets and accumulates: their arguments, and the bytes that they touch on both sides.
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/accumulate_order.hpp"
#include "shmcheck/sim/models/mpi/deferral.hpp"
#include "shmcheck/sim/models/mpi/liberties.hpp"
#include "shmcheck/sim/models/mpi/synchronisation.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim::mpi {
namespace {

using model::rma::Operator;

struct Data {
  const void* address = nullptr;
  MPI_Count count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
};

struct Arguments {
  std::optional<Data> source;
  std::optional<Data> result;
  /// The compare buffer of MPI_Compare_and_swap, with the count and type of `source`.
  const void* compared = nullptr;
  int rank = 0;
  MPI_Aint displacement = 0;
  MPI_Count count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  /// Empty for a put or a get.
  std::optional<Operator> combines;
  MPI_Win window = MPI_WIN_NULL;
};

Operator operator_of(MPI_Op op) {
  return op == MPI_NO_OP ? model::rma::no_operator : op == MPI_REPLACE ? model::rma::replace : op;
}

bool check_fit(const Items& sent, const Items& room, bool accumulates) {
  if (sent.bytes() > room.bytes()) {
    refuse(text("moves {} bytes into a buffer of {}", sent.bytes(), room.bytes()));
  } else if (accumulates && sent.bytes() != 0 &&
             (sent.type->element == MPI_DATATYPE_NULL || sent.type->element != room.type->element)) {
    refuse("needs the same one predefined type on both sides");
  } else if (!have_same_signature(sent, room)) {
    refuse("has other basic types at the origin than at the target");
  }
  return call().misuse.empty();
}

/// The target's area that holds these offsets. If there is none, refuses the call and returns null.
const Area* find_area(const Window& window, std::uint32_t target, __int128_t begin, __int128_t end) {
  const Part& part = window.parts[target];
  for (const Area& area : part.areas) {
    if (begin >= area.offsets.begin && end <= area.offsets.end) return &area;
  }
  if (window.flavour == MPI_WIN_FLAVOR_DYNAMIC) {
    refuse(text("reaches address {:#x}, where rank {} has no memory attached", begin,
                window.team.ranks[target]));
    // Only the target can tell, so the program gets the error from a later call.
    stop_judging();
  } else {
    refuse(text("reaches bytes {} to {} of rank {}'s window, which has {} bytes", begin, end - 1,
                window.team.ranks[target], part.areas[0].offsets.end));
  }
  return nullptr;
}

struct Piece {
  Bytes bytes;
  MPI_Datatype type;
};

/// The first `bytes` bytes of the target's items. Incomplete if the call is refused.
Vector<Piece> locate(const Arguments& given, const Items& items, std::int64_t bytes, const Clock& past) {
  const Window& window = *call().window;
  const __int128_t start = __int128_t{given.displacement} * window.parts[given.rank].unit;
  if (const Part& part = window.parts[given.rank]; part.has_lost_memory && bytes != 0)
    end_with_misuse("reaches memory that is freed before MPI_Win_free", "the window was created",
                    part.creation);
  Vector<Piece> pieces;
  if (bytes != 0 && window.flavour != MPI_WIN_FLAVOR_DYNAMIC) {
    const auto [low, high] = reach_of(items);
    if (find_area(window, given.rank, start + low, start + high) == nullptr) return pieces;
  }
  for_each_block(items, bytes, [&](const Datatype::Block& block) {
    const __int128_t begin = start + block.displacement;
    const Area* area =
        call().misuse.empty() ? find_area(window, given.rank, begin, begin + block.bytes) : nullptr;
    if (area == nullptr) return;
    if (window.flavour == MPI_WIN_FLAVOR_DYNAMIC && !past.knows(area->attached))
      end_with_misuse("reaches memory that need not be attached yet", "nothing orders it after the call",
                      area->step);
    const std::uint64_t identity = area->identity + static_cast<std::uint64_t>(begin) - area->offsets.begin;
    pieces.push_back({{identity, identity + block.bytes}, block.type});
  });
  return pieces;
}

void check_no_put(int assertions, StepMark promise, std::uint32_t target) {
  if ((assertions & MPI_MODE_NOPUT) == 0 || !own_transfer().writes_target) return;
  end_with_misuse("updates a window whose owner has asserted MPI_MODE_NOPUT",
                  text("rank {} does so", call().window->team.ranks[target]), promise);
}

/// Checks MPI_MODE_NOPUT. Returns the target's clock at the fence, post or creation that admits `transfer`.
Moment pass_gate(const Transfer& transfer) {
  Window& window = *call().window;
  Part& part = window.own_part();
  if (transfer.epoch == EpochKind::Fence) {
    const Round::Entry& fence = part.last_fence->entries[transfer.target];
    check_no_put(fence.argument, fence.step, transfer.target);
    return fence.exposure;
  }
  if (transfer.epoch != EpochKind::Start) return window.parts[transfer.target].created;
  const Handshake& post = part.links[transfer.target].post;
  check_no_put(post.assertions, post.step, transfer.target);
  return post.moment;
}

/// Tells the trace the operation's epoch and bytes, so that a later read can name it.
void show_transfer(const Transfer& transfer, const Vector<Piece>& pieces) {
  Part& part = call().window->own_part();
  if (model::Step* step = recorded_step(call().step)) {
    step->in_epoch = transfer.epoch == EpochKind::Lock ? part.links[transfer.target].lock_step
                                                       : part.opening(*transfer.epoch);
  }
  const bool combines = transfer.combines != model::rma::no_operator;
  for (const auto& [bytes, type] : pieces) {
    if (transfer.reads_target) record_transfer(bytes.begin, bytes.end, TransferUse::Reads);
    if (transfer.writes_target)
      record_transfer(bytes.begin, bytes.end, combines ? TransferUse::Combines : TransferUse::Replaces);
  }
}

void use_pieces(const Arguments& given, const Vector<Piece>& pieces, MPI_Datatype element,
                const Clock& past) {
  Transfer& transfer = own_transfer();
  for (const Piece& piece : pieces) {
    model::rma::Access access{.writes = transfer.writes_target, .is_atomic = given.combines.has_value()};
    if (access.is_atomic)
      access.element = {element,
                        static_cast<std::uint32_t>(piece.bytes.begin % find_type(piece.type)->bytes)};
    use_target(piece.bytes, access, past);
  }
  if (!given.combines || transfer.epoch == EpochKind::Fence || transfer.epoch == EpochKind::Start) return;
  transfer.accumulate_target = &call().window->parts[transfer.target];
  const Moment moment = publish();
  for (const Piece& piece : pieces) {
    if (transfer.reads_target) transfer.fetched.push_back(piece.bytes);
    if (transfer.writes_target)
      note_accumulate(*transfer.accumulate_target, piece.bytes, moment, call().transfer);
  }
}

/// Drops spent transfers before the list grows, so that a loop of transfers needs bounded memory.
template <class Predicate>
void add_pending(Vector<TransferPointer>& pending, const TransferPointer& transfer, Predicate is_spent) {
  if (pending.size() == pending.capacity()) {
    std::erase_if(pending, is_spent);
    pending.reserve(2 * pending.size());
  }
  pending.push_back(transfer);
}

void tolerate_request() {
  if (job().strict_rma)
    end_with_misuse("is in a fence epoch, but the standard allows requests only under a lock");
  assume("An operation with a request is accepted in a fence epoch, although the standard wants a lock.");
}

void issue(const Arguments& given) {
  if (!call().is_resumed)
    describe_call("(rank {}, at {}, count {})", given.rank, given.displacement, given.count);
  Window* window = find_window(given.window);
  const bool has_request = call().name.starts_with("MPI_R");
  const auto target = static_cast<std::uint32_t>(given.rank);
  if (window == nullptr || given.rank == MPI_PROC_NULL || !check_target(*window, given.rank) ||
      !check_epochs({has_request ? CallKind::RequestOperation : CallKind::Operation, target})) {
    return;
  }
  const auto items = items_of(given.count, given.type);
  const auto source = given.source ? items_of(given.source->count, given.source->type) : std::nullopt;
  const auto result = given.result ? items_of(given.result->count, given.result->type) : std::nullopt;
  if (!call().misuse.empty() || (source && !check_fit(*source, *items, given.combines.has_value())) ||
      (result && !check_fit(*items, *result, given.combines.has_value()))) {
    return;
  }

  Part& part = window->own_part();
  Transfer& transfer = own_transfer();
  transfer.epoch = part.epochs.access_to(target);
  if (has_request && transfer.epoch == EpochKind::Fence) tolerate_request();
  transfer.window = layout::address(window);
  transfer.target = target;
  transfer.has_request = has_request;
  transfer.combines = given.combines.value_or(model::rma::no_operator);
  transfer.keeps_order = part.keeps_order;
  transfer.reads_target = result.has_value();
  transfer.writes_target = source.has_value();
  if (given.combines && (result || *given.combines == model::rma::replace)) note_order_sensitive();
  const auto use_buffers = [&] {
    if (source) use_buffer(given.source->address, *source, source->bytes(), Use::Read);
    if (given.compared != nullptr) use_buffer(given.compared, *source, source->bytes(), Use::Read);
    if (result) use_buffer(given.result->address, *result, items->bytes(), Use::Write);
  };
  if (!call().is_resumed && defer_operation(target)) return use_buffers();

  transfer.gate = pass_gate(transfer);
  Clock past = own_clock();
  past.join(*transfer.gate);
  const Vector<Piece> pieces = locate(given, *items, result ? items->bytes() : source->bytes(), past);
  if (!call().misuse.empty()) return;
  if (!call().is_resumed) use_buffers();
  if (transfer.epoch == EpochKind::Fence) show_epoch(part.opening(EpochKind::Fence), "fence epoch");
  if (recording()) show_transfer(transfer, pieces);
  use_pieces(given, pieces, items->type->element, past);
}

void after_operation() {
  const TransferPointer& transfer = call().transfer;
  if (!transfer) return;
  Part& part = call().window->own_part();
  Link& link = part.links[transfer->target];
  add_pending(link.pending_at_origin, transfer,
              [](const TransferPointer& each) { return each->has_delivered; });
  add_pending(link.pending_at_target, transfer,
              [](const TransferPointer& each) { return each.use_count() == 1; });
  if (transfer->epoch == EpochKind::Fence)
    add_claim(transfer->target, Claim::Kind::Exposed, false, *part.last_fence->everyone);
  apply_to_epochs();
}

template <std::size_t Position>
void after_request_operation() {
  after_operation();
  keep_request<Position>();
}

void put(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
         MPI_Aint displacement, MPI_Count count, MPI_Datatype type, MPI_Win window) {
  issue({Data{origin, origin_count, origin_type}, {}, nullptr, rank, displacement, count, type, {}, window});
}

void get(void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank, MPI_Aint displacement,
         MPI_Count count, MPI_Datatype type, MPI_Win window) {
  issue({{}, Data{origin, origin_count, origin_type}, nullptr, rank, displacement, count, type, {}, window});
}

void accumulate(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
                MPI_Aint displacement, MPI_Count count, MPI_Datatype type, MPI_Op op, MPI_Win window) {
  if (op == MPI_NO_OP) return refuse("has MPI_NO_OP, which is only for calls that fetch");
  issue({Data{origin, origin_count, origin_type},
         {},
         nullptr,
         rank,
         displacement,
         count,
         type,
         operator_of(op),
         window});
}

void get_accumulate(const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, void* result,
                    MPI_Count result_count, MPI_Datatype result_type, int rank, MPI_Aint displacement,
                    MPI_Count count, MPI_Datatype type, MPI_Op op, MPI_Win window) {
  const auto source = op == MPI_NO_OP ? std::nullopt : std::optional(Data{origin, origin_count, origin_type});
  issue({source, Data{result, result_count, result_type}, nullptr, rank, displacement, count, type,
         operator_of(op), window});
}

void fetch_and_op(const void* origin, void* result, MPI_Datatype type, int rank, MPI_Aint displacement,
                  MPI_Op op, MPI_Win window) {
  get_accumulate(origin, 1, type, result, 1, type, rank, displacement, 1, type, op, window);
}

// The standard forbids only the origin buffer to overlap the result, so `compared` may be the result.
void compare_and_swap(const void* origin, const void* compared, void* result, MPI_Datatype type, int rank,
                      MPI_Aint displacement, MPI_Win window) {
  issue({Data{origin, 1, type}, Data{result, 1, type}, compared == result ? nullptr : compared, rank,
         displacement, 1, type, model::rma::compare_and_swap, window});
}

}  // namespace

void add_operation_calls(Handlers& handlers) {
  handlers.add<put, after_operation>(Role::Accesses, {"MPI_Put"});
  handlers.add<put, after_request_operation<8>>(Role::Settles, {"MPI_Rput"});
  handlers.add<get, after_operation>(Role::Accesses, {"MPI_Get"});
  handlers.add<get, after_request_operation<8>>(Role::Settles, {"MPI_Rget"});
  handlers.add<accumulate, after_operation>(Role::Accesses, {"MPI_Accumulate"});
  handlers.add<accumulate, after_request_operation<9>>(Role::Settles, {"MPI_Raccumulate"});
  handlers.add<get_accumulate, after_operation>(Role::Accesses, {"MPI_Get_accumulate"});
  handlers.add<get_accumulate, after_request_operation<12>>(Role::Settles, {"MPI_Rget_accumulate"});
  handlers.add<fetch_and_op, after_operation>(Role::Accesses, {"MPI_Fetch_and_op"});
  handlers.add<compare_and_swap, after_operation>(Role::Accesses, {"MPI_Compare_and_swap"});
}

}  // namespace shmcheck::sim::mpi
