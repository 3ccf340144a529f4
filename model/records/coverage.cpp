#include "shmcheck/model/records/coverage.hpp"

#include <algorithm>
#include <array>

namespace shmcheck::model {

bool is_synchronising_call(std::string_view name) {
  constexpr std::array families{
      "pthread_mutex_", "pthread_spin_", "pthread_rwlock_", "pthread_cond_", "pthread_barrier_", "mtx_",
      "cnd_",           "sem_",          "futex ",          "MPI_Win_",      "omp_set_",         "omp_unset_",
      "omp_test_"};
  constexpr std::array actions{"lock",      "lock_all", "wait",  "wake",  "signal",
                               "broadcast", "post",     "fence", "start", "complete"};
  constexpr std::array others{"flock",    "semop",    "semtimedop",   "PMI_Barrier", "MPI_Barrier",
                              "MPI_Send", "MPI_Recv", "omp critical", "omp barrier", "omp taskwait"};
  const auto begins = [&](const char* family) { return name.starts_with(family); };
  const auto ends = [&](const char* action) { return name.ends_with(action); };
  return (std::ranges::any_of(families, begins) && std::ranges::any_of(actions, ends)) ||
         std::ranges::count(others, name) != 0;
}

void add_coverage(Coverage& total, const Coverage& more) {
  for (const auto& [line, added] : more) {
    LineCoverage& sum = total[line];
    if (sum.function.empty()) sum.function = added.function;
    sum.reached |= added.reached;
    sum.met |= added.met;
  }
}

}  // namespace shmcheck::model
