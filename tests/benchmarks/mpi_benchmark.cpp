// Runs programs/mpi/latency.c on this library, MPICH and Open MPI, and gives each peer's time as a multiple
// of ours.
#include <benchmark/benchmark.h>

#include <map>
#include <span>
#include <sstream>

#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::tests {
namespace {

using Words = std::vector<std::string>;
/// Microseconds, by step.
using Times = std::map<std::string, double>;

struct Library {
  std::string name;
  Words compiler;
  Words launcher;
};

/// The commands are those of Debian's packages.
const std::vector<Library> libraries{
    {"ours", {SHMCHECK_COMMAND, "cc", "--native"}, {SHMCHECK_COMMAND, "run"}},
    {"MPICH", {"/usr/bin/mpicc.mpich"}, {"/usr/bin/mpiexec.mpich"}},
    {"OpenMPI",
     {"/usr/bin/mpicc.openmpi"},
     {"/usr/bin/mpiexec.openmpi", "--oversubscribe", "--allow-run-as-root"}},
};

Outcome run_joined(Words command, const Words& more, const TempFolder& folder) {
  command.insert(command.end(), more.begin(), more.end());
  Outcome outcome = run(command, {folder.path()});
  if (outcome.exit_code != 0) throw std::runtime_error(command.front() + " failed: " + outcome.err);
  return outcome;
}

/// One job measures all steps.
const Times& times_of(const Library& library, int ranks) {
  static std::map<std::pair<std::string, int>, Times> measured;
  Times& times = measured[{library.name, ranks}];
  if (!times.empty()) return times;
  const TempFolder folder;
  run_joined(library.compiler, {"-O2", program_source("mpi/latency.c"), "-o", "latency"}, folder);
  std::istringstream lines(
      run_joined(library.launcher, {"-n", std::to_string(ranks), "./latency"}, folder).out);
  for (std::string step; lines >> step;) lines >> times[step];
  return times;
}

void compare(benchmark::State& state, int ranks, const std::string& step) try {
  const double ours = times_of(libraries.front(), ranks).at(step);
  for (auto unused : state) state.SetIterationTime(ours * 1e-6);
  for (const Library& peer : std::span(libraries).subspan(1)) {
    if (!file_exists(peer.compiler.front())) {
      state.SetLabel(peer.name + " is not installed");
      continue;
    }
    const double theirs = times_of(peer, ranks).at(step);
    state.counters[peer.name + "_us"] = theirs;
    state.counters[peer.name + "_ratio"] = theirs / ours;
  }
} catch (const std::exception& error) {
  state.SkipWithError(error.what());
}

[[maybe_unused]] const bool registered = [] {
  for (const int ranks : {2, 8}) {
    for (const std::string step : {"barrier", "put+fence/allocated", "put+flush/allocated",
                                   "fetch+flush/allocated", "put+fence/created", "put+flush/created"}) {
      benchmark::RegisterBenchmark(("Mpi/" + std::to_string(ranks) + "/" + step).c_str(), compare, ranks,
                                   step)
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
  return true;
}();

}  // namespace
}  // namespace shmcheck::tests
