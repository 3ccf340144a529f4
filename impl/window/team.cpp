// Each member has a slot for odd rounds and one for even rounds. It fills one, publishes the round's number
// in it, and waits for the same number in all the others. Nobody can be two rounds ahead, so a slot is never
// overwritten while it is read. Unlike the node's barrier, this one serves messages as it waits, and the
// last arrival is seen after one hop.
#include "shmcheck/impl/window/team.hpp"

#include <array>
#include <cerrno>
#include <functional>

#include "shmcheck/impl/bootstrap/segment_names.hpp"
#include "shmcheck/impl/window/signal.hpp"

namespace shmcheck {

struct Team::Slot {
  Signal round;
  /// Stands for the name of the call.
  std::uint64_t call;
  std::uint64_t total_bytes;
  std::array<std::byte, Endpoint::job_bytes_per_rank / 2 - 32> bytes;
  /// In the slot of even rounds, whether the member has disbanded. In the other, what it has announced.
  Signal notice;
};

namespace {

/// Led teams have their leader's rank, plus one, in the upper half of their context.
constexpr std::uint64_t job_context = 1;

enum class Exchange : std::uint8_t { Nothing, Bytes };

std::uint64_t fingerprint(std::string_view call, Exchange exchange) {
  auto sum = static_cast<std::uint64_t>(exchange);
  for (const char letter : call) sum = sum * 131 + letter;
  return sum;
}

}  // namespace

Result<void> Team::enrol(std::size_t size, Callback<int(int member)> rank_of) {
  Result<HeapArray<int>> ranks = HeapArray<int>::allocate(size, "a team's ranks");
  if (!ranks) return ranks.error();
  ranks_ = std::move(*ranks);
  for (int member = 0; member < this->size(); ++member) {
    ranks_[member] = rank_of(member);
    if (ranks_[member] == endpoint_->session().rank()) self_ = member;
  }
  return {};
}

void Team::lead() { context_ = (ranks_[0] + std::uint64_t{1}) << 32 | endpoint_->teams_led_++; }

Result<Team> Team::of_job(Endpoint& endpoint) {
  if (endpoint.has_job_team_) return make_error("of_job", "team", EBUSY, "the endpoint already has one");
  Team team(endpoint);
  if (Result<void> made = team.enrol(endpoint.session().size(), std::identity()); !made) return made.error();
  endpoint.has_job_team_ = true;
  team.context_ = job_context;
  team.memory_ = endpoint.job_memory();
  return team;
}

Result<Team> Team::of_self(Endpoint& endpoint) {
  Team team(endpoint);
  if (Result<void> made = team.enrol(1, [&](int) { return endpoint.session().rank(); }); !made)
    return made.error();
  team.lead();
  return team;
}

SegmentName Team::segment_name() const {
  return SegmentName::of('/', job_segment_prefix(endpoint_->session().job_name()), "team-", context_);
}

Result<void> Team::take_memory(Result<Segment> segment) {
  if (!segment) return segment.error();
  segment_ = std::move(*segment);
  memory_ = segment_.bytes().data();
  return {};
}

Result<Team> Team::form(std::string_view call, std::span<const int> members, std::size_t shared_bytes) {
  for (const int member : members) {
    if (member < 0 || member >= size()) return make_error(call, "team", ENXIO, "it has no such member");
    if (std::count(members.begin(), members.end(), member) > 1)
      return make_error(call, "team", EINVAL, "a member is given twice");
  }
  if (!members.empty() && std::count(members.begin(), members.end(), self_) == 0)
    return make_error(call, "team", EINVAL, "the caller is not among the members that it gives");
  return form_of(
      call, members.size(), [&](int index) { return members[index]; }, shared_bytes);
}

Result<Team> Team::duplicate(std::string_view call, std::size_t shared_bytes) {
  return form_of(call, size(), std::identity(), shared_bytes);
}

Result<Team> Team::form_of(std::string_view call, std::size_t size, Callback<int(int)> parent_member,
                           std::size_t shared_bytes) {
  const auto gather = [&](std::uint64_t own, Callback<void(int, std::uint64_t)> take) {
    return share_values<std::uint64_t>(call, own,
                                       [&](int member, std::uint64_t word) { take(ranks_[member], word); });
  };
  return form_among(
      *endpoint_, call, size, [&](int index) { return ranks_[parent_member(index)]; }, gather, shared_bytes);
}

// The first member creates the segment, the others attach, and it is unlinked once all have.
Result<Team> Team::form_among(Endpoint& endpoint, std::string_view call, std::size_t size,
                              Callback<int(int member)> rank_of, Gather gather, std::size_t shared_bytes) {
  Team team(endpoint);
  Result<void> own = size == 0 ? Result<void>() : team.enrol(size, rank_of);
  const int leader = size == 0 ? -1 : rank_of(0);
  const bool leads = leader == endpoint.session().rank();
  if (own && leads) {
    team.lead();
    const std::size_t bytes =
        size * Endpoint::job_bytes_per_rank + std::min<std::size_t>(shared_bytes, PTRDIFF_MAX);
    own = team.take_memory(Segment::create(SegmentKind::Posix, team.segment_name().view(), bytes));
  }
  Result<void> all = gather(own ? team.context_ : 0, [&](int rank, std::uint64_t context) {
    if (rank == leader) team.context_ = context;
  });
  if (all && own && !leads && team.context_ != 0)
    own = team.take_memory(Segment::open(SegmentKind::Posix, team.segment_name().view()));
  if (all) {
    all = gather(own ? 0 : own.error().code, [&](int rank, std::uint64_t code) {
      if (code != 0 && own) own = make_rank_error(call, rank, static_cast<int>(code), "its part failed");
    });
  }
  if (all) all = own;
  // A failure may be the leader's death. The launcher removes what is left.
  if (team.segment_.descriptor().valid && (leads || !all)) static_cast<void>(team.segment_.unlink());
  if (!all) return all.error();
  if (size != 0 && team.context_ == 0)
    return make_error(call, "team", EINVAL, "its first member has not joined it");
  return team;
}

std::byte* Team::shared_memory() const { return memory_ + size() * Endpoint::job_bytes_per_rank; }

Team::Slot& Team::slot(int member, std::uint64_t round) const {
  static_assert(2 * sizeof(Slot) == Endpoint::job_bytes_per_rank);
  return reinterpret_cast<Slot*>(memory_)[2 * member + round % 2];
}

Result<void> Team::meet(std::string_view call, const auto& has_arrived) {
  const auto all_have_arrived = [&] {
    for (int member = 0; member < size(); ++member) {
      if (member != self_ && !has_arrived(member)) return false;
    }
    return true;
  };
  if (endpoint_->sleeps()) {
    // Only the last to arrive wakes anybody.
    full_fence();
    if (all_have_arrived()) endpoint_->wake(ranks());
  }
  Result<void> met = endpoint_->synchronise(call, ranks(), all_have_arrived);
  if (!met) status_ = met;
  return met;
}

Result<void> Team::check_usable(std::string_view call) const {
  if (status_ && size() == 0) return make_error(call, "team", EINVAL, "it is empty");
  return status_;
}

// The caller's slot is written in one burst and not read, since its line is wanted by all the others.
Result<void> Team::pass_round(std::string_view call, std::uint64_t name) {
  ++round_;
  if (size() == 1) return {};
  Slot& mine = slot(self_, round_);
  mine.call = name;
  mine.round.publish(round_);
  if (Result<void> met =
          meet(call, [&](int member) { return slot(member, round_).round.observe() == round_; });
      !met)
    return met;
  for (int member = 0; member < size(); ++member) {
    if (member != self_ && slot(member, round_).call != name)
      return make_rank_error(call, ranks_[member], EBADE, "it is in another collective call");
  }
  return {};
}

Result<void> Team::share(std::string_view call, const Source& own, Callback<void(const Piece&)> take) {
  if (Result<void> usable = check_usable(call); !usable) return usable;
  const std::optional<Layout::Reach> reach = own.layout.reach();
  if (!reach) return make_error(call, "team", EOVERFLOW);
  static constexpr std::size_t room = sizeof(Slot::bytes);
  const auto piece_bytes = [](std::size_t total, std::size_t offset) {
    return std::min(room, total - std::min(total, offset));
  };
  const std::uint64_t name = fingerprint(call, Exchange::Bytes);
  Cursor cursor(own);
  alignas(std::uint64_t) decltype(Slot::bytes) own_bytes;
  for (std::size_t offset = 0, longest = 1; offset < longest; offset += room) {
    const std::span<std::byte> own_piece = std::span(own_bytes).first(piece_bytes(reach->bytes, offset));
    cursor.read(own_piece);
    // The team of one rank may have no memory.
    if (size() > 1) {
      Slot& mine = slot(self_, round_ + 1);
      mine.total_bytes = reach->bytes;
      std::memcpy(mine.bytes.data(), own_piece.data(), own_piece.size());
    }
    if (Result<void> passed = pass_round(call, name); !passed) return passed;
    for (int member = 0; member < size(); ++member) {
      const std::size_t total = member == self_ ? reach->bytes : slot(member, round_).total_bytes;
      const std::span<const std::byte> bytes = member == self_ ? own_bytes : slot(member, round_).bytes;
      longest = std::max(longest, total);
      if (offset == 0 || offset < total)
        take({member, offset, total, bytes.first(piece_bytes(total, offset))});
    }
  }
  return {};
}

Result<void> Team::barrier(std::string_view call) {
  if (Result<void> usable = check_usable(call); !usable) return usable;
  return pass_round(call, fingerprint(call, Exchange::Nothing));
}

Result<void> Team::agree(std::string_view call, const Result<void>& own) {
  Result<void> first = own;
  Result<void> met = share_values<int>(call, own ? 0 : own.error().code, [&](int member, int code) {
    if (code != 0 && first) first = make_rank_error(call, ranks_[member], code, "its part failed");
  });
  return met ? first : met;
}

void Team::announce(std::uint64_t count) {
  if (size() == 1) return;
  slot(self_, 1).notice.publish(count);
  endpoint_->wake(ranks());
}

bool Team::have_all_announced(std::uint64_t count) const {
  for (int member = 0; member < size(); ++member) {
    if (member != self_ && slot(member, 1).notice.observe() < count) return false;
  }
  return true;
}

Result<void> Team::disband(std::string_view call) {
  if (!status_ || size() <= 1) return status_;
  slot(self_, 0).notice.publish(1);
  Result<void> met = meet(call, [&](int member) { return slot(member, 0).notice.observe() != 0; });
  if (!met) return met;
  status_ = make_error(call, "team", ESHUTDOWN, "it has been disbanded");
  // Or else each rank's end could come before or after each look of those that still wait. Nothing else
  // depends on it, so it may fail.
  if (context_ == job_context) static_cast<void>(job_barrier());
  return {};
}

}  // namespace shmcheck
