// The routines of omp.h that ask for, or set, a control variable.
#include "shmcheck/sim/models/openmp/openmp.hpp"

#include <algorithm>
#include <climits>

#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/models/openmp/parts.hpp"
#include "shmcheck/sim/models/openmp/tasks.hpp"
#include "shmcheck/sim/models/openmp/workers.hpp"
#include "shmcheck/sim/models/pthread/lifecycle.hpp"

namespace shmcheck::sim::openmp {
namespace {

constexpr std::uint32_t most_active_levels = 255;
constexpr double seconds_per_ns = 1e-9;

const Team& own_team() { return *current_task().member->team; }

Settings& settings_to_change() {
  note_private_change();
  return current_task().settings;
}

void add_setting_routines(Imports& imports) {
  imports.model("omp_get_thread_num", [] { return reveal_member().number; });
  imports.model("omp_get_num_threads", [] { return own_team().size(); });
  imports.model("omp_get_max_threads", default_team_size);
  imports.model("omp_set_num_threads", [](int count) { settings_to_change().threads = std::max(count, 1); });
  imports.model("omp_get_num_procs", [] { return job().cpus; });
  imports.model("omp_get_thread_limit", [] { return INT_MAX; });
  imports.model("omp_get_level", [] { return own_team().level; });
  imports.model("omp_get_active_level", [] { return own_team().active_level; });
  imports.model("omp_in_parallel", []() -> int { return own_team().active_level != 0; });
  imports.model("omp_in_final", []() -> int { return current_task().is_final; });
  imports.model("omp_set_dynamic", [](int is_on) {
    if (is_on != 0) assume("An OpenMP team has all the threads that it asks for.");
    settings_to_change().is_dynamic = is_on != 0;
  });
  imports.model("omp_get_dynamic", []() -> int { return current_task().settings.is_dynamic; });
  imports.model("omp_set_nested", [](int is_on) {
    settings_to_change().max_active_levels = is_on != 0 ? most_active_levels : 1;
  });
  imports.model("omp_get_nested", []() -> int { return current_task().settings.max_active_levels > 1; });
  imports.model("omp_set_max_active_levels", [](int levels) {
    if (levels >= 0)
      settings_to_change().max_active_levels = std::min<std::uint32_t>(levels, most_active_levels);
  });
  imports.model("omp_get_max_active_levels", [] { return current_task().settings.max_active_levels; });
  imports.model("omp_get_wtime", [] { return static_cast<double>(read_clock_ns()) * seconds_per_ns; });
  imports.model("omp_get_wtick", [] { return seconds_per_ns; });
}

}  // namespace

void add_imports(Imports& imports) {
  for (const auto add : {add_clang_calls, add_gcc_calls, add_lock_routines, add_setting_routines})
    add(imports);
  on_thread_exit = dismiss_workers;
}

}  // namespace shmcheck::sim::openmp
