// Probes, and the receives of messages that a matched probe has set aside.
#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/message.hpp"
#include "shmcheck/impl/mpi/tool.hpp"

namespace shmcheck::mpi {
namespace {

struct ClaimedMessage {
  MessageId id;
  MPI_Comm comm;
};

constinit Table<ClaimedMessage> claimed_messages(10, 1, MPI_ERR_REQUEST, "the handle is that of no message");

/// Without a flag it waits. With a handle it sets the message aside.
int probe(const char* name, int rank, int tag, MPI_Comm comm, std::optional<int*> flag,
          std::optional<MPI_Message*> handle, MPI_Status* status) {
  return call(name, comm, [&] {
    const Pattern pattern = Pattern::of(rank, tag, comm);
    pointee(status);
    if (handle) pointee(*handle) = rank == MPI_PROC_NULL ? MPI_MESSAGE_NO_PROC : MPI_MESSAGE_NULL;
    if (flag) pointee(*flag) = rank == MPI_PROC_NULL;
    if (rank == MPI_PROC_NULL) return store_status(from_nobody, status);
    const auto is_there = [&] { return mailbox->has_match(pattern.envelope); };
    if (flag) {
      **flag = checked(endpoint->test("probe", pattern.senders, is_there)) && !tool_says(MPIX_SAYS_NOT_YET);
      if (**flag == 0) return;
    } else {
      check(endpoint->wait("probe", pattern.senders, is_there));
      // The tool chooses among all messages that could be here by now.
      if (has_tool() && rank == MPI_ANY_SOURCE) check(endpoint->drain());
    }
    Arrival& arrival = mailbox->choose_match(pattern.envelope);
    store_status(arrival.envelope.status(arrival.bytes.size()), status);
    if (!handle) return;
    **handle = claimed_messages.add({{arrival.sender, arrival.envelope.sequence}, comm});
    arrival.is_claimed = true;
  });
}

std::unique_ptr<Request> receive_claimed(const Sink& sink, MPI_Message& handle, MPI_Comm& owner) {
  if (handle == MPI_MESSAGE_NO_PROC) {
    handle = MPI_MESSAGE_NULL;
    return std::make_unique<Receive>(sink, Pattern{{.source = MPI_PROC_NULL}}, owner);
  }
  const ClaimedMessage message = claimed_messages[handle];
  owner = message.comm;
  auto receive = std::make_unique<Receive>(sink, Pattern{}, owner, message.id);
  claimed_messages.remove(handle);
  return receive;
}

}  // namespace

SHMCHECK_MPI_CALL(Probe)
int PMPI_Probe(int rank, int tag, MPI_Comm comm, MPI_Status* status) {
  return probe(__func__, rank, tag, comm, std::nullopt, std::nullopt, status);
}

SHMCHECK_MPI_CALL(Iprobe)
int PMPI_Iprobe(int rank, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  return probe(__func__, rank, tag, comm, flag, std::nullopt, status);
}

SHMCHECK_MPI_CALL(Mprobe)
int PMPI_Mprobe(int rank, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  return probe(__func__, rank, tag, comm, std::nullopt, message, status);
}

SHMCHECK_MPI_CALL(Improbe)
int PMPI_Improbe(int rank, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status) {
  return probe(__func__, rank, tag, comm, flag, message, status);
}

SHMCHECK_MPI_CALL(Mrecv)
int PMPI_Mrecv(void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status) {
  MPI_Comm owner = MPI_COMM_NULL;
  return call(__func__, owner, [&] {
    pointee(status);
    wait_for(*receive_claimed(sink_of(buffer, count, type), pointee(message), owner), status);
  });
}

SHMCHECK_MPI_CALL(Imrecv)
int PMPI_Imrecv(void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
  MPI_Comm owner = MPI_COMM_NULL;
  return call(__func__, owner, [&] {
    issue_request(request,
                  [&] { return receive_claimed(sink_of(buffer, count, type), pointee(message), owner); });
  });
}

}  // namespace shmcheck::mpi
