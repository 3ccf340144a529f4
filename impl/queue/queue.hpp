// The bootstrap queue: one per host, through which any of its ranks can send short messages to any other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/impl/bootstrap/exchange.hpp"
#include "shmcheck/impl/bootstrap/session.hpp"
#include "shmcheck/impl/queue/business_card.hpp"
#include "shmcheck/impl/queue/inboxes.hpp"
#include "shmcheck/impl/queue/neighbours.hpp"

namespace shmcheck {

/// The same on every rank. A persistent queue that exists keeps its own sizes, which must not be smaller.
struct QueueOptions {
  /// How many messages can wait for one rank.
  std::uint32_t slots = 64;
  std::uint32_t message_bytes = 56;
  /// If not empty, the queue and its messages outlive the job under this name.
  std::string_view persistent_name;
  WaitMode wait_mode = WaitMode::Automatic;
};

/// For one thread at a time. Ranks are those of the job.
class Queue {
 public:
  /// Collective over the job. If one rank of a host fails, all of them get an error.
  /// The session must stay where it is for as long as the queue is used.
  static Result<Queue> start(const Session& session, const QueueOptions& options = {});
  /// Removes this host's persistent queue. Those who use it can go on.
  static Result<void> remove(std::string_view persistent_name);

  /// True in one rank of a host, and in none if a persistent queue was already there.
  [[nodiscard]] bool initialised_here() const { return initialised_here_; }
  /// Of any rank, also on another host.
  Result<BusinessCard> card(int rank) const;

  /// Waits while the rank's inbox is full.
  Result<void> push(int rank, std::span<const std::byte> message);
  /// False if it is full.
  Result<bool> try_push(int rank, std::span<const std::byte> message);

  /// Waits for this rank's oldest message, and copies it to the start of `room`.
  Result<Envelope> pop(std::span<std::byte> room);
  Result<std::optional<Envelope>> try_pop(std::span<std::byte> room);

  /// Tells the peers that this rank is done. To leave without this counts as a failure, which ends their
  /// waits.
  void finish() { neighbours_.leave(Attendance::Finished); }

 private:
  friend class Connections;
  struct Attachment {
    Inboxes inboxes;
    /// Only for a persistent queue.
    UniqueFd claim;
    Neighbours neighbours;
  };
  class Founding;

  /// If `prepared` is an error, this rank takes part only to pass it on.
  static Result<Queue> start(const Session& session, const QueueOptions& options,
                             const Result<void>& prepared);
  Queue(Attachment attachment, const Exchange& cards, int job_size, const SegmentName& own_prefix,
        bool initialised_here);

  Result<std::size_t> neighbour(std::string_view call, int rank) const;
  Result<bool> put(std::size_t index, std::span<const std::byte> message);
  Result<std::optional<Envelope>> take(std::span<std::byte> room);

  Inboxes inboxes_;
  UniqueFd claim_;
  /// Last of the three, since leaving writes to the inbox.
  Neighbours neighbours_;
  Exchange cards_;
  int job_size_;
  /// Starts names that belong to this `start` of this job.
  SegmentName prefix_;
  bool initialised_here_;
};

}  // namespace shmcheck
