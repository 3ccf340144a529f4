// The calls that send and receive, in their blocking, nonblocking and persistent forms.
#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/message.hpp"

namespace shmcheck::mpi {
namespace {

struct SendArguments {
  SendMode mode;
  const void* buffer;
  int count;
  MPI_Datatype type;
  int rank;
  int tag;
  MPI_Comm comm;

  [[nodiscard]] Source source() const { return source_of(buffer, count, type); }
  [[nodiscard]] Destination destination() const { return Destination::of(rank, tag, comm); }
};

int send_and_wait(const char* name, const SendArguments& given) {
  return call(name, given.comm, [&] {
    Send send(given.mode, given.source(), given.destination(), given.comm);
    wait_for(send, MPI_STATUS_IGNORE);
  });
}

int begin_send(const char* name, const SendArguments& given, MPI_Request* request) {
  return call(name, given.comm, [&] {
    issue_request(request, [&] {
      return std::make_unique<Send>(given.mode, given.source(), given.destination(), given.comm);
    });
  });
}

// The datatype and the communicator may be freed before a start, so the request keeps what it needs of them.
int prepare_send(const char* name, const SendArguments& given, MPI_Request* request) {
  return call(name, given.comm, [&] {
    issue_persistent_request(
        request, given.comm,
        [given, source = given.source(), to = given.destination(), kept = DerivedType::copy_of(given.type)] {
          return std::make_unique<Send>(given.mode, source, to, given.comm);
        });
  });
}

// The send comes first, and copies its data, so the two buffers may be one.
int send_and_receive(const char* name, const SendArguments& given, void* buffer, int count, MPI_Datatype type,
                     int sender, int tag, MPI_Status* status) {
  return call(name, given.comm, [&] {
    pointee(status);
    const Sink sink = sink_of(buffer, count, type);
    const Pattern pattern = Pattern::of(sender, tag, given.comm);
    Send outgoing(given.mode, given.source(), given.destination(), given.comm);
    Receive incoming(sink, pattern, given.comm);
    wait_for(outgoing, MPI_STATUS_IGNORE);
    wait_for(incoming, status);
  });
}

}  // namespace

#define SHMCHECK_SEND_PARAMETERS \
  const void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm
#define SHMCHECK_SENDS(name, nonblocking_name, mode)                                                \
  SHMCHECK_MPI_CALL(name)                                                                           \
  int PMPI_##name(SHMCHECK_SEND_PARAMETERS) {                                                       \
    return send_and_wait(__func__, {SendMode::mode, buffer, count, type, rank, tag, comm});         \
  }                                                                                                 \
  SHMCHECK_MPI_CALL(nonblocking_name)                                                               \
  int PMPI_##nonblocking_name(SHMCHECK_SEND_PARAMETERS, MPI_Request* request) {                     \
    return begin_send(__func__, {SendMode::mode, buffer, count, type, rank, tag, comm}, request);   \
  }                                                                                                 \
  SHMCHECK_MPI_CALL(name##_init)                                                                    \
  int PMPI_##name##_init(SHMCHECK_SEND_PARAMETERS, MPI_Request* request) {                          \
    return prepare_send(__func__, {SendMode::mode, buffer, count, type, rank, tag, comm}, request); \
  }

SHMCHECK_SENDS(Send, Isend, Standard)
SHMCHECK_SENDS(Ssend, Issend, Synchronous)
SHMCHECK_SENDS(Bsend, Ibsend, Buffered)
SHMCHECK_SENDS(Rsend, Irsend, Standard)

SHMCHECK_MPI_CALL(Recv)
int PMPI_Recv(void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Status* status) {
  return call(__func__, comm, [&] {
    pointee(status);
    Receive receive(sink_of(buffer, count, type), Pattern::of(rank, tag, comm), comm);
    wait_for(receive, status);
  });
}

SHMCHECK_MPI_CALL(Irecv)
int PMPI_Irecv(void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
               MPI_Request* request) {
  return call(__func__, comm, [&] {
    issue_request(request, [&] {
      return std::make_unique<Receive>(sink_of(buffer, count, type), Pattern::of(rank, tag, comm), comm);
    });
  });
}

SHMCHECK_MPI_CALL(Recv_init)
int PMPI_Recv_init(void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
                   MPI_Request* request) {
  return call(__func__, comm, [&] {
    const Pattern pattern = Pattern::of(rank, tag, comm);
    issue_persistent_request(request, comm,
                             [comm, sink = sink_of(buffer, count, type), wanted = pattern.envelope,
                              senders = std::vector(pattern.senders.begin(), pattern.senders.end()),
                              kept = DerivedType::copy_of(type)] {
                               return std::make_unique<Receive>(sink, Pattern{wanted, senders}, comm);
                             });
  });
}

SHMCHECK_MPI_CALL(Sendrecv)
int PMPI_Sendrecv(const void* send, int send_count, MPI_Datatype send_type, int receiver, int send_tag,
                  void* receive, int receive_count, MPI_Datatype receive_type, int sender, int receive_tag,
                  MPI_Comm comm, MPI_Status* status) {
  return send_and_receive(__func__,
                          {SendMode::Standard, send, send_count, send_type, receiver, send_tag, comm},
                          receive, receive_count, receive_type, sender, receive_tag, status);
}

SHMCHECK_MPI_CALL(Sendrecv_replace)
int PMPI_Sendrecv_replace(void* buffer, int count, MPI_Datatype type, int receiver, int send_tag, int sender,
                          int receive_tag, MPI_Comm comm, MPI_Status* status) {
  return send_and_receive(__func__, {SendMode::Standard, buffer, count, type, receiver, send_tag, comm},
                          buffer, count, type, sender, receive_tag, status);
}

}  // namespace shmcheck::mpi
