// Sends and receives, as requests. A message is sent at once, whether or not its receive has begun.
#pragma once

#include <optional>

#include "shmcheck/impl/mpi/mailbox.hpp"
#include "shmcheck/impl/mpi/request.hpp"

namespace shmcheck::mpi {

inline constexpr MPI_Status from_nobody{.MPI_SOURCE = MPI_PROC_NULL, .MPI_TAG = MPI_ANY_TAG};

/// What a receive or a probe asks for.
struct Pattern {
  /// Checks the arguments.
  static Pattern of(int rank, int tag, MPI_Comm comm);

  Envelope envelope;
  /// Ranks in the job.
  std::span<const int> senders;
};

class Receive final : public Request, public PostedReceive {
 public:
  /// With `claimed`, it takes the message that a matched probe has set aside.
  Receive(const Sink& sink, const Pattern& pattern, MPI_Comm comm,
          std::optional<MessageId> claimed = std::nullopt);
  ~Receive() override;

  [[nodiscard]] const Envelope& wanted() const override { return wanted_; }
  [[nodiscard]] bool is_complete() const override { return is_complete_; }
  /// Destroys this receive if it has been abandoned.
  void accept(const Envelope& envelope, std::span<const std::byte> bytes) override;
  void finish(MPI_Status& status) override;
  void abandon(std::unique_ptr<Request> self) override;
  void cancel() override;

 private:
  Envelope wanted_;
  Sink sink_;
  /// The datatype may be freed before the message comes.
  std::vector<Block> blocks_;
  MPI_Status status_ = from_nobody;
  bool is_complete_ = false;
  bool is_truncated_ = false;
  std::unique_ptr<Request> self_;
};

/// A ready send is a standard one.
enum class SendMode : std::uint8_t { Standard, Synchronous, Buffered };

/// Where a message goes.
struct Destination {
  /// Checks the arguments.
  static Destination of(int rank, int tag, MPI_Comm comm);

  Envelope envelope;
  /// Its rank in the job, or `MPI_PROC_NULL`.
  int receiver;
};

/// Complete once it needs no more calls of the sender's.
class Send final : public Request {
 public:
  Send(SendMode mode, const Source& source, const Destination& destination, MPI_Comm comm);

  [[nodiscard]] bool is_complete() const override;
  void cancel() override { fail(MPI_ERR_UNSUPPORTED_OPERATION, "a send cannot be cancelled"); }

 private:
  [[nodiscard]] bool may_wait_for_peers() const override {
    return mode_ == SendMode::Standard && !needed().empty();
  }
  void begin_waiting_for_peers() override;

  SendMode mode_;
  MessageId id_;
};

/// Asks the receiver of a message that has been sent for a receipt.
void inquire(const MessageId& message);

/// Fails unless the attached buffer is large enough for the message.
void check_attached_buffer(const Source& source);
void note_buffered(const MessageId& message);

}  // namespace shmcheck::mpi
