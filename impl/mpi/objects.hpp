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

struct Communicator {
  Team team;
  /// Null, which is fatal, until one is set.
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
};

extern Table<Communicator> communicators;

/// Keys and values, in the order in which the keys were first set.
using Info = std::vector<std::pair<std::string, std::string>>;

/// Empty for `MPI_INFO_NULL`.
Info hints_of(MPI_Info handle);
MPI_Info make_info(Info info);

struct Attribute {
  int keyval;
  void* value;
};

struct WindowObject {
  std::unique_ptr<Window> window;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  std::string name;
  Info hints;
  std::vector<Attribute> attributes;
  // Predefined attributes are pointers to these.
  MPI_Aint bytes = 0;
  int unit_bytes = 1;
  int flavour = 0;
  int model = MPI_WIN_UNIFIED;
};

extern Table<WindowObject> windows;

/// Calls their delete functions, the latest first.
void delete_attributes(MPI_Win win);

/// As `check`, for a call of `Window`, whose codes say what was wrong with it.
[[noreturn, gnu::noinline]] void fail_in_window(const Error& error);
inline void check_window(const Result<void>& result) {
  if (!result) fail_in_window(result.error());
}

}  // namespace shmcheck::mpi
