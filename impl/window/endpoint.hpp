// One rank's place among the ranks of a job on one host: its messages, and the one loop in which it waits.
// Whatever it waits for, it hands arriving messages to their listeners, and it fails if a peer is gone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include "shmcheck/impl/base/callback.hpp"
#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/bootstrap/session.hpp"
#include "shmcheck/impl/window/layout.hpp"

namespace shmcheck {

enum class WaitMode : std::uint8_t;

/// The same on every rank.
struct EndpointOptions {
  /// `Automatic` unless it is given.
  WaitMode wait_mode{};
  /// How far a sender can get ahead of a receiver that makes no call.
  std::uint32_t ring_bytes = 64 * 1024;
  /// A rank sleeps or yields the processor as it waits. After this many messages and synchronisations it
  /// first spins, which saves microseconds and so is of no use to one that seldom waits.
  std::uint32_t spin_after = 256;
};

/// Takes the messages of one context.
class Listener {
 public:
  /// `message` starts on a multiple of 8, and lasts until the return. It may post, but not wait. An error
  /// makes the endpoint give up. The sender is woken afterwards, since its ring has room again.
  virtual Result<void> receive(int sender, std::span<const std::byte> message) = 0;
  /// Does some of the work for which it has called `Endpoint::put_off`. With `must_act` the caller has
  /// nothing else to do, and would otherwise rest.
  virtual Result<void> resume(bool /*must_act*/) { return {}; }

 protected:
  ~Listener() = default;

 private:
  friend class Endpoint;
  std::uint64_t context_ = 0;
  Listener* next_ = nullptr;
};

/// For one thread at a time. Ranks are those of the job.
class Endpoint {
 public:
  using Condition = Callback<bool()>;

  /// Each rank has this much of `job_memory`.
  static constexpr std::size_t job_bytes_per_rank = 8192;

  /// Collective over the job, which must be on one host. The session must outlive the result.
  static Result<std::unique_ptr<Endpoint>> start(const Session& session, const EndpointOptions& options = {});
  /// Without `finish` it gives up.
  ~Endpoint();

  [[nodiscard]] const Session& session() const;

  /// Sends what is still posted, and tells the peers that this rank is done.
  Result<void> finish();
  /// Ends every peer's wait for this rank with an error, and every later one of its own with `cause`.
  void give_up(const Error& cause);

  void listen(std::uint64_t context, Listener& listener);
  void stop_listening(const Listener& listener);
  /// Has the calls that wait or make progress resume the listener, until this is called with null.
  void put_off(Listener* listener) { idle_work_ = listener; }
  /// For threads that take turns under a lock: waits then never sleep, and call `let_others_in` as they rest.
  void share_among_threads(void (*let_others_in)()) { let_others_in_ = let_others_in; }

  /// Copies the parts into one message, calls `once_copied`, and starts to send it. If it fails, nothing is
  /// sent.
  Result<void> post(
      int rank, std::uint64_t context, std::initializer_list<Source> parts,
      Callback<void()> once_copied = [] {});
  /// All that was posted to the rank will arrive without another call of this one's.
  [[nodiscard]] bool has_sent_all(int rank) const;

  /// Sends and delivers what it can without waiting.
  Result<void> progress();
  /// `progress`, until nothing more has arrived.
  Result<void> drain();
  /// Makes progress until the condition holds. It fails, naming the rank, if one of `needed` is gone first.
  /// The condition only reads.
  Result<void> wait(std::string_view call, std::span<const int> needed, Condition condition);
  /// `wait` for a step that ranks take together, such as a barrier. It counts towards `spin_after`.
  Result<void> synchronise(std::string_view call, std::span<const int> needed, Condition condition);
  /// One turn of `wait`.
  Result<bool> test(std::string_view call, std::span<const int> needed, Condition condition);
  /// One of these ranks is gone.
  [[nodiscard]] bool misses_one_of(std::span<const int> needed) const;
  /// To be called after a store that may end a wait of these ranks.
  void wake(std::span<const int> ranks) const;

 private:
  friend class Team;
  struct State;

  explicit Endpoint(std::unique_ptr<State> state);

  /// Zero at first, and the same memory in every rank.
  [[nodiscard]] std::byte* job_memory() const;
  [[nodiscard]] bool sleeps() const;

  [[nodiscard]] bool can_progress() const;
  Result<void> serve();
  Result<void> deliver(int sender, std::span<const std::byte> bytes);
  enum class Awaited : std::uint8_t { Condition, Work, Loss };
  Awaited await(std::span<const int> needed, Condition condition);
  Awaited await_unhurried(std::span<const int> needed, Condition condition);
  /// Repeats one of these two, and does the work that it finds.
  Result<void> serve_until(std::string_view call, std::span<const int> needed, Condition condition,
                           Callback<Awaited()> loop);
  Result<void> wait_among_threads(std::string_view call, std::span<const int> needed, Condition condition);
  Result<void> offer_idle_work() {
    return idle_work_ != nullptr ? idle_work_->resume(false) : Result<void>();
  }

  std::unique_ptr<State> state_;
  Listener* listeners_ = nullptr;
  Listener* idle_work_ = nullptr;
  void (*let_others_in_)() = nullptr;
  /// How many teams this rank has led, which makes their names unique.
  std::uint32_t teams_led_ = 0;
  bool has_job_team_ = false;
  Result<void> status_;
};

}  // namespace shmcheck
