// A request is a head, the result's blocks, the target's blocks and the origin's bytes. An answer is the same
// head, the result's blocks and the fetched bytes, so an origin keeps nothing but counts. A connection keeps
// its order, so an answer also shows that all earlier requests have been carried out. A passive operation
// that needs no answer gets a receipt instead: the target shows its count in shared memory.
#include "shmcheck/impl/window/courier.hpp"

#include <cerrno>
#include <cstddef>
#include <utility>

namespace shmcheck {
namespace {

/// A place in memory, whose blocks follow the head.
struct Place {
  std::uintptr_t address;
  std::int64_t stride;
  std::int64_t count;
  std::size_t blocks;

  static Place of(std::uintptr_t address, const Layout& layout) {
    return {address, layout.stride, layout.count, layout.blocks.size()};
  }

  /// Removes its blocks from the front of the message.
  Layout take_layout(std::span<const std::byte>& message) const {
    const auto* first = reinterpret_cast<const Block*>(message.data());
    message = message.subspan(blocks * sizeof(Block));
    return {{first, blocks}, stride, count};
  }
};

Source source_of(std::span<const Block> blocks) {
  return {blocks.data(), Layout::contiguous(blocks.size_bytes())};
}

}  // namespace

struct Courier::Head {
  enum class Kind : std::uint8_t { Silent, WantsReceipt, Asking, Answer, Refusal };

