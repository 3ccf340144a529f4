// An ordered set of ranks that make collective calls together, through a segment of their own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "shmcheck/impl/base/heap_array.hpp"
#include "shmcheck/impl/segment/segment.hpp"
#include "shmcheck/impl/window/endpoint.hpp"

namespace shmcheck {

/// A member is known by its position. Every collective call waits for all members, and makes what each wrote
/// before it visible to all. Once one has failed for a member that is gone, so do all later ones.
class Team {
 public:
  /// Part of what a member has given to `share`. It lasts until the callback returns.
  struct Piece {
    int member;
    std::size_t offset;
    std::size_t total_bytes;
    std::span<const std::byte> bytes;
  };

  /// Every rank, in order. An endpoint has one such team, and must outlive all of its teams.
  static Result<Team> of_job(Endpoint& endpoint);
  /// Only the caller.
  static Result<Team> of_self(Endpoint& endpoint);

  /// Collective. `members` are those of the caller's new team, which has `shared_bytes` for its own use. A
  /// caller that joins none gives no members, and gets an empty team. If one member fails, all do.
  Result<Team> form(std::string_view call, std::span<const int> members, std::size_t shared_bytes = 0);
  /// `form` with every member.
  Result<Team> duplicate(std::string_view call, std::size_t shared_bytes = 0);

  /// Shows each of some ranks the word that each has given.
  using Gather = Callback<Result<void>(std::uint64_t own, Callback<void(int rank, std::uint64_t word)> take)>;
  /// As `form`, for ranks that have no team in common. All that `gather` reaches must call it.
  static Result<Team> form_among(Endpoint& endpoint, std::string_view call, std::size_t size,
                                 Callback<int(int member)> rank_of, Gather gather,
                                 std::size_t shared_bytes = 0);

  [[nodiscard]] Endpoint& endpoint() const { return *endpoint_; }
  [[nodiscard]] int size() const { return static_cast<int>(ranks_.size()); }
  [[nodiscard]] int self() const { return self_; }
  /// Ranks in the job, by member.
  [[nodiscard]] std::span<const int> ranks() const { return {ranks_.data(), ranks_.size()}; }
  /// The same in all members, never 0, and that of no other team of the job.
  [[nodiscard]] std::uint64_t context() const { return context_; }
  /// Zero at first, and starts on a cache line.
  [[nodiscard]] std::byte* shared_memory() const;

  /// Collective, and fails if the members name different calls. Shows each what all have given, in pieces
  /// and in order. Each member's first piece is shown even if it is empty.
  Result<void> share(std::string_view call, const Source& own, Callback<void(const Piece&)> take);
  /// `share` of one small value each.
  template <class T>
  Result<void> share_values(std::string_view call, const T& own, Callback<void(int member, const T&)> take) {
    static_assert(sizeof(T) <= cache_line_bytes);
    static_assert(alignof(T) <= alignof(std::uint64_t));
    return share(call, Source::of(own), [&](const Piece& piece) {
      take(piece.member, *reinterpret_cast<const T*>(piece.bytes.data()));
    });
  }
  Result<void> barrier(std::string_view call = "barrier");
  /// Collective. Fails in all members if `own` is an error in one.
  Result<void> agree(std::string_view call, const Result<void>& own);
  /// A count of the caller's own that only grows, and whether that of every member has reached a value.
  void announce(std::uint64_t count);
  [[nodiscard]] bool have_all_announced(std::uint64_t count) const;
  /// The last collective call: it waits until all members have made it, whatever else they wait in.
  Result<void> disband(std::string_view call);

 private:
  struct Slot;

  explicit Team(Endpoint& endpoint) : endpoint_(&endpoint) {}

  Result<void> enrol(std::size_t size, Callback<int(int member)> rank_of);
  void lead();
  [[nodiscard]] SegmentName segment_name() const;
  Result<void> take_memory(Result<Segment> segment);
  Result<Team> form_of(std::string_view call, std::size_t size, Callback<int(int)> parent_member,
                       std::size_t shared_bytes);

  [[nodiscard]] Slot& slot(int member, std::uint64_t round) const;
  Result<void> check_usable(std::string_view call) const;
  /// Waits until `has_arrived(member)` holds for all the others.
  Result<void> meet(std::string_view call, const auto& has_arrived);
  /// Shows the others what the caller has put in its next slot, and waits for theirs.
  Result<void> pass_round(std::string_view call, std::uint64_t name);

  Endpoint* endpoint_;
  HeapArray<int> ranks_;
  int self_ = 0;
  std::uint64_t context_ = 0;
  Segment segment_;
  std::byte* memory_ = nullptr;
  std::uint64_t round_ = 0;
  Result<void> status_;
};

}  // namespace shmcheck
