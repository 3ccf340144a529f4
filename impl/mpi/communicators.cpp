// Groups, and communicators, each of which is a team.
#include <algorithm>
#include <climits>

#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {

constinit Table<Communicator> communicators(1, 2, MPI_ERR_COMM, "the handle is that of no communicator");

namespace {

constinit Table<Group> groups(2, 1, MPI_ERR_GROUP, "the handle is that of no group");

int compare_ranks(std::span<const int> left, std::span<const int> right) {
  if (std::equal(left.begin(), left.end(), right.begin(), right.end())) return MPI_IDENT;
  return std::is_permutation(left.begin(), left.end(), right.begin(), right.end()) ? MPI_SIMILAR
                                                                                   : MPI_UNEQUAL;
}

int rank_at(const Group& group, int position) {
  require(position >= 0 && position < std::ssize(group), MPI_ERR_RANK, "the group has no such rank");
  return group[position];
}

Group chosen(const Group& group, std::span<const int> positions) {
  Group ranks;
  for (const int position : positions) {
    const int rank = rank_at(group, position);
    require(position_of(rank, ranks) == MPI_UNDEFINED, MPI_ERR_RANK, "a rank is given twice");
    ranks.push_back(rank);
  }
  return ranks;
}

/// Those of `group` that are, or are not, in `other`.
Group filtered(Group group, const Group& other, bool are_in_other) {
  std::erase_if(group, [&](int rank) { return (position_of(rank, other) != MPI_UNDEFINED) != are_in_other; });
  return group;
}

int derive_group(const char* name, MPI_Group* made, Callback<Group()> ranks) {
  return call(name, [&] {
    MPI_Group& handle = pointee(made);
    handle = make_group(ranks());
  });
}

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

const Group& group_of(MPI_Group handle) {
  return handle == MPI_GROUP_EMPTY && groups.find(handle) == nullptr ? groups.put(handle, {})
                                                                     : groups[handle];
}

MPI_Group make_group(std::span<const int> ranks) {
  return ranks.empty() ? MPI_GROUP_EMPTY : groups.add({ranks.begin(), ranks.end()});
}

int position_of(int rank, std::span<const int> ranks) {
  const auto found = std::find(ranks.begin(), ranks.end(), rank);
  return found == ranks.end() ? MPI_UNDEFINED : static_cast<int>(found - ranks.begin());
}

std::vector<int> positions_of(const Group& group, std::span<const int> ranks) {
  std::vector<int> positions = group;
  for (int& rank : positions) {
    rank = position_of(rank, ranks);
    require(rank != MPI_UNDEFINED, MPI_ERR_GROUP,
            "the group holds a process from outside the window or communicator");
  }
  return positions;
}

SHMCHECK_MPI_CALL(Group_size)
int PMPI_Group_size(MPI_Group group, int* size) {
  return call(__func__, [&] { pointee(size) = static_cast<int>(group_of(group).size()); });
}

SHMCHECK_MPI_CALL(Group_rank)
int PMPI_Group_rank(MPI_Group group, int* rank) {
  return call(__func__, [&] { pointee(rank) = position_of(endpoint->session().rank(), group_of(group)); });
}

SHMCHECK_MPI_CALL(Group_translate_ranks)
int PMPI_Group_translate_ranks(MPI_Group from, int count, const int ranks[], MPI_Group to, int translated[]) {
  return call(__func__, [&] {
    const Group& source = group_of(from);
    const Group& destination = group_of(to);
    std::vector<int> found;
    for (const int rank : array_of(ranks, count))
      found.push_back(rank == MPI_PROC_NULL ? rank : position_of(rank_at(source, rank), destination));
    std::copy(found.begin(), found.end(), array_of(translated, count).begin());
  });
}

SHMCHECK_MPI_CALL(Group_compare)
int PMPI_Group_compare(MPI_Group left, MPI_Group right, int* result) {
  return call(__func__, [&] { pointee(result) = compare_ranks(group_of(left), group_of(right)); });
}

SHMCHECK_MPI_CALL(Group_incl)
int PMPI_Group_incl(MPI_Group group, int count, const int ranks[], MPI_Group* made) {
  return derive_group(__func__, made, [&] { return chosen(group_of(group), array_of(ranks, count)); });
}

SHMCHECK_MPI_CALL(Group_excl)
int PMPI_Group_excl(MPI_Group group, int count, const int ranks[], MPI_Group* made) {
  return derive_group(__func__, made, [&] {
    return filtered(group_of(group), chosen(group_of(group), array_of(ranks, count)), false);
  });
}

SHMCHECK_MPI_CALL(Group_union)
int PMPI_Group_union(MPI_Group left, MPI_Group right, MPI_Group* made) {
  return derive_group(__func__, made, [&] {
    Group all = group_of(left);
    for (const int rank : filtered(group_of(right), all, false)) all.push_back(rank);
    return all;
  });
}

SHMCHECK_MPI_CALL(Group_intersection)
int PMPI_Group_intersection(MPI_Group left, MPI_Group right, MPI_Group* made) {
  return derive_group(__func__, made, [&] { return filtered(group_of(left), group_of(right), true); });
}

SHMCHECK_MPI_CALL(Group_difference)
int PMPI_Group_difference(MPI_Group left, MPI_Group right, MPI_Group* made) {
  return derive_group(__func__, made, [&] { return filtered(group_of(left), group_of(right), false); });
}

SHMCHECK_MPI_CALL(Group_free)
int PMPI_Group_free(MPI_Group* group) {
  return call(__func__, [&] {
    // The constructors return the empty group, so programs free it.
    if (pointee(group) != MPI_GROUP_EMPTY) groups.remove(*group);
    *group = MPI_GROUP_NULL;
  });
}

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
    static constexpr int largest_tag = INT_MAX;
    static constexpr int is_clock_global = 1;
    communicators[comm];
    require(keyval == MPI_TAG_UB || keyval == MPI_WTIME_IS_GLOBAL, MPI_ERR_KEYVAL,
            "a communicator has no such attribute");
    std::tie(pointee(static_cast<const int**>(value)), pointee(flag)) =
        std::pair(keyval == MPI_TAG_UB ? &largest_tag : &is_clock_global, 1);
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

extern "C" int MPIX_Get_world_ranks(int handle, const int** ranks, int* count) {
  std::span<const int> found;
  if (const Communicator* communicator = communicators.find(handle)) {
    found = communicator->team.ranks();
  } else if (const Group* group = groups.find(handle)) {
    found = *group;
  } else if (handle != MPI_GROUP_EMPTY) {
    return MPI_ERR_ARG;
  }
  *ranks = found.data();
  *count = static_cast<int>(found.size());
  return MPI_SUCCESS;
}

}  // namespace shmcheck::mpi
