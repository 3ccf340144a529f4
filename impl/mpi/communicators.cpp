// Communicators, each of which is a team, and those that are made by all members of another.
#include <algorithm>

#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {

constinit Table<Communicator> communicators(1, 2, MPI_ERR_COMM, "the handle is that of no communicator");

namespace {

int duplicate(const char* name, MPI_Comm comm, MPI_Info info, MPI_Comm* made) {
  const int code = derive_communicator(name, comm, made, [&](Communicator& parent) {
    hints_of(info);
    return Communicator{.team = checked(parent.team.duplicate(name + 1)),
                        .second_group = parent.second_group,
                        .grid = parent.grid};
  });
  return code != MPI_SUCCESS ? code : call(name, comm, [&] { copy_attributes(comm, *made); });
}

}  // namespace

Communicator& intracommunicator(MPI_Comm comm) {
  Communicator& found = communicators[comm];
  require(!found.is_inter(), MPI_ERR_COMM, "the call takes no intercommunicator");
  return found;
}

int derive_communicator(const char* name, MPI_Comm comm, MPI_Comm* made,
                        Callback<Communicator(Communicator&)> form) {
  return call(name, comm, [&] {
    MPI_Comm& handle = pointee(made);
    Communicator& parent = communicators[comm];
    Communicator child = form(parent);
    child.handler = parent.handler;
    handle = child.team.size() == 0 ? MPI_COMM_NULL : communicators.add(std::move(child));
  });
}

Communicator split(const char* call, Communicator& parent, int colour, int key) {
  require(colour >= 0 || colour == MPI_UNDEFINED, MPI_ERR_ARG, "the colour is negative");
  struct Choice {
    int colour;
    int key;
  };
  std::vector<std::pair<bool, int>> places(parent.team.size());
  std::vector<int> members;
  members.reserve(parent.team.size());
  int second_group = 0;
  check(parent.team.share_values<Choice>(call, {colour, key}, [&](int member, const Choice& choice) {
    if (choice.colour != colour || colour == MPI_UNDEFINED) return;
    places[member] = {member >= parent.second_group, choice.key};
    second_group += member < parent.second_group ? 1 : 0;
    members.insert(std::find_if(members.begin(), members.end(),
                                [&](int other) { return places[other] > places[member]; }),
                   member);
  }));
  if (parent.is_inter() && (second_group == 0 || second_group == std::ssize(members))) members.clear();
  return {.team = checked(parent.team.form(call, members)), .second_group = second_group};
}

SHMCHECK_MPI_CALL(Comm_rank)
int PMPI_Comm_rank(MPI_Comm comm, int* rank) {
  return call(__func__, comm, [&] { pointee(rank) = communicators[comm].rank(); });
}

SHMCHECK_MPI_CALL(Comm_size)
int PMPI_Comm_size(MPI_Comm comm, int* size) {
  return call(__func__, comm, [&] { pointee(size) = static_cast<int>(communicators[comm].locals().size()); });
}

SHMCHECK_MPI_CALL(Comm_group)
int PMPI_Comm_group(MPI_Comm comm, MPI_Group* group) {
  return call(__func__, comm, [&] {
    MPI_Group& handle = pointee(group);
    handle = make_group(communicators[comm].locals());
  });
}

SHMCHECK_MPI_CALL(Comm_compare)
int PMPI_Comm_compare(MPI_Comm left, MPI_Comm right, int* result) {
  return call(__func__, left, [&] {
    const Communicator& one = communicators[left];
    const Communicator& other = communicators[right];
    const int likeness =
        std::max(compare_ranks(one.locals(), other.locals()), compare_ranks(one.peers(), other.peers()));
    pointee(result) = likeness == MPI_IDENT && left != right ? MPI_CONGRUENT : likeness;
  });
}

SHMCHECK_MPI_CALL(Comm_get_parent)
int PMPI_Comm_get_parent(MPI_Comm* parent) {
  return call(__func__, [&] { pointee(parent) = MPI_COMM_NULL; });
}

// No hint has an effect on a communicator, so none is kept.
SHMCHECK_MPI_CALL(Comm_set_info)
int PMPI_Comm_set_info(MPI_Comm comm, MPI_Info info) {
  return call(__func__, comm, [&] {
    communicators[comm];
    hints_of(info);
  });
}

SHMCHECK_MPI_CALL(Comm_get_info)
int PMPI_Comm_get_info(MPI_Comm comm, MPI_Info* info) {
  return call(__func__, comm, [&] {
    MPI_Info& handle = pointee(info);
    communicators[comm];
    handle = make_info({});
  });
}

SHMCHECK_MPI_CALL(Comm_dup)
int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm* made) { return duplicate(__func__, comm, MPI_INFO_NULL, made); }

SHMCHECK_MPI_CALL(Comm_dup_with_info)
int PMPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* made) {
  return duplicate(__func__, comm, info, made);
}

SHMCHECK_MPI_CALL(Comm_create)
int PMPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* made) {
  return derive_communicator(__func__, comm, made, [&](Communicator& parent) {
    std::vector<int> members = positions_of(group_of(group), parent.locals());
    const int position = position_of(parent.rank(), members);
    if (parent.is_inter())
      return split("MPI_Comm_create", parent, position == MPI_UNDEFINED ? position : 0, position);
    if (position == MPI_UNDEFINED) members.clear();
    return Communicator{checked(parent.team.form("MPI_Comm_create", members))};
  });
}

SHMCHECK_MPI_CALL(Comm_split)
int PMPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* made) {
  return derive_communicator(__func__, comm, made, [&](Communicator& parent) {
    return split("MPI_Comm_split", parent, colour, key);
  });
}

SHMCHECK_MPI_CALL(Comm_split_type)
int PMPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made) {
  return derive_communicator(__func__, comm, made, [&](Communicator& parent) {
    require(kind == MPI_COMM_TYPE_SHARED || kind == MPI_UNDEFINED, MPI_ERR_ARG,
            "there is no such kind of split");
    hints_of(info);
    return split("MPI_Comm_split_type", parent, kind, key);
  });
}

SHMCHECK_MPI_CALL(Comm_free)
int PMPI_Comm_free(MPI_Comm* comm) {
  return call(__func__, comm != nullptr ? *comm : MPI_COMM_NULL, [&] {
    communicators[pointee(comm)];
    if (!communicators.is_predefined(*comm)) delete_attributes(*comm);
    communicators.remove(*comm);
  });
}

}  // namespace shmcheck::mpi
