// Matches arriving messages with receives. A message waits in the receiver's heap until one matches it.
#pragma once

#include <deque>
#include <set>
#include <vector>

#include "shmcheck/impl/mpi/call.hpp"

namespace shmcheck::mpi {

/// No team has this context.
inline constexpr std::uint64_t mailbox_context = 0;

/// The library's own messages add one of these to the context of their communicator.
inline constexpr std::uint64_t collective_contexts = std::uint64_t{1} << 63;
inline constexpr std::uint64_t meeting_contexts = std::uint64_t{1} << 62;

struct Envelope {
  enum class Kind : std::uint64_t {
    Standard,
    /// Wants a receipt once its receive has begun.
    Synchronous,
    /// Makes the earlier message `sequence` synchronous.
    Inquiry,
    Receipt,
  };

  /// Of the communicator.
  std::uint64_t context = 0;
  int source = 0;
  int tag = 0;
  Kind kind = Kind::Standard;
  /// The library's own messages are not counted.
  MPI_Count sequence = -1;

  [[nodiscard]] MPI_Status status(std::size_t bytes) const {
    return {.MPI_SOURCE = source,
            .MPI_TAG = tag,
            .private_bytes = static_cast<MPI_Count>(bytes),
            .MPIX_SEQUENCE = sequence};
  }

  [[nodiscard]] bool matches(const Envelope& message) const {
    return context == message.context && (source == MPI_ANY_SOURCE || source == message.source) &&
           (tag == MPI_ANY_TAG || tag == message.tag);
  }
};

/// A peer's rank in the job, and the sequence of a message to or from it.
using MessageId = std::pair<int, MPI_Count>;

struct Arrival {
  Envelope envelope;
  /// Its rank in the job.
  int sender;
  std::vector<std::byte> bytes;
  /// A matched probe has set it aside.
  bool is_claimed = false;
};

/// A receive that waits for its message.
class PostedReceive {
 public:
  [[nodiscard]] virtual const Envelope& wanted() const = 0;
  virtual void accept(const Envelope& envelope, std::span<const std::byte> bytes) = 0;

 protected:
  ~PostedReceive() = default;

 private:
  friend class Mailbox;
  /// It is matched only when the rank has nothing else to do, and a tool chooses among the messages.
  bool is_late_ = false;
};

class Mailbox final : public Listener {
 public:
  Result<void> receive(int sender, std::span<const std::byte> message) override;
  Result<void> resume(bool must_act) override;

  /// The receive may be matched at once.
  void post(PostedReceive& receive);
  /// For a receive that has not been matched.
  void withdraw(const PostedReceive& receive);

  /// Whether a receive that was posted now could take a message, and one that it could take.
  [[nodiscard]] bool has_match(const Envelope& wanted) const {
    return candidate(wanted, posted_.size(), 0) != none;
  }
  Arrival& choose_match(const Envelope& wanted);
  /// Gives a message that a matched probe has claimed to a receive that has not been posted.
  void hand_over(const MessageId& claimed, PostedReceive& receive);

  /// By rank of the job, ever.
  std::vector<MPI_Count> sent = std::vector<MPI_Count>(endpoint->session().size());
  /// The messages for whose receipts this rank waits.
  std::set<MessageId> unconfirmed;

 private:
  static constexpr std::size_t none = SIZE_MAX;

  /// The `nth` message that `wanted` could take after the first `earlier` posted receives, or `none`.
  [[nodiscard]] std::size_t candidate(const Envelope& wanted, std::size_t earlier, int nth) const;
  [[nodiscard]] int count_candidates(const Envelope& wanted, std::size_t earlier) const;
  [[nodiscard]] std::size_t position_of(const MessageId& id) const;
  PostedReceive& take_posted(std::size_t position);
  Result<void> match(PostedReceive& receive, std::size_t arrival);
  Result<void> match_all_but_late();

  std::deque<Arrival> unexpected_;
  std::deque<PostedReceive*> posted_;
  /// A late receive could be matched. Otherwise no posted receive wants any unexpected message.
  bool is_undecided_ = false;
};

extern Mailbox* mailbox;

/// Starts to take the messages of `MPI_Send`.
void open_mailbox();

}  // namespace shmcheck::mpi
