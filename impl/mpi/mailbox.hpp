// Matches arriving messages with receives. A message waits in the receiver's heap until one matches it.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "shmcheck/impl/mpi/call.hpp"

namespace shmcheck::mpi {

/// No team has this context.
inline constexpr std::uint64_t mailbox_context = 0;

struct Envelope {
  enum class Kind : std::uint64_t { Standard, Synchronous, Receipt };

  /// Of the communicator.
  std::uint64_t context = 0;
  int source = 0;
  int tag = 0;
  Kind kind = Kind::Standard;
  MPI_Count sequence = 0;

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

struct Arrival {
  Envelope envelope;
  /// Its rank in the job.
  int sender;
  std::vector<std::byte> bytes;
};

/// A receive that waits for its message.
class PostedReceive {
 public:
  [[nodiscard]] virtual const Envelope& wanted() const = 0;
  virtual Result<void> accept(const Envelope& envelope, int sender, std::span<const std::byte> bytes) = 0;

 protected:
  ~PostedReceive() = default;
};

struct Mailbox final : Listener {
  Result<void> receive(int sender, std::span<const std::byte> message) override;

  std::deque<Arrival>::iterator find(const Envelope& wanted) {
    return std::find_if(unexpected.begin(), unexpected.end(),
                        [&](const Arrival& arrival) { return wanted.matches(arrival.envelope); });
  }

  std::deque<Arrival> unexpected;
  std::deque<PostedReceive*> posted;
  /// By rank of the job, ever.
  std::vector<MPI_Count> sent = std::vector<MPI_Count>(endpoint->session().size());
  /// Of synchronous sends, ever.
  std::uint64_t receipts = 0;
};

extern Mailbox* mailbox;

/// Starts to take the messages of `MPI_Send`.
void open_mailbox();

}  // namespace shmcheck::mpi
