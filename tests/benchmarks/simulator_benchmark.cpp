// Times the command on whole checks, and gives each time as a ratio to another one of the same run.
// docs/speed.md says what the peers, named by SHMCHECK_GENMC and SHMCHECK_SAMPLER, must do.
#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdlib>
#include <functional>
#include <stdexcept>

#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/traces/report_file.hpp"

namespace shmcheck::tests {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Measured {
  Outcome outcome;
  model::Summary report;
};

/// The quickest of three runs, since noise only ever adds time.
Outcome run_best(const Words& command, const TempFolder& folder, int runs = 3) {
  Outcome best;
  for (int index = 0; index < runs; ++index) {
    Outcome outcome = run(command, {folder.path()});
    if (outcome.exit_code != 0)
      throw std::runtime_error(command.front() + " failed: " + outcome.out + outcome.err);
    if (index == 0 || outcome.cpu_seconds < best.cpu_seconds) best = std::move(outcome);
  }
  return best;
}

Measured check(const std::string& source, const Words& flags, const Words& options,
               const Words& arguments = {}, int runs = 3) {
  const TempFolder folder;
  const Words command = Words{SHMCHECK_COMMAND, "check", "--report", "report.json"} + options +
                        Words{build_for_simulator(source, folder, flags), "--"} + arguments;
  Outcome outcome = run_best(command, folder, runs);
  return {std::move(outcome), traces::parse_report(read_file(folder / "report.json"), "report.json")};
}

Words exhaustive(int jobs = 1) { return {"--strategy", "exhaustive", "--jobs", std::to_string(jobs)}; }
Words sampling(int executions) {
  return {"--strategy", "random", "--jobs", "1", "--executions", std::to_string(executions)};
}
Words ranks(int count) { return {"-n", std::to_string(count)}; }
Words threads(int count) { return {"-DTHREADS=" + std::to_string(count)}; }
double mib(const Outcome& outcome) { return static_cast<double>(outcome.peak_kib) / 1024; }

/// `measure` returns the seconds to show.
void add(const std::string& name, const std::function<double(benchmark::UserCounters&)>& measure) {
  const auto body = [measure](benchmark::State& state) {
    try {
      for (auto unused : state) state.SetIterationTime(measure(state.counters));
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(("Simulator/" + name).c_str(), body)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

struct Case {
  std::string name;
  int threads;
  Words flags;
};

/// The ratios to GenMC so far.
std::vector<double> ratios;

void compare_with_genmc(const char* genmc, const Case& chosen, const Measured& ours,
                        benchmark::UserCounters& counters) {
  const TempFolder folder;
  const auto run_genmc = [&](const Words& flags) {
    return run_best(Words{genmc, "-rc11", "-disable-estimation", "-disable-mm-detector", "-disable-sr",
                          "-disable-bam", "--"} +
                        flags + Words{program_source("cases/" + chosen.name + ".c")},
                    folder);
  };
  const Outcome theirs = run_genmc(chosen.flags + threads(chosen.threads));
  if ((theirs.out + theirs.err).find("explored: " + std::to_string(ours.report.executions) + "\n") ==
      std::string::npos)
    throw std::runtime_error("GenMC counts other executions: " + theirs.out);
  // GenMC compiles the program each time, and we do not. With so few threads it does little else.
  const double seconds = theirs.cpu_seconds - run_genmc(threads(2)).cpu_seconds;
  counters["GenMC_s"] = seconds;
  counters["GenMC_MiB"] = mib(theirs);
  counters["GenMC_ratio"] = ratios.emplace_back(seconds / ours.outcome.cpu_seconds);
  double logarithms = 0;
  for (const double ratio : ratios) logarithms += std::log(ratio);
  counters["mean_ratio_so_far"] = std::exp(logarithms / static_cast<double>(ratios.size()));
}

void add_search(const Case& chosen) {
  add("exhaustive/" + chosen.name, [chosen](benchmark::UserCounters& counters) {
    const std::string source = "cases/" + chosen.name + ".c";
    const Measured ours = check(source, chosen.flags + threads(chosen.threads), exhaustive());
    const Measured processes = check(source, chosen.flags, exhaustive() + ranks(chosen.threads));
    counters["executions"] = static_cast<double>(ours.report.executions);
    counters["MiB"] = mib(ours.outcome);
    counters["processes_ratio"] = processes.outcome.cpu_seconds / ours.outcome.cpu_seconds;
    if (const char* genmc = std::getenv("SHMCHECK_GENMC")) compare_with_genmc(genmc, chosen, ours, counters);
    return ours.outcome.cpu_seconds;
  });
}

void add_sampling(int count, int executions) {
  add("random/barrier/" + std::to_string(count), [=](benchmark::UserCounters& counters) {
    const Outcome ours = check("cases/barrier.c", threads(count), sampling(executions)).outcome;
    counters["per_second"] = executions / ours.cpu_seconds;
    counters["MiB"] = mib(ours);
    if (const char* sampler = std::getenv("SHMCHECK_SAMPLER")) {
      const Outcome theirs =
          run_best({sampler, std::to_string(count), std::to_string(executions)}, TempFolder());
      counters["peer_per_second"] = executions / theirs.cpu_seconds;
      counters["peer_ratio"] = theirs.cpu_seconds / ours.cpu_seconds;
    }
    return ours.cpu_seconds;
  });
}

/// The arguments are those of scaling.c.
void add_growth(const std::string& name, int executions, const Words& small, const Words& large) {
  add("growth/" + name, [=](benchmark::UserCounters& counters) {
    const auto seconds = [&](const Words& arguments) {
      return check("benchmarks/scaling.c", {}, sampling(executions) + ranks(2), arguments)
          .outcome.cpu_seconds;
    };
    const double larger = seconds(large);
    counters["ratio"] = larger / seconds(small);
    return larger;
  });
}

[[maybe_unused]] const bool registered = [] {
  for (const Case& chosen : std::vector<Case>{{"barrier", 5},
                                              {"ticket_lock", 8},
                                              {"spin_lock", 8},
                                              {"counter", 5},
                                              {"readers", 17},
                                              {"store_buffering", 16},
                                              {"ring", 2, {"-DITEMS=11"}}})
    add_search(chosen);
  add("two_jobs/ticket_lock/9", [](benchmark::UserCounters& counters) {
    const auto seconds = [](int jobs) {
      return check("cases/ticket_lock.c", threads(9), exhaustive(jobs), {}, 1).report.seconds;
    };
    const double alone = seconds(1);
    counters["speed_up"] = alone / seconds(2);
    return alone;
  });
  add_sampling(3, 100'000);
  add_sampling(8, 20'000);
  add("random/ticket_lock/64_ranks", [](benchmark::UserCounters& counters) {
    constexpr int executions = 200;
    const Outcome ours = check("cases/ticket_lock.c", {}, sampling(executions) + ranks(64)).outcome;
    counters["per_second"] = executions / ours.cpu_seconds;
    counters["MiB"] = mib(ours);
    return ours.cpu_seconds;
  });
  add_growth("turns", 200, {"1000", "0", "0"}, {"10000", "0", "0"});
  add_growth("segment", 20, {"2", "1000000", "1000000"}, {"2", "10000000", "10000000"});
  add_growth("untouched_GiB", 20'000, {"2", "0", "0"}, {"2", "1073741824", "0"});
  return true;
}();

}  // namespace
}  // namespace shmcheck::tests
