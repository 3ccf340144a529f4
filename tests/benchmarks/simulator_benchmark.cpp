// Times the command on whole checks, and gives each time as a ratio to another one of the same run.
// docs/speed.md says what the peers, named by SHMCHECK_GENMC, SHMCHECK_SAMPLER and SHMCHECK_BASELINE, must
// do.
#include <benchmark/benchmark.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <map>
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

/// Runs the commands in turn, several times over, so that a slow spell of the machine falls on all of them.
/// Returns the quickest run of each, since noise only ever adds time.
std::vector<Outcome> race(const std::vector<Words>& commands, const TempFolder& folder, int rounds = 5) {
  std::vector<Outcome> best(commands.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t index = 0; index < commands.size(); ++index) {
      Outcome outcome = run(commands[index], {folder.path()});
      if (outcome.exit_code != 0)
        throw std::runtime_error(commands[index].front() + " failed: " + outcome.out + outcome.err);
      if (round == 0 || outcome.cpu_seconds < best[index].cpu_seconds) best[index] = std::move(outcome);
    }
  }
  return best;
}

/// A command that checks a program, which is built here.
class Check {
 public:
  Check(const std::string& source, const Words& flags)
      : program_(build_for_simulator(source, folder_, flags)) {}

  Words command(const Words& options, const Words& arguments = {}) const {
    return Words{SHMCHECK_COMMAND, "check", "--report", folder_ / "report.json"} + options +
           Words{program_, "--"} + arguments;
  }
  /// Of the latest run.
  model::Summary report() const {
    return traces::parse_report(read_file(folder_ / "report.json"), "report.json");
  }
  const TempFolder& folder() const { return folder_; }

 private:
  TempFolder folder_;
  std::string program_;
};

Words reduced(int jobs = 1) { return {"--strategy", "exhaustive", "--jobs", std::to_string(jobs)}; }
Words exhaustive(int jobs = 1) { return reduced(jobs) + Words{"--reductions", "none"}; }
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

Words genmc_command(const char* genmc, const std::string& source, const Words& flags, bool reduces = false) {
  const Words without{"-disable-sr", "-disable-bam"};
  return Words{genmc, "-rc11", "-disable-estimation", "-disable-mm-detector"} +
         (reduces ? Words() : without) + Words{"--"} + flags + Words{program_source(source)};
}

/// Shows the peer's time over ours, and the geometric mean of that over the searches so far.
void note_ratio(const std::string& peer, double ratio, benchmark::UserCounters& counters) {
  static std::map<std::string, std::vector<double>> ratios;
  counters[peer + "_ratio"] = ratios[peer].emplace_back(ratio);
  double logarithms = 0;
  for (const double each : ratios[peer]) logarithms += std::log(each);
  counters[peer + "_mean"] = std::exp(logarithms / static_cast<double>(ratios[peer].size()));
}

/// The same check by another build of the command, which compiles the program its own way.
Words baseline_command(const char* baseline, const std::string& source, const Words& flags,
                       const TempFolder& folder) {
  const Outcome built = run(Words{baseline, source.ends_with(".cpp") ? "c++" : "cc", program_source(source),
                                  "-o", folder / "baseline"} +
                                flags,
                            {folder.path()});
  if (built.exit_code != 0) throw std::runtime_error("the baseline cannot compile: " + built.err);
  const bool has_reductions =
      run({baseline, "check", "--help"}, {folder.path()}).out.find("--reductions") != std::string::npos;
  return Words{baseline, "check", folder / "baseline"} + (has_reductions ? exhaustive() : reduced());
}

