// The objects behind the handles that more than one file needs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shmcheck/impl/mpi/table.hpp"
#include "shmcheck/impl/window/window.hpp"

namespace shmcheck::mpi {

/// Ranks in the job.
using Group = std::vector<int>;

const Group& group_of(MPI_Group handle);
MPI_Group make_group(std::span<const int> ranks);
/// `MPI_IDENT`, `MPI_SIMILAR` or `MPI_UNEQUAL`.
int compare_ranks(std::span<const int> left, std::span<const int> right);
/// The position of a rank of the job, or `MPI_UNDEFINED`.
int position_of(int rank, std::span<const int> ranks);
/// The position of each of `group` among `ranks`, which must hold them all.
std::vector<int> positions_of(const Group& group, std::span<const int> ranks);

/// A Cartesian topology, whose ranks are numbered row by row.
struct Grid {
  std::vector<int> sizes;
  std::vector<int> periods;
};

struct Communicator {
  Team team;
  /// Null, which is fatal, until one is set.
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  /// The team of an intercommunicator holds both groups, and the second begins at this member. Otherwise 0.
  int second_group = 0;
  std::optional<Grid> grid;
  /// How many collective calls have gone by messages.
  std::uint64_t exchanges = 0;

  [[nodiscard]] bool is_inter() const { return second_group != 0; }
  [[nodiscard]] bool is_in_second_group() const { return team.self() >= second_group; }
  [[nodiscard]] int rank() const { return team.self() - (is_in_second_group() ? second_group : 0); }
  /// The ranks in the job of the caller's own group.
  [[nodiscard]] std::span<const int> locals() const { return group(is_in_second_group()); }
  /// Those that messages and collective calls address: the other group, if there are two.
  [[nodiscard]] std::span<const int> peers() const { return group(!is_inter() || !is_in_second_group()); }
  /// The member of the team that is the first peer.
  [[nodiscard]] int first_peer() const { return is_in_second_group() ? 0 : second_group; }
  [[nodiscard]] std::span<const int> group(bool is_second) const {
    return is_second ? team.ranks().subspan(second_group) : team.ranks().first(second_group);
  }
};

extern Table<Communicator> communicators;

/// Fails if it is an intercommunicator.
Communicator& intracommunicator(MPI_Comm comm);

/// Runs the call `name`, which makes a communicator from `comm`. One with an empty team is `MPI_COMM_NULL`.
int derive_communicator(const char* name, MPI_Comm comm, MPI_Comm* made,
                        Callback<Communicator(Communicator&)> form);
/// Collective over both groups of `parent`.
Communicator split(const char* call, Communicator& parent, int colour, int key);

/// Keys and values, in the order in which the keys were first set.
using Info = std::vector<std::pair<std::string, std::string>>;

/// Empty for `MPI_INFO_NULL`.
Info hints_of(MPI_Info handle);
MPI_Info make_info(Info info);

struct WindowObject {
  std::unique_ptr<Window> window;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  Info hints;
  // Predefined attributes are pointers to these.
  MPI_Aint bytes = 0;
  int unit_bytes = 1;
  int flavour = 0;
  int model = MPI_WIN_UNIFIED;
};

extern Table<WindowObject> windows;

// For communicators, windows and datatypes alike.
/// Calls their delete functions, the latest first. The name goes too.
void delete_attributes(int handle);
/// Calls their copy functions.
void copy_attributes(int from, int to);

/// As `check`, for a call of `Window`, whose codes say what was wrong with it.
[[noreturn, gnu::noinline]] void fail_in_window(const Error& error);
inline void check_window(const Result<void>& result) {
  if (!result) fail_in_window(result.error());
}

}  // namespace shmcheck::mpi
