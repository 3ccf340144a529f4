// The collective calls that only move data, and the barrier.
#include "shmcheck/impl/mpi/collective.hpp"

namespace shmcheck::mpi {
namespace {

using Gives = Collective::Gives;

/// A buffer with a part for each peer. Nothing is checked until a part is asked for.
struct Parts {
  enum class Shape : std::uint8_t { Even, Varying, Mixed };

  /// Also stands for a buffer that has only one part.
  static Parts even(const void* buffer, int count, MPI_Datatype type) {
    return {Shape::Even, buffer, count, type};
  }
  /// The places count items.
  static Parts varying(const void* buffer, const int* counts, const int* places, MPI_Datatype type) {
    return {Shape::Varying, buffer, 0, type, counts, places};
  }
  /// The places count bytes.
  static Parts mixed(const void* buffer, const int* counts, const int* places, const MPI_Datatype* types) {
    return {Shape::Mixed, buffer, 0, MPI_DATATYPE_NULL, counts, places, types};
  }

  [[nodiscard]] bool is_in_place() const { return buffer == MPI_IN_PLACE; }

  [[nodiscard]] Sink sink(int peer = 0) const {
    const auto own = [peer](const int* values) { return array_of(values, peer + 1)[peer]; };
    const int items = shape == Shape::Even ? count : own(counts);
    if (shape == Shape::Mixed && items == 0) return {};
    const Sink first = sink_of(const_cast<void*>(buffer), items, shape == Shape::Mixed ? own(types) : type);
    const std::int64_t place = shape == Shape::Even ? std::int64_t{peer} * count : own(places);
    return shifted(first, shape == Shape::Mixed ? place : place * first.layout.stride);
  }
  [[nodiscard]] Source source(int peer = 0) const { return as_source(sink(peer)); }

  Shape shape;
  const void* buffer;
  int count;
  MPI_Datatype type;
  const int* counts = nullptr;
  const int* places = nullptr;
  const MPI_Datatype* types = nullptr;
};

int broadcast(const CollectiveForm& form, const Parts& data, int root) {
  return call(form.name, form.comm, [&] {
    Collective collective(form, Gives::SameToAll, root);
    const Sink sink = root == MPI_PROC_NULL ? Sink{} : data.sink();
    for (int peer = 0; collective.is_root() && peer < collective.peers(); ++peer) {
      if (!collective.is_self(peer)) collective.give(peer, as_source(sink));
    }
    if (collective.reaches_root() && !collective.is_root()) collective.get(root, sink);
    collective.run();
  });
}

/// Gets each peer's part, but the caller's own if that is in place.
void get_parts(Collective& collective, const Parts& parts, bool is_in_place) {
  for (int peer = 0; peer < collective.peers(); ++peer) {
    const Sink sink = parts.sink(peer);
    if (!is_in_place || !collective.is_self(peer)) collective.get(peer, sink);
  }
}

int gather(const CollectiveForm& form, const Parts& send, const Parts& receive, int root) {
  return call(form.name, form.comm, [&] {
    Collective collective(form, Gives::SameToAll, root);
    const bool is_in_place = collective.is_root() && send.is_in_place();
    if (collective.reaches_root() && !is_in_place) collective.give(root, send.source());
    if (collective.is_root()) get_parts(collective, receive, is_in_place);
    collective.run();
  });
}

int scatter(const CollectiveForm& form, const Parts& send, const Parts& receive, int root) {
  return call(form.name, form.comm, [&] {
    Collective collective(form, Gives::EachItsOwn, root);
    const bool is_in_place = collective.is_root() && receive.is_in_place();
    for (int peer = 0; collective.is_root() && peer < collective.peers(); ++peer) {
      if (!is_in_place || !collective.is_self(peer)) collective.give(peer, send.source(peer));
    }
    if (collective.reaches_root() && !is_in_place) collective.get(root, receive.sink());
    collective.run();
  });
}

int exchange_with_all(const CollectiveForm& form, Gives gives, const Parts& send, const Parts& receive) {
  return call(form.name, form.comm, [&] {
    Collective collective(form, gives);
    const bool is_in_place = send.is_in_place() && !collective.communicator().is_inter();
    const int own_part = is_in_place ? collective.communicator().rank() : 0;
    for (int peer = 0; peer < collective.peers(); ++peer) {
      if (!is_in_place || !collective.is_self(peer))
        collective.give(peer,
                        (is_in_place ? receive : send).source(gives == Gives::EachItsOwn ? peer : own_part));
    }
    get_parts(collective, receive, is_in_place);
    collective.run();
  });
}

}  // namespace

SHMCHECK_MPI_CALL(Barrier)
int PMPI_Barrier(MPI_Comm comm) {
  return call(__func__, comm, [&] { check(communicators[comm].team.barrier("MPI_Barrier")); });
}

SHMCHECK_MPI_CALL(Ibarrier)
int PMPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
  const CollectiveForm form{__func__, comm, request};
  return call(form.name, comm, [&] {
    Collective collective(form, Gives::Nothing);
    for (int peer = 0; peer < collective.peers(); ++peer) {
      collective.give(peer, {});
      collective.get(peer, {});
    }
    collective.run();
  });
}