void add_search(const Case& chosen) {
  add("exhaustive/" + chosen.name, [chosen](benchmark::UserCounters& counters) {
    const std::string source = "cases/" + chosen.name + ".c";
    const Check as_threads(source, chosen.flags + threads(chosen.threads));
    const Check as_processes(source, chosen.flags);
    std::vector<Words> commands{as_threads.command(exhaustive()),
                                as_processes.command(exhaustive() + ranks(chosen.threads))};
    const char* genmc = std::getenv("SHMCHECK_GENMC");
    if (genmc != nullptr) {
      commands.push_back(genmc_command(genmc, source, chosen.flags + threads(chosen.threads)));
      // GenMC compiles the program each time, and we do not. With so few threads it does little else.
      commands.push_back(genmc_command(genmc, source, threads(2)));
    }
    const char* baseline = std::getenv("SHMCHECK_BASELINE");
    if (baseline != nullptr)
      commands.push_back(
          baseline_command(baseline, source, chosen.flags + threads(chosen.threads), as_threads.folder()));
    const std::vector<Outcome> best = race(commands, as_threads.folder());
    const Outcome& ours = best[0];
    const std::uint64_t executions = as_threads.report().executions;
    counters["executions"] = static_cast<double>(executions);
    counters["MiB"] = mib(ours);
    counters["processes_ratio"] = best[1].cpu_seconds / ours.cpu_seconds;
    if (baseline != nullptr) note_ratio("baseline", best.back().cpu_seconds / ours.cpu_seconds, counters);
    if (genmc == nullptr) return ours.cpu_seconds;

    const Outcome& theirs = best[2];
    if ((theirs.out + theirs.err).find("explored: " + std::to_string(executions) + "\n") == std::string::npos)
      throw std::runtime_error("GenMC counts other executions: " + theirs.out);
    const double seconds = theirs.cpu_seconds - best[3].cpu_seconds;
    counters["GenMC_s"] = seconds;
    counters["GenMC_MiB"] = mib(theirs);
    note_ratio("GenMC", seconds / ours.cpu_seconds, counters);
    return ours.cpu_seconds;
  });
}

/// Both checkers with all their reductions.
void add_reduced_search(const Case& chosen, const std::string& variant = "") {
  add("reduced/" + chosen.name + variant, [chosen](benchmark::UserCounters& counters) {
    const std::string source = "reductions/" + chosen.name + ".c";
    const Check check(source, chosen.flags + threads(chosen.threads));
    std::vector<Words> commands{check.command(reduced())};
    const char* genmc = std::getenv("SHMCHECK_GENMC");
    if (genmc != nullptr) {
      commands.push_back(genmc_command(genmc, source, chosen.flags + threads(chosen.threads), true));
      commands.push_back(genmc_command(genmc, source, chosen.flags + threads(2), true));
    }
    const std::vector<Outcome> best = race(commands, check.folder(), 3);
    if (check.report().verdict != model::Verdict::Verified) throw std::runtime_error("it is not verified");
    counters["executions"] = static_cast<double>(check.report().executions);
    counters["MiB"] = mib(best[0]);
    if (genmc == nullptr) return best[0].cpu_seconds;
    const double seconds = best[1].cpu_seconds - best[2].cpu_seconds;
    counters["GenMC_s"] = seconds;
    counters["GenMC_MiB"] = mib(best[1]);
    note_ratio("reduced_GenMC", seconds / best[0].cpu_seconds, counters);
    return best[0].cpu_seconds;
  });
}

/// Only another build of the command is a peer here.
void add_cxx_search(const std::string& name, const Words& flags) {
  add("exhaustive/" + name, [flags](benchmark::UserCounters& counters) {
    const std::string source = "benchmarks/cxx_counter.cpp";
    const Check check(source, flags);
    std::vector<Words> commands{check.command(exhaustive())};
    if (const char* baseline = std::getenv("SHMCHECK_BASELINE"))
      commands.push_back(baseline_command(baseline, source, flags, check.folder()));
    const std::vector<Outcome> best = race(commands, check.folder());
    if (best.size() > 1) counters["baseline"] = best[1].cpu_seconds / best[0].cpu_seconds;
    return best[0].cpu_seconds;
  });
}

double compare_jobs(benchmark::UserCounters& counters) {
  const Check check("cases/store_buffering.c", threads(21));
  std::array<double, 2> seconds{INFINITY, INFINITY};
  for (const int jobs : {1, 2, 1, 2, 1, 2}) {
    race({check.command(exhaustive(jobs))}, check.folder(), 1);
    seconds.at(jobs - 1) = std::min(seconds.at(jobs - 1), check.report().seconds);
  }
  counters["speed_up"] = seconds[0] / seconds[1];
  return seconds[0];
}

/// `peer` holds the arguments of the sampler to compare with, if there is to be one.
void add_sampling(const std::string& name, const std::string& source, const Words& flags,
                  const Words& options, int executions, const Words& peer = {}) {
  add("random/" + name, [=](benchmark::UserCounters& counters) {
    const Check check(source, flags);
    std::vector<Words> commands{check.command(sampling(executions) + options)};
    const char* sampler = std::getenv("SHMCHECK_SAMPLER");
    if (sampler != nullptr && !peer.empty())
      commands.push_back(Words{sampler} + peer + Words{std::to_string(executions)});
    const std::vector<Outcome> best = race(commands, check.folder());
    counters["per_second"] = executions / best[0].cpu_seconds;
    counters["MiB"] = mib(best[0]);
    if (best.size() > 1) {
      counters["peer_per_second"] = executions / best[1].cpu_seconds;
      counters["peer_ratio"] = best[1].cpu_seconds / best[0].cpu_seconds;
    }
    return best[0].cpu_seconds;
  });
}

