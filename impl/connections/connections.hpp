// Ordered messages of any length between the ranks of a host, which connect on first use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "shmcheck/impl/base/heap_array.hpp"
#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/codec/buffer.hpp"
#include "shmcheck/impl/connections/channel.hpp"
#include "shmcheck/impl/queue/queue.hpp"

namespace shmcheck {

/// The same on every rank.
struct ConnectionOptions {
  /// How far a sender can get ahead of a receiver that makes no call.
  std::uint32_t ring_bytes = 64 * 1024;
  /// If not empty, ranks connect through the persistent queue of this name, and discard what else is in it.
  std::string_view persistent_queue;
  WaitMode wait_mode = WaitMode::Automatic;
};

struct Message {
  int sender = 0;
  Buffer buffer;
};

/// For one thread at a time. Ranks are those of the job. A call that waits keeps all connections moving.
class Connections {
 public:
  /// In place of a sender.
  static constexpr std::nullopt_t anyone = std::nullopt;

  /// As `Queue::start`.
  static Result<Connections> start(const Session& session, const ConnectionOptions& options = {});

  Connections(Connections&&) noexcept = default;
  Connections& operator=(Connections&&) = delete;
  /// Without `finish` it counts as a failure, which ends the peers' waits, and drops what is not flushed.
  ~Connections() { leave(Attendance::GaveUp); }

  Result<BusinessCard> card(int rank) const { return queue_.card(rank); }

  // These never wait.

  /// Starts to send; later calls finish it. If it fails, nothing is sent.
  Result<void> post(int rank, Buffer buffer);
  /// Moves what can be moved, in both directions.
  Result<void> progress();
  /// True if all that was posted to the rank is in its ring, and so arrives even if this process ends.
  Result<bool> try_flush(int rank);
  /// The oldest whole message of the sender, if there is one.
  Result<std::optional<Message>> try_receive(std::optional<int> sender = anyone);

  // These do.

  Result<void> flush(int rank);
  /// `post`, then `flush`.
  Result<void> send(int rank, Buffer buffer);
  Result<Message> receive(std::optional<int> sender = anyone);
  /// Flushes everything, and tells the peers that this rank is done.
  Result<void> finish();

 private:
  friend class Endpoint;

  struct Link {
    OutgoingChannel outgoing;
    IncomingChannel incoming;
    BufferList arrived;
    /// Our request is in the peer's inbox, or has been.
    bool has_asked = false;
    /// The peer's request has come out of ours.
    bool was_asked = false;

    /// All that was posted is in the ring, and the peer can find that.
    [[nodiscard]] bool is_flushed() const {
      return outgoing.waiting.empty() && (has_asked || !outgoing.ring);
    }
  };

  /// As `IncomingChannel::Receiver`, and is told the neighbour. It may post.
  using Receiver = Callback<Result<void>(std::size_t index, Buffer&)>;

  Connections(Queue queue, HeapArray<Link> links, std::uint32_t ring_bytes);

  [[nodiscard]] Neighbours& neighbours() { return queue_.neighbours_; }
  [[nodiscard]] SegmentName ring_name(std::size_t writer, std::size_t reader) const;
  Result<std::optional<std::size_t>> sender_index(std::optional<int> sender) const;

  void leave(Attendance how);
  Result<void> take_requests();
  Result<void> move_outgoing(std::size_t index);
  Result<void> move_incoming(std::size_t index, Receiver receiver);
  Result<void> progress(Receiver receiver);
  /// Saves `post` its allocations, if the buffer can go into the neighbour's ring now.
  bool write_at_once(std::size_t index, const Buffer& buffer);
  [[nodiscard]] bool can_move_a_link() const;
  [[nodiscard]] bool can_progress() const {
    return (has_used_a_link_ && can_move_a_link()) || queue_.inboxes_.has_message(queue_.neighbours_.self());
  }
  Result<bool> attempt_flush(std::size_t index);
  std::optional<Message> take_arrived(std::optional<std::size_t> index);
  Result<std::optional<Message>> attempt_receive(std::optional<std::size_t> index);

  Queue queue_;
  /// By neighbour; empty once this rank has left, or once moved from.
  HeapArray<Link> links_;
  std::uint32_t ring_bytes_;
  /// Until then a look for work, as in every flush of a window, needs only the inbox.
  bool has_used_a_link_ = false;
};

}  // namespace shmcheck
