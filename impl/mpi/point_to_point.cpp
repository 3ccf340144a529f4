// Sends, receives and probes. A message is sent at once, whether or not its receive has begun.
#include <algorithm>
#include <climits>

#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/mailbox.hpp"
#include "shmcheck/impl/mpi/objects.hpp"
#include "shmcheck/impl/mpi/request.hpp"

namespace shmcheck::mpi {
namespace {

/// What a receive or a probe asks for.
struct Pattern {
  Pattern(int rank, int tag, MPI_Comm comm) {
    const Team& team = communicators[comm].team;
    require(rank == MPI_ANY_SOURCE || rank == MPI_PROC_NULL || (rank >= 0 && rank < team.size()),
            MPI_ERR_RANK, "the communicator has no such rank");
    require(tag >= 0 || tag == MPI_ANY_TAG, MPI_ERR_TAG, "the tag is negative");
    envelope = {team.context(), rank, tag};
    if (rank != MPI_PROC_NULL)
      senders = rank == MPI_ANY_SOURCE ? team.ranks() : team.ranks().subspan(rank, 1);
  }

  Envelope envelope;
  std::span<const int> senders;
};

constexpr MPI_Status from_nobody{.MPI_SOURCE = MPI_PROC_NULL, .MPI_TAG = MPI_ANY_TAG};

class Receive final : public Request, public PostedReceive {
 public:
  Receive(const Sink& sink, const Pattern& pattern, MPI_Comm comm)
      : Request(comm, pattern.senders),
        wanted_(pattern.envelope),
        sink_(sink),
        blocks_(sink.layout.blocks.begin(), sink.layout.blocks.end()) {
    // The datatype may be freed before the message comes.
    sink_.layout.blocks = blocks_;
    if (wanted_.source == MPI_PROC_NULL) {
      status_ = from_nobody;
    } else if (const auto arrival = mailbox->find(wanted_); arrival != mailbox->unexpected.end()) {
      check(accept(arrival->envelope, arrival->sender, arrival->bytes));
      mailbox->unexpected.erase(arrival);
    } else {
      mailbox->posted.push_back(this);
    }
  }
  ~Receive() override {
    if (!status_) std::erase(mailbox->posted, this);
  }

  [[nodiscard]] const Envelope& wanted() const override { return wanted_; }
  [[nodiscard]] bool is_complete() const override { return status_.has_value(); }

  /// Destroys this receive if it has been abandoned.
  Result<void> accept(const Envelope& envelope, int sender, std::span<const std::byte> bytes) override {
    const std::unique_ptr<Request> abandoned = std::move(self_);
    const std::size_t kept = std::min(bytes.size(), bytes_in(sink_.layout));
    Cursor(sink_).write(bytes.first(kept));
    is_truncated_ = kept < bytes.size();
    status_ = envelope.status(kept);
    if (envelope.kind != Envelope::Kind::Synchronous) return {};
    return endpoint->post(sender, mailbox_context, {Source::of(Envelope{.kind = Envelope::Kind::Receipt})});
  }

  void finish(MPI_Status& status) override {
    status = *status_;
    require(!is_truncated_, MPI_ERR_TRUNCATE, "the message is longer than the receive buffer");
  }

  void abandon(std::unique_ptr<Request> self) override {
    if (!status_) self_ = std::move(self);
  }

 private:
  Envelope wanted_;
  Sink sink_;
  std::vector<Block> blocks_;
  std::optional<MPI_Status> status_;
  bool is_truncated_ = false;
  std::unique_ptr<Request> self_;
};

/// Complete once it needs no more calls of the sender's.
class Send final : public Request {
 public:
  /// Checks the arguments; `begin` sends.
  Send(const Source& source, int rank, int tag, MPI_Comm comm)
      : Request(comm, receiver_of(rank, comm)), source_(source) {
    require(tag >= 0, MPI_ERR_TAG, "the tag is negative");
    const Team& team = communicators[comm].team;
    envelope_ = {team.context(), team.self(), tag};
  }

  void begin(Envelope::Kind kind) {
    if (needed().empty()) return;
    MPI_Count& sent = mailbox->sent[needed()[0]];
    envelope_.kind = kind;
    envelope_.sequence = sent;
    check(endpoint->post(needed()[0], mailbox_context, {Source::of(envelope_), source_}));
    ++sent;
    if (kind == Envelope::Kind::Synchronous) receipts_ = mailbox->receipts + 1;
  }

  [[nodiscard]] bool is_complete() const override {
    return needed().empty() || (endpoint->has_sent_all(needed()[0]) && mailbox->receipts >= receipts_);
  }

