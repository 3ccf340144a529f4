// Tells the simulator's monitor when a program enters and leaves an MPI call. The linker sends every call
// here, under either of its names, so a program may have a profiling layer of its own.
#include <cstring>
#include <type_traits>
#include <utility>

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

std::uint64_t second_group(MPI_Comm communicator) {
  const int* members = nullptr;
  int count = 0;
  int rank = 0;
  int world_rank = 0;
  int own_size = 0;
  MPIX_Get_world_ranks(communicator, &members, &count);
  __real_PMPI_Comm_rank(communicator, &rank);
  __real_PMPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  __real_PMPI_Comm_size(communicator, &own_size);
  return members[rank] == world_rank ? own_size % count : count - own_size;
}

template <class... Arguments>
void apply(int (*function)(Arguments...), const std::uint64_t* words) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) { function((Arguments)words[Index]...); }
  (std::index_sequence_for<Arguments...>());
}

void make_deferred(shmcheck::sim::mpi::Deferrable call, const std::uint64_t* arguments) {
  using enum shmcheck::sim::mpi::Deferrable;
  switch (call) {
    case Lock: return apply(__real_PMPI_Win_lock, arguments);
    case Start:
      apply(__real_PMPI_Win_complete, arguments + 2);
      return apply(__real_PMPI_Win_start, arguments);
    case Put: return apply(__real_PMPI_Put_c, arguments);
    case Get: return apply(__real_PMPI_Get_c, arguments);
    case Accumulate: return apply(__real_PMPI_Accumulate_c, arguments);
    case GetAccumulate: return apply(__real_PMPI_Get_accumulate_c, arguments);
    case FetchAndOp: return apply(__real_PMPI_Fetch_and_op, arguments);
    case CompareAndSwap: return apply(__real_PMPI_Compare_and_swap, arguments);
  }
}

constexpr shmcheck::sim::mpi::Queries queries{
    describe_type,       members,      members, window_memory, has_hint, second_group, MPIX_Lock_library,
    MPIX_Unlock_library, make_deferred};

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

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const MPIX_Tool MPIX_tool{__shmcheck_mpi_choose, __shmcheck_mpi_end_wait,
                                     __shmcheck_mpi_miss_call};

#define SHMCHECK_WRAP(result, name, parameters, ...)                                   \
  extern "C" result __wrap_##name parameters {                                         \
    return watch(#name + (#name[0] == 'P'), __real_##name __VA_OPT__(, ) __VA_ARGS__); \
  }
#include "mpi_calls.inc"