  Kind kind;
  bool fetches;
  /// Of the sender.
  int member;
  std::optional<Update> update;
  Place result;
  Place target;
};

bool is_within(const Regions& regions, std::uintptr_t address, const Layout& layout) {
  Cursor cursor(address, layout);
  for (std::size_t left = layout.reach()->bytes; left != 0;) {
    const std::span<const std::byte> piece = cursor.next(left);
    if (!regions.cover(reinterpret_cast<std::uintptr_t>(piece.data()), piece.size())) return false;
    left -= piece.size();
  }
  return true;
}

Result<void> Courier::reserve(int members) {
  Result<HeapArray<Peer>> peers = HeapArray<Peer>::allocate(members, "a window's counts");
  if (!peers) return peers.error();
  peers_ = std::move(*peers);
  return {};
}

void Courier::open(Team& team, std::byte* memory, const Regions* regions) {
  team_ = &team;
  memory_ = memory;
  regions_ = regions;
  team.endpoint().listen(team.context(), *this);
}

Result<void> Courier::send(std::string_view call, const Operation& operation) {
  const bool fetches = operation.fetched_bytes != 0;
  const bool asks = fetches || regions_ != nullptr;
  const Head head{
      .kind = asks                   ? Head::Kind::Asking
              : operation.is_passive ? Head::Kind::WantsReceipt
                                     : Head::Kind::Silent,
      .fetches = fetches,
      .member = team_->self(),
      .update = operation.update,
      .result = Place::of(reinterpret_cast<std::uintptr_t>(operation.result.base), operation.result.layout),
      .target = Place::of(operation.address, operation.layout)};
  Endpoint& endpoint = team_->endpoint();
  const int rank = team_->ranks()[operation.member];
  if (Result<void> posted = endpoint.post(rank, team_->context(),
                                          {Source::of(head), source_of(operation.result.layout.blocks),
                                           source_of(operation.layout.blocks), operation.origin});
      !posted) {
    return posted;
  }
  Peer& peer = peers_[operation.member];
  ++peer.sent;
  peer.asked += asks ? 1 : 0;
  peer.receipt = head.kind == Head::Kind::WantsReceipt ? peer.sent : 0;
  has_unsettled_ = true;
  // A full ring holds the origin back, so that its requests do not pile up in its heap.
  return endpoint.wait(call, team_->ranks(), [&] { return endpoint.has_sent_all(rank); });
}

Signal& Courier::receipt(int target, int origin) const {
  return reinterpret_cast<Signal*>(memory_ + target * row_bytes(peers_.size()))[origin];
}

bool Courier::has_receipt_of(int member) const {
  const std::uint64_t awaited = peers_[member].receipt;
  return awaited == 0 || receipt(member, team_->self()).observe() == awaited;
}

Result<void> Courier::receive(int sender, std::span<const std::byte> message) {
  const Head& head = *reinterpret_cast<const Head*>(message.data());
  message = message.subspan(sizeof head);
  const Layout result = head.result.take_layout(message);
  if (head.kind != Head::Kind::Answer && head.kind != Head::Kind::Refusal)
    return serve(sender, head, result.blocks, message);
  Peer& peer = peers_[head.member];
  Cursor(head.result.address, result).write(message);
  peer.has_refused = peer.has_refused || head.kind == Head::Kind::Refusal;
  ++peer.answered;
  return {};
}

Result<void> Courier::serve(int sender, Head head, std::span<const Block> result_blocks,
                            std::span<const std::byte> rest) {
  const Layout layout = head.target.take_layout(rest);
  const bool is_refused = regions_ != nullptr && !is_within(*regions_, head.target.address, layout);
  const std::uint64_t served = ++peers_[head.member].served;
  const auto carry_out = [&] {
    if (is_refused) return;
    Cursor target(head.target.address, layout);
    if (!head.update) return target.write(rest);
    Cursor origin(rest.data(), Layout::contiguous(rest.size()));
    update_alone(*head.update, {target, origin, nullptr}, rest.size());
  };
  if (head.kind == Head::Kind::Asking) {
    head.kind = is_refused ? Head::Kind::Refusal : Head::Kind::Answer;
    head.member = team_->self();
    const Source fetched = head.fetches && !is_refused
                               ? Source{reinterpret_cast<const void*>(head.target.address), layout}
                               : Source{};
    // The answer holds the old values, but must not leave before the new ones are there: the memory may be
    // shared with a rank that looks as soon as the origin has flushed.
    return team_->endpoint().post(sender, team_->context(),
                                  {Source::of(head), source_of(result_blocks), fetched}, carry_out);
  }
  carry_out();
  if (head.kind == Head::Kind::WantsReceipt) receipt(team_->self(), head.member).publish(served);
  return {};
}

bool Courier::has_served(int member, std::uint64_t sent) const {
  return peers_[member].served >= sent && team_->endpoint().has_sent_all(team_->ranks()[member]);
}

Result<void> Courier::settle(std::string_view call) {
  static constexpr Block sent_count{.offset = offsetof(Peer, sent), .bytes = sizeof(Peer::sent)};
  const Source counts{
      peers_.data(),
      {{&sent_count, 1}, sizeof(Peer), std::exchange(has_unsettled_, false) ? team_->size() : 0}};
  const std::size_t own_offset = team_->self() * sizeof(Peer::sent);
  bool any_were_sent = false;
  Result<void> done = team_->share(call, counts, [&](const Team::Piece& piece) {
    if (own_offset - piece.offset < piece.bytes.size())
      std::memcpy(&peers_[piece.member].announced, &piece.bytes[own_offset - piece.offset],
                  sizeof(Peer::sent));
    any_were_sent = any_were_sent || piece.total_bytes != 0;
  });
  if (!done || !any_were_sent) return done;
  done = team_->endpoint().wait(call, team_->ranks(), [&] {
    for (int member = 0; member < team_->size(); ++member) {
      if (!has_served(member, peers_[member].announced) || !has_answered(member, asked(member))) return false;
    }
    return true;
  });
  // Or else a request of the next epoch could overtake one of this epoch from a third member.
  if (done && team_->size() > 2) return team_->barrier(call);
  return done;
}

Result<void> Courier::take_refusal(std::string_view call, int member) {
  if (!peers_[member].has_refused) return {};
  peers_[member].has_refused = false;
  return make_rank_error(call, team_->ranks()[member], ERANGE,
                         "an operation went to memory that it has not attached");
}

}  // namespace shmcheck
