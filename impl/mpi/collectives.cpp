// The collective calls that only move data, and the barrier.
#include "shmcheck/impl/mpi/collective.hpp"

namespace shmcheck::mpi {
namespace {

int gather(const char* name, const void* send, int send_count, MPI_Datatype send_type, void* receive,
           int receive_count, MPI_Datatype receive_type, std::optional<int> root, MPI_Comm comm) {
  return call(name, comm, [&] {
    Collective collective(name, comm, root);
    const Sink first = collective.is_root() ? sink_of(receive, receive_count, receive_type) : Sink{};
    const bool is_in_place = collective.is_root() && send == MPI_IN_PLACE;
    const Sink own = nth(first, collective.self());
    collective.share(
        is_in_place ? Source{own.base, own.layout} : source_of(send, send_count, send_type), [&](int member) {
          const bool is_wanted = collective.is_root() && !(is_in_place && member == collective.self());
          return is_wanted ? std::optional(nth(first, member)) : std::nullopt;
        });
  });
}

}  // namespace

SHMCHECK_MPI_CALL(Barrier)
int PMPI_Barrier(MPI_Comm comm) {
  return call(__func__, comm, [&] { check(communicators[comm].team.barrier("MPI_Barrier")); });
}

SHMCHECK_MPI_CALL(Bcast)
int PMPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  const char* name = __func__;
  return call(name, comm, [&] {
    Collective collective(name, comm, root);
    const Sink sink = sink_of(buffer, count, type);
    collective.share(collective.is_root() ? Source{sink.base, sink.layout} : Source{}, [&](int member) {
      return member == root && !collective.is_root() ? std::optional(sink) : std::nullopt;
    });
  });
}

SHMCHECK_MPI_CALL(Scatter)
int PMPI_Scatter(const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
                 MPI_Datatype receive_type, int root, MPI_Comm comm) {
  const char* name = __func__;
  return call(name, comm, [&] {
    Collective collective(name, comm, root);
    std::optional<Sink> sink;
    if (!collective.is_root() || receive != MPI_IN_PLACE)
      sink = sink_of(receive, receive_count, receive_type);
    collective.share(
        collective.is_root() ? source_of(send, MPI_Count{send_count} * collective.size(), send_type)
                             : Source{},
        [&](int member) { return member == root ? sink : std::nullopt; }, collective.size());
  });
}

SHMCHECK_MPI_CALL(Gather)
int PMPI_Gather(const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
                MPI_Datatype receive_type, int root, MPI_Comm comm) {
  return gather(__func__, send, send_count, send_type, receive, receive_count, receive_type, root, comm);
}

SHMCHECK_MPI_CALL(Allgather)
int PMPI_Allgather(const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
                   MPI_Datatype receive_type, MPI_Comm comm) {
  return gather(__func__, send, send_count, send_type, receive, receive_count, receive_type, std::nullopt,
                comm);
}

}  // namespace shmcheck::mpi
