#include "shmcheck/impl/mpi/message.hpp"

#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {

Pattern Pattern::of(int rank, int tag, MPI_Comm comm) {
  const Communicator& communicator = communicators[comm];
  const std::span<const int> peers = communicator.peers();
  require(rank == MPI_ANY_SOURCE || rank == MPI_PROC_NULL || (rank >= 0 && rank < std::ssize(peers)),
          MPI_ERR_RANK, "the communicator has no such rank");
  require(tag >= 0 || tag == MPI_ANY_TAG, MPI_ERR_TAG, "the tag is negative");
  return {{communicator.team.context(), rank, tag},
          rank == MPI_ANY_SOURCE  ? peers
          : rank == MPI_PROC_NULL ? peers.first(0)
                                  : peers.subspan(rank, 1)};
}

Receive::Receive(const Sink& sink, const Pattern& pattern, MPI_Comm comm, std::optional<MessageId> claimed)
    : Request(comm, pattern.senders),
      wanted_(pattern.envelope),
      sink_(sink),
      blocks_(sink.layout.blocks.begin(), sink.layout.blocks.end()),
      is_complete_(wanted_.source == MPI_PROC_NULL) {
  sink_.layout.blocks = blocks_;
  if (claimed) {
    mailbox->hand_over(*claimed, *this);
  } else if (!is_complete_) {
    mailbox->post(*this);
  }
}

Receive::~Receive() {
  if (!is_complete_) mailbox->withdraw(*this);
}

void Receive::accept(const Envelope& envelope, std::span<const std::byte> bytes) {
  const std::unique_ptr<Request> abandoned = std::move(self_);
  const std::size_t kept = std::min(bytes.size(), bytes_in(sink_.layout));
  Cursor(sink_).write(bytes.first(kept));
  is_truncated_ = kept < bytes.size();
  status_ = envelope.status(kept);
  is_complete_ = true;
}

void Receive::finish(MPI_Status& status) {
  status = status_;
  require(!is_truncated_, MPI_ERR_TRUNCATE, "the message is longer than the receive buffer");
}

void Receive::abandon(std::unique_ptr<Request> self) {
  if (!is_complete_) self_ = std::move(self);
}

void Receive::cancel() {
  if (!is_complete_) check(endpoint->drain());
  if (std::exchange(is_complete_, true)) return;
  mailbox->withdraw(*this);
  status_ = empty_status;
  status_.private_is_cancelled = 1;
}

Destination Destination::of(int rank, int tag, MPI_Comm comm) {
  require(rank != MPI_ANY_SOURCE, MPI_ERR_RANK, "the communicator has no such rank");
  const Pattern pattern = Pattern::of(rank, 0, comm);
  require(tag >= 0, MPI_ERR_TAG, "the tag is negative");
  return {{pattern.envelope.context, communicators[comm].rank(), tag},
          rank == MPI_PROC_NULL ? rank : pattern.senders[0]};
}

Send::Send(SendMode mode, const Source& source, const Destination& destination, MPI_Comm comm)
    : Request(comm, {&destination.receiver, destination.receiver == MPI_PROC_NULL ? 0U : 1U}), mode_(mode) {
  if (needed().empty()) return;
  if (mode == SendMode::Buffered) check_attached_buffer(source);
  MPI_Count& sent = mailbox->sent[destination.receiver];
  id_ = {destination.receiver, sent};
  Envelope envelope = destination.envelope;
  envelope.sequence = sent;
  if (mode == SendMode::Synchronous) {
    envelope.kind = Envelope::Kind::Synchronous;
    mailbox->unconfirmed.insert(id_);
  }
  check(endpoint->post(destination.receiver, mailbox_context, {Source::of(envelope), source}));
  ++sent;
  if (mode == SendMode::Buffered) note_buffered(id_);
}

bool Send::is_complete() const {
  return needed().empty() || mode_ == SendMode::Buffered ||
         (endpoint->has_sent_all(id_.first) && !mailbox->unconfirmed.contains(id_));
}

void Send::begin_waiting_for_peers() { inquire(id_); }

void inquire(const MessageId& message) {
  mailbox->unconfirmed.insert(message);
  check(endpoint->post(message.first, mailbox_context,
                       {Source::of(Envelope{.kind = Envelope::Kind::Inquiry, .sequence = message.second})}));
}

}  // namespace shmcheck::mpi