/// Four times as many `seq_cst` accesses in one execution.
double compare_lengths(benchmark::UserCounters& counters) {
  const Check brief("reductions/long_run.c", {"-DSHAPE=5", "-DOPS=20000"});
  const Check lengthy("reductions/long_run.c", {"-DSHAPE=5", "-DOPS=80000"});
  const Words options{"--strategy", "portfolio", "--jobs", "1", "--executions", "32"};
  const std::vector<Outcome> best =
      race({brief.command(options), lengthy.command(options)}, brief.folder(), 3);
  counters["ratio"] = best[1].cpu_seconds / best[0].cpu_seconds;
  return best[1].cpu_seconds;
}

/// One long execution beside a run under ThreadSanitizer on one core, and then one of ten times the length.
void add_long_execution(const std::string& scenario, long turns) {
  add("long/" + scenario, [=](benchmark::UserCounters& counters) {
    const Check check("system/long.c", {"-O1"});
    const std::string peer = check.folder() / "sanitized";
    race({{"cc", "-O1", "-w", "-fsanitize=thread", program_source("system/long.c"), "-o", peer}},
         check.folder(), 1);
    const auto with_turns = [&](long count) {
      return check.command(sampling(1) + Words{"-e", "TURNS=" + std::to_string(count)}, {scenario});
    };
    // GCC 12's sanitizer does not start under wide address randomisation.
    const Words sanitized{
        "env", "TURNS=" + std::to_string(turns), "taskset", "-c", "0", "setarch", "-R", peer, scenario};
    const std::vector<Outcome> best = race({with_turns(turns), sanitized}, check.folder(), 2);
    counters["cost_ratio"] = best[0].cpu_seconds / best[1].cpu_seconds;
    counters["MiB"] = mib(best[0]);
    counters["MiB_at_10_times"] = mib(race({with_turns(10 * turns)}, check.folder(), 1).front());
    return best[0].cpu_seconds;
  });
}

/// The arguments are those of scaling.c.
void add_growth(const std::string& name, int executions, const Words& small, const Words& large) {
  add("growth/" + name, [=](benchmark::UserCounters& counters) {
    const Check check("benchmarks/scaling.c", {});
    const Words options = sampling(executions) + ranks(2);
    const std::vector<Outcome> best =
        race({check.command(options, small), check.command(options, large)}, check.folder());
    counters["ratio"] = best[1].cpu_seconds / best[0].cpu_seconds;
    return best[1].cpu_seconds;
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
  for (const Case& chosen : std::vector<Case>{{"barrier_rounds", 256},
                                              {"mutex_updates", 1000},
                                              {"same_ticket", 1000},
                                              {"treiber_stack", 4},
                                              {"unread_counter", 7}})
    add_reduced_search(chosen);
  add_reduced_search({"mutex_updates", 8, {"-DRANKED"}}, "_ranked");
  add_cxx_search("cxx_counter", {});
  add_cxx_search("cxx_counter_with_streams", {"-DSTREAMS"});
  add("two_jobs/store_buffering/21", compare_jobs);
  add_sampling("barrier/3", "cases/barrier.c", threads(3), {}, 100'000, {"3"});
  add_sampling("barrier/8", "cases/barrier.c", threads(8), {}, 20'000, {"8"});
  add_sampling("ticket_lock/64_ranks", "cases/ticket_lock.c", {}, ranks(64), 200);
  for (const char* scenario : {"counter", "relaxed_counter", "mutex", "ring", "ping_pong", "stack"})
    add_long_execution(scenario, 3'000'000);
  add("growth/seq_cst", compare_lengths);
  add_growth("turns", 200, {"1000", "0", "0"}, {"10000", "0", "0"});
  add_growth("segment", 20, {"2", "1000000", "1000000"}, {"2", "10000000", "10000000"});
  add_growth("untouched_GiB", 20'000, {"2", "0", "0"}, {"2", "1073741824", "0"});
  return true;
}();

}  // namespace
}  // namespace shmcheck::tests
