#include "shmcheck/sim/models/mpi/flow.hpp"

#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/lifetimes.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// Empty if the call is refused.
Shares shares_of(Flow::Range range, const Buffer& buffer) {
  Shares shares{range.first, range.end};
  const std::uint32_t parts = buffer.varies() ? range.end - range.first : 1;
  if (buffer.varies() &&
      (peek_array(buffer.counts, parts).empty() || peek_array(buffer.places, parts).empty() ||
       (buffer.shape == Buffer::Shape::Mixed && peek_array(buffer.types, parts).empty()))) {
    refuse("has a null pointer as an array");
    return {};
  }
  for (std::uint32_t part = 0; part < parts; ++part) {
    const MPI_Count count = buffer.varies() ? buffer.counts[part] : buffer.count;
    // The type of an empty part is often null.
    const MPI_Datatype type = buffer.shape != Buffer::Shape::Mixed ? buffer.type
                              : count == 0                         ? MPI_BYTE
                                                                   : buffer.types[part];
    const std::optional<Items> items = items_of(count, type);
    if (!items) return {};
    shares.items.push_back(*items);
  }
  return shares;
}

std::uint64_t address_of_part(const Buffer& buffer, const Items& items, std::uint32_t part) {
  const std::int64_t place = buffer.varies() ? buffer.places[part] : part * buffer.count;
  return layout::address(buffer.address) +
         place * (buffer.shape == Buffer::Shape::Mixed ? 1 : items.type->extent);
}

void use_parts(const Buffer& buffer, const Shares& shares, Use use,
               std::optional<std::uint32_t> only_read = std::nullopt) {
  if (shares.items.empty()) return;
  if (!buffer.varies() && !only_read) {
    const Items all{shares.items[0].type,
                    buffer.count * (buffer.has_parts() ? shares.end - shares.first : 1)};
    return use_buffer(buffer.address, all, all.bytes(), use);
  }
  Bytes reach{UINT64_MAX, 0};
  for (std::uint32_t member = shares.first; member < shares.end; ++member) {
    const Items& items = *shares.of(member);
    if (items.bytes() == 0 || !items.type->is_within_one_variable || buffer.shape == Buffer::Shape::Mixed)
      continue;
    const std::uint64_t address = address_of_part(buffer, items, member - shares.first);
    const auto [low, high] = reach_of(items);
    reach = {std::min(reach.begin, address + low), std::max(reach.end, address + high)};
  }
  if (reach.begin < reach.end) check_within_variable(reach.begin, reach.end - reach.begin);
  for (std::uint32_t member = shares.first; member < shares.end; ++member) {
    const Items& items = *shares.of(member);
    use_buffer(layout::pointer(address_of_part(buffer, items, member - shares.first)), items, items.bytes(),
               member == only_read ? Use::Read : use);
  }
}

/// The call's writes so far become a transfer of their own, since they last longer than its reads.
void keep_result() { call().result = std::exchange(call().transfer, nullptr); }

}  // namespace

Flow::Flow(MPI_Comm communicator, std::optional<int> root) : team_(find_team(communicator)) {
  if (team_ == nullptr || !root) return;
  describe_call("(root {})", *root);
  if (*root >= 0 && std::cmp_less(*root, team_->peer_count())) {
    entry_.root = team_->first_peer() + *root;
  } else if (team_->is_inter() && *root == MPI_ROOT) {
    entry_.root = team_->self();
  } else if (!team_->is_inter() || *root != MPI_PROC_NULL) {
    refuse(text("has the root {}, but there are {} ranks", *root, team_->peer_count()));
  }
}

Flow::Range Flow::root() const {
  if (!entry_.root || (team_->is_inter() && is_root())) return {};
  return {*entry_.root, *entry_.root + 1};
}

void Flow::get(Range from, const Buffer& buffer, bool keeps_own_part) {
  if (from.first == from.end || buffer.is_in_place() || !*this) return;
  entry_.gets = shares_of(from, buffer);
  use_parts(buffer, entry_.gets, Use::Write, keeps_own_part ? std::optional(team_->self()) : std::nullopt);
  keep_result();
}

void Flow::give(Range to, const Buffer& buffer, bool is_result) {
  if (to.first == to.end || buffer.is_in_place() || !*this) return;
  entry_.gives = shares_of(to, buffer);
  if (!is_result) use_parts(buffer, entry_.gives, Use::Read);
}

void Flow::give_in_place(const Buffer& result, bool each_its_own) {
  if (each_its_own) return give(peers(), result, true);
  if (const Items* own = entry_.gets.of(team_->self()))
    entry_.gives = {entry_.gets.first, entry_.gets.end, {*own}};
}

// The same function lies at the same place only in one program.
void Flow::combine_with(MPI_Op op) {
  const std::uint64_t* function = lookup(own_rank().operators, op);
  entry_.op = function == nullptr ? op : job().commands.size() == 1 ? *function << 32 : 0;
}

void Flow::scatter_fold(const void* send, void* receive, const int* counts, int count, MPI_Datatype type) {
  Shares parts{peers().first, peers().end};
  Items all;
  peek_array(counts, team_->local_count());
  for (std::uint32_t rank = 0; rank < team_->local_count(); ++rank) {
    const std::optional<Items> items = items_of(counts != nullptr ? counts[rank] : count, type);
    if (!items) return;
    parts.items.push_back(*items);
    all = {items->type, all.count + items->count};
  }
  const Items own = parts.items[team_->self() - team_->first_local()];
  use_buffer(receive, own, own.bytes(), Use::Write);
  if (send == MPI_IN_PLACE) {
    const Items rest{all.type, all.count - own.count};
    use_buffer(layout::pointer(layout::address(receive) + own.count * own.type->extent), rest, rest.bytes(),
               Use::Read);
  }
  keep_result();
  if (send != MPI_IN_PLACE) use_buffer(send, all, all.bytes(), Use::Read);
  // The two groups of an intercommunicator must agree only on the sum of their counts.
  entry_.gives = team_->is_inter() ? Shares{parts.first, parts.end, {all}} : parts;
  if (!team_->is_inter() || own.bytes() != 0)
    entry_.gets = {parts.first, parts.end, {team_->is_inter() ? all : own}};
}

void Flow::enter(bool is_loose) {
  if (!*this) return;
  Call& open = call();
  open.is_loose = is_loose || (team_->is_inter() && open.name != "MPI_Barrier");
  open.is_nonblocking = open.name.starts_with("MPI_I");
  // Whoever has the data of a blocking call knows that it has been read.
  if (open.transfer && !open.is_nonblocking) release_buffers(*open.transfer);
  enter_round(*team_, std::move(entry_));
}

}  // namespace shmcheck::sim::mpi
