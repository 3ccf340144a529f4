// The ranks that share a queue: which of them are gone, and how one waits for the others.
// A neighbour is known by its index, which is also that of its inbox.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "shmcheck/impl/barrier/barrier.hpp"
#include "shmcheck/impl/barrier/peer_watch.hpp"
#include "shmcheck/impl/base/heap_array.hpp"
#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/queue/inboxes.hpp"

namespace shmcheck {

class Neighbours {
 public:
  /// Announces this rank in its inbox. The inboxes' memory must outlive the result.
  static Result<Neighbours> join(const Inboxes& inboxes, PeerWatch peers, WaitMode mode);

  Neighbours(Neighbours&&) noexcept = default;
  Neighbours& operator=(Neighbours&&) = delete;
  ~Neighbours() { leave(Attendance::GaveUp); }

  [[nodiscard]] std::size_t size() const { return peers_.size(); }
  [[nodiscard]] std::size_t self() const { return peers_.self(); }
  [[nodiscard]] int rank(std::size_t index) const { return peers_.rank(index); }
  [[nodiscard]] std::optional<std::size_t> index_of(int rank) const;

  /// Says that this rank will neither read nor write any more. Only the first call counts.
  void leave(Attendance how);
  /// Fails once this rank has left.
  Result<void> check_present(std::string_view call) const;

  /// Fails, naming a rank, if it is pointless to wait for `index`, or without one for whoever comes.
  /// All that the rank did is then visible.
  Result<void> expect(std::string_view call, std::optional<std::size_t> index);
  /// Fails if one of these is gone. One that died is named before one that left, perhaps because of it.
  Result<void> expect_all(std::string_view call, std::span<const int> indices);

  /// One try at something that needs a peer. `attempt` returns a `Result` whose value is false or empty
  /// for "not yet", and so does this; but if the peer is gone and will never help, that is an error.
  auto try_with(std::string_view call, std::optional<std::size_t> index, auto attempt)
      -> decltype(attempt()) {
    auto outcome = attempt();
    if (!outcome || *outcome) return outcome;
    const Result<void> is_there = expect(call, index);
    if (is_there) return outcome;
    // It may have done its part just before it went.
    auto last = attempt();
    if (!last || *last) return last;
    return is_there.error();
  }

  /// Repeats `try_with` until it succeeds or fails. `is_worth_trying` only reads, and is true whenever an
  /// attempt would get anywhere.
  auto wait_for(std::string_view call, std::optional<std::size_t> index, auto is_worth_trying, auto attempt)
      -> decltype(attempt()) {
    const bool is_on_its_own = size() == 1 || index == self();
    while (true) {
      if (!is_on_its_own) await(index, is_worth_trying);
      auto outcome = try_with(call, index, attempt);
      if (!outcome || *outcome) return outcome;
      if (is_on_its_own) return waits_for_itself(call);
    }
  }

  /// To be called after a store that the neighbour may be waiting for.
  void wake(std::size_t index) const;
  void wake_all() const;

  // The steps of a wait. After `announce_sleep`, look once more for what is awaited before `rest`.

  [[nodiscard]] bool sleeps() const { return sleeps_; }
  void announce_sleep() const;
  void cancel_sleep() const;
  void rest() const;

 private:
  Neighbours(HeapArray<Presence*> presences, PeerWatch peers, WaitMode mode);

  /// Returns once the condition holds, or never will. The loop keeps no state and leaves by as few paths as
  /// it can, which keeps the number of distinct executions small.
  [[gnu::noinline]] void await(std::optional<std::size_t> index, auto condition) {
    while (!condition()) {
      announce_sleep();
      if (is_gone(index)) {
        if (!condition()) break;
      } else if (!sleeps_ || !condition()) {
        rest();
      }
    }
    cancel_sleep();
  }

  bool is_gone(std::optional<std::size_t> index);
  [[nodiscard]] Attendance attendance(std::size_t index) const;
  Result<void> expect_anyone(std::string_view call);
  [[nodiscard]] Error waits_for_itself(std::string_view call) const;
  void wake_if_asleep(std::size_t index) const;

  /// Empty once moved from.
  HeapArray<Presence*> presences_;
  PeerWatch peers_;
  bool sleeps_;
  bool has_left_ = false;
};

}  // namespace shmcheck
