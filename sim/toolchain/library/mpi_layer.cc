// Tells the simulator's monitor when a program enters and leaves an MPI call. The linker sends every call
// here, under either of its names, so a program may have a profiling layer of its own.
#include <cstring>
#include <type_traits>

#include "shmcheck/sim/base/mpi_layer.hpp"

// Each line of this list is SHMCHECK_WRAP(result, name, (parameters), arguments...).
#define SHMCHECK_WRAP(result, name, parameters, ...) extern "C" result __real_##name parameters;
#include "mpi_calls.inc"
#undef SHMCHECK_WRAP

namespace {

std::uint64_t describe_type(MPI_Datatype type, shmcheck::sim::mpi::TypeFacts* facts) {
  MPI_Aint lower_bound = 0;
  return MPIX_Type_get_blocks(type, &facts->blocks, &facts->block_count, &facts->element,
                              &facts->is_committed) == MPI_SUCCESS &&
         __real_PMPI_Type_get_extent(type, &lower_bound, &facts->extent) == MPI_SUCCESS;
}

std::uint64_t members(int group_or_communicator, int* ranks) {
  const int* found = nullptr;
  int count = 0;
  MPIX_Get_world_ranks(group_or_communicator, &found, &count);
  for (int index = 0; index < count; ++index) ranks[index] = found[index];
  return count;
}

std::uint64_t window_memory(MPI_Win window, int rank) {
  MPI_Aint size = 0;
  MPI_Aint unit = 0;
  std::uint64_t base = 0;
  __real_PMPI_Win_shared_query_c(window, rank, &size, &unit, &base);
  return size == 0 ? 0 : base;
}

std::uint64_t has_hint(MPI_Info info, const char* key, const char* value) {
  char given[32];
  int room = sizeof given;
  int is_set = 0;
  __real_PMPI_Info_get_string(info, key, &room, given, &is_set);
  return is_set != 0 && std::strcmp(given, value) == 0;
}

constexpr shmcheck::sim::mpi::Queries queries{describe_type, members, members, window_memory, has_hint};

// Inlined, so that the frame is the wrapper's. Integers keep their sign, so `int` and `MPI_Count` look alike.
template <class Result, class... Arguments>
[[gnu::always_inline]] inline Result watch(const char* name, Result (*function)(Arguments...),
                                           std::type_identity_t<Arguments>... arguments) {
  std::uint64_t words[]{(std::uint64_t)arguments..., 0};
  __shmcheck_mpi_enter(name, words, &queries, __builtin_frame_address(0));
  std::size_t next = 0;
  ((arguments = (Arguments)words[next++]), ...);
  const Result result = function(arguments...);
  __shmcheck_mpi_leave(std::is_same_v<Result, int> ? static_cast<int>(result) : MPI_SUCCESS);
  return result;
}

}  // namespace

#define SHMCHECK_WRAP(result, name, parameters, ...)                                   \
  extern "C" result __wrap_##name parameters {                                         \
    return watch(#name + (#name[0] == 'P'), __real_##name __VA_OPT__(, ) __VA_ARGS__); \
  }
#include "mpi_calls.inc"
