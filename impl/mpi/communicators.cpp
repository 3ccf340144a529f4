// Communicators, each of which is a team.
#include <algorithm>
#include <array>
#include <climits>

#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {

constinit Table<Communicator> communicators(1, 2, MPI_ERR_COMM, "the handle is that of no communicator");

namespace {

int derive_communicator(const char* name, MPI_Comm comm, MPI_Comm* made, Callback<Result<Team>(Team&)> form) {
  return call(name, comm, [&] {
    MPI_Comm& handle = pointee(made);
    Communicator& parent = communicators[comm];
    Team team = checked(form(parent.team));
    handle = team.size() == 0 ? MPI_COMM_NULL : communicators.add({std::move(team), parent.handler});
  });
}

Result<Team> split(Team& parent, int colour, int key) {
  require(colour >= 0 || colour == MPI_UNDEFINED, MPI_ERR_ARG, "the colour is negative");
  struct Choice {
    int colour;
    int key;
  };
  std::vector<int> keys(parent.size());
  std::vector<int> members;
  members.reserve(parent.size());
  check(parent.share_values<Choice>("MPI_Comm_split", {colour, key}, [&](int member, const Choice& choice) {
    keys[member] = choice.key;
    if (choice.colour != colour || colour == MPI_UNDEFINED) return;
    members.insert(
        std::find_if(members.begin(), members.end(), [&](int other) { return keys[other] > choice.key; }),
        member);
  }));
  return parent.form("MPI_Comm_split", members);
}

}  // namespace

SHMCHECK_MPI_CALL(Comm_rank)
int PMPI_Comm_rank(MPI_Comm comm, int* rank) {
  return call(__func__, comm, [&] { pointee(rank) = communicators[comm].team.self(); });
}

SHMCHECK_MPI_CALL(Comm_size)
int PMPI_Comm_size(MPI_Comm comm, int* size) {
  return call(__func__, comm, [&] { pointee(size) = communicators[comm].team.size(); });
}

SHMCHECK_MPI_CALL(Comm_group)
int PMPI_Comm_group(MPI_Comm comm, MPI_Group* group) {
  return call(__func__, comm, [&] {
    MPI_Group& handle = pointee(group);
    handle = make_group(communicators[comm].team.ranks());
  });
}

SHMCHECK_MPI_CALL(Comm_compare)
int PMPI_Comm_compare(MPI_Comm left, MPI_Comm right, int* result) {
  return call(__func__, left, [&] {
    const int likeness = compare_ranks(communicators[left].team.ranks(), communicators[right].team.ranks());
    pointee(result) = likeness == MPI_IDENT && left != right ? MPI_CONGRUENT : likeness;
  });
}

SHMCHECK_MPI_CALL(Comm_get_attr)
int PMPI_Comm_get_attr(MPI_Comm comm, int keyval, void* value, int* flag) {
  return call(__func__, comm, [&] {
    // In the order of their keys. `MPI_UNIVERSE_SIZE` and `MPI_APPNUM` need not be set.
    static constexpr std::array values{INT_MAX, 1, MPI_PROC_NULL, MPI_ANY_SOURCE, MPI_ERR_LASTCODE};
    const int*& result = pointee(static_cast<const int**>(value));
    int& is_set = pointee(flag);
    communicators[comm];
    require(keyval >= MPI_TAG_UB && keyval <= MPI_APPNUM, MPI_ERR_KEYVAL,
            "a communicator has no such attribute");
    is_set = keyval - MPI_TAG_UB < std::ssize(values);
    if (is_set != 0) result = &values[keyval - MPI_TAG_UB];
  });
}

SHMCHECK_MPI_CALL(Comm_dup)
int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm* made) {
  return derive_communicator(__func__, comm, made,
                             [](Team& parent) { return parent.duplicate("MPI_Comm_dup"); });
}

SHMCHECK_MPI_CALL(Comm_create)
int PMPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* made) {
  return derive_communicator(__func__, comm, made, [&](Team& parent) {
    std::vector<int> members = positions_of(group_of(group), parent.ranks());
    if (position_of(parent.self(), members) == MPI_UNDEFINED) members.clear();
    return parent.form("MPI_Comm_create", members);
  });
}

SHMCHECK_MPI_CALL(Comm_split)
int PMPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* made) {
  return derive_communicator(__func__, comm, made, [&](Team& parent) { return split(parent, colour, key); });
}

SHMCHECK_MPI_CALL(Comm_split_type)
int PMPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made) {
  return derive_communicator(__func__, comm, made, [&](Team& parent) {
    require(kind == MPI_COMM_TYPE_SHARED || kind == MPI_UNDEFINED, MPI_ERR_ARG,
            "there is no such kind of split");
    hints_of(info);
    return split(parent, kind, key);
  });
}

SHMCHECK_MPI_CALL(Comm_free)
int PMPI_Comm_free(MPI_Comm* comm) {
  return call(__func__, comm != nullptr ? *comm : MPI_COMM_NULL,
              [&] { communicators.remove(pointee(comm)); });
}

}  // namespace shmcheck::mpi