// The parameters of one side of a call, and the parts that they describe.
#define SHMCHECK_EVEN(Pointer, side) Pointer side, int side##_count, MPI_Datatype side##_type
#define SHMCHECK_EVEN_PARTS(side) Parts::even(side, side##_count, side##_type)
#define SHMCHECK_VARYING(Pointer, side) \
  Pointer side, const int side##_counts[], const int side##_places[], MPI_Datatype side##_type
#define SHMCHECK_VARYING_PARTS(side) Parts::varying(side, side##_counts, side##_places, side##_type)
#define SHMCHECK_MIXED(Pointer, side) \
  Pointer side, const int side##_counts[], const int side##_places[], const MPI_Datatype side##_types[]
#define SHMCHECK_MIXED_PARTS(side) Parts::mixed(side, side##_counts, side##_places, side##_types)

#define SHMCHECK_ROOTED(name, nonblocking_name, function, SEND, RECEIVE)                                    \
  SHMCHECK_COLLECTIVE(name, nonblocking_name, (SEND(const void*, send), RECEIVE(void*, receive), int root), \
                      function, SEND##_PARTS(send), RECEIVE##_PARTS(receive), root)
#define SHMCHECK_WITH_ALL(name, nonblocking_name, gives, SEND, RECEIVE)                           \
  SHMCHECK_COLLECTIVE(name, nonblocking_name, (SEND(const void*, send), RECEIVE(void*, receive)), \
                      exchange_with_all, Gives::gives, SEND##_PARTS(send), RECEIVE##_PARTS(receive))

SHMCHECK_COLLECTIVE(Bcast, Ibcast, (SHMCHECK_EVEN(void*, data), int root), broadcast,
                    SHMCHECK_EVEN_PARTS(data), root)
SHMCHECK_ROOTED(Gather, Igather, gather, SHMCHECK_EVEN, SHMCHECK_EVEN)
SHMCHECK_ROOTED(Gatherv, Igatherv, gather, SHMCHECK_EVEN, SHMCHECK_VARYING)
SHMCHECK_ROOTED(Scatter, Iscatter, scatter, SHMCHECK_EVEN, SHMCHECK_EVEN)
SHMCHECK_ROOTED(Scatterv, Iscatterv, scatter, SHMCHECK_VARYING, SHMCHECK_EVEN)
SHMCHECK_WITH_ALL(Allgather, Iallgather, SameToAll, SHMCHECK_EVEN, SHMCHECK_EVEN)
SHMCHECK_WITH_ALL(Allgatherv, Iallgatherv, SameToAll, SHMCHECK_EVEN, SHMCHECK_VARYING)
SHMCHECK_WITH_ALL(Alltoall, Ialltoall, EachItsOwn, SHMCHECK_EVEN, SHMCHECK_EVEN)
SHMCHECK_WITH_ALL(Alltoallv, Ialltoallv, EachItsOwn, SHMCHECK_VARYING, SHMCHECK_VARYING)
SHMCHECK_WITH_ALL(Alltoallw, Ialltoallw, EachItsOwn, SHMCHECK_MIXED, SHMCHECK_MIXED)

}  // namespace shmcheck::mpi