 private:
  static std::span<const int> receiver_of(int rank, MPI_Comm comm) {
    require(rank != MPI_ANY_SOURCE, MPI_ERR_RANK, "the communicator has no such rank");
    return Pattern(rank, 0, comm).senders;
  }

  Source source_;
  Envelope envelope_;
  std::uint64_t receipts_ = 0;
};

int send_and_wait(const char* name, Envelope::Kind kind, const void* buffer, int count, MPI_Datatype type,
                  int rank, int tag, MPI_Comm comm) {
  return call(name, comm, [&] {
    Send send(source_of(buffer, count, type), rank, tag, comm);
    send.begin(kind);
    wait_for(send, MPI_STATUS_IGNORE);
  });
}

/// Without a flag it waits.
void probe(const Pattern& pattern, int* flag, MPI_Status* status) {
  pointee(status);
  const auto is_there = [&] {
    return pattern.senders.empty() || mailbox->find(pattern.envelope) != mailbox->unexpected.end();
  };
  if (flag == nullptr) {
    check(endpoint->wait("probe", pattern.senders, is_there));
  } else {
    *flag = checked(endpoint->test("probe", pattern.senders, is_there));
    if (*flag == 0) return;
  }
  if (pattern.senders.empty()) return store_status(from_nobody, status);
  const Arrival& arrival = *mailbox->find(pattern.envelope);
  store_status(arrival.envelope.status(arrival.bytes.size()), status);
}

}  // namespace

SHMCHECK_MPI_CALL(Send)
int PMPI_Send(const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm) {
  return send_and_wait(__func__, Envelope::Kind::Standard, buffer, count, type, rank, tag, comm);
}

SHMCHECK_MPI_CALL(Ssend)
int PMPI_Ssend(const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm) {
  return send_and_wait(__func__, Envelope::Kind::Synchronous, buffer, count, type, rank, tag, comm);
}

SHMCHECK_MPI_CALL(Isend)
int PMPI_Isend(const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
               MPI_Request* request) {
  return call(__func__, comm, [&] {
    issue_request(request, [&] {
      auto send = std::make_unique<Send>(source_of(buffer, count, type), rank, tag, comm);
      send->begin(Envelope::Kind::Standard);
      return send;
    });
  });
}

SHMCHECK_MPI_CALL(Recv)
int PMPI_Recv(void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Status* status) {
  return call(__func__, comm, [&] {
    pointee(status);
    Receive receive(sink_of(buffer, count, type), {rank, tag, comm}, comm);
    wait_for(receive, status);
  });
}

SHMCHECK_MPI_CALL(Irecv)
int PMPI_Irecv(void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
               MPI_Request* request) {
  return call(__func__, comm, [&] {
    issue_request(request, [&] {
      return std::make_unique<Receive>(sink_of(buffer, count, type), Pattern(rank, tag, comm), comm);
    });
  });
}

SHMCHECK_MPI_CALL(Sendrecv)
int PMPI_Sendrecv(const void* send, int send_count, MPI_Datatype send_type, int receiver, int send_tag,
                  void* receive, int receive_count, MPI_Datatype receive_type, int sender, int receive_tag,
                  MPI_Comm comm, MPI_Status* status) {
  return call(__func__, comm, [&] {
    pointee(status);
    Send outgoing(source_of(send, send_count, send_type), receiver, send_tag, comm);
    Receive incoming(sink_of(receive, receive_count, receive_type), {sender, receive_tag, comm}, comm);
    outgoing.begin(Envelope::Kind::Standard);
    wait_for(outgoing, MPI_STATUS_IGNORE);
    wait_for(incoming, status);
  });
}

SHMCHECK_MPI_CALL(Probe)
int PMPI_Probe(int rank, int tag, MPI_Comm comm, MPI_Status* status) {
  return call(__func__, comm, [&] { probe({rank, tag, comm}, nullptr, status); });
}

SHMCHECK_MPI_CALL(Iprobe)
int PMPI_Iprobe(int rank, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  return call(__func__, comm, [&] { probe({rank, tag, comm}, &pointee(flag), status); });
}

SHMCHECK_MPI_CALL(Get_count)
int PMPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count) {
  return call(__func__, [&] {
    require(status != MPI_STATUS_IGNORE, MPI_ERR_ARG, "the status is MPI_STATUS_IGNORE");
    const MPI_Count bytes = pointee(status).private_bytes;
    const MPI_Count item_bytes = std::max<MPI_Count>(datatype_of(type).reach.bytes, 1);
    pointee(count) = bytes % item_bytes != 0 || bytes / item_bytes > INT_MAX
                         ? MPI_UNDEFINED
                         : static_cast<int>(bytes / item_bytes);
  });
}

}  // namespace shmcheck::mpi
