// Groups: ordered sets of the job's ranks.
#include <algorithm>

#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

constinit Table<Group> groups(2, 1, MPI_ERR_GROUP, "the handle is that of no group");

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

/// Each range is a first position, a last one and a stride.
std::vector<int> positions_in(const Group& group, std::span<int[3]> ranges) {
  std::vector<int> positions;
  for (const auto& [first, last, stride] : ranges) {
    rank_at(group, first);
    require(stride != 0 && (stride > 0 ? first <= last : first >= last), MPI_ERR_ARG,
            "a range's stride does not lead to its end");
    for (std::int64_t position = first; stride > 0 ? position <= last : position >= last;
         position += stride) {
      positions.push_back(static_cast<int>(position));
      rank_at(group, positions.back());
    }
  }
  return positions;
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

}  // namespace

int compare_ranks(std::span<const int> left, std::span<const int> right) {
  if (std::equal(left.begin(), left.end(), right.begin(), right.end())) return MPI_IDENT;
  return std::is_permutation(left.begin(), left.end(), right.begin(), right.end()) ? MPI_SIMILAR
                                                                                   : MPI_UNEQUAL;
}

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

SHMCHECK_MPI_CALL(Group_range_incl)
int PMPI_Group_range_incl(MPI_Group group, int count, int ranges[][3], MPI_Group* made) {
  return derive_group(__func__, made, [&] {
    const Group& all = group_of(group);
    return chosen(all, positions_in(all, array_of(ranges, count)));
  });
}

SHMCHECK_MPI_CALL(Group_range_excl)
int PMPI_Group_range_excl(MPI_Group group, int count, int ranges[][3], MPI_Group* made) {
  return derive_group(__func__, made, [&] {
    const Group& all = group_of(group);
    return filtered(all, chosen(all, positions_in(all, array_of(ranges, count))), false);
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
