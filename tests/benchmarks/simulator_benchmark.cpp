// How many executions a second one worker explores, and in how much memory.
#include <benchmark/benchmark.h>

#include <algorithm>

#include "shmcheck/sim/check.hpp"
#include "shmcheck/tests/support/workers.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"

namespace shmcheck::tests {
namespace {

struct Case {
  std::string source;
  std::uint32_t ranks;
  std::vector<std::string> flags;
  sim::Search search;
  std::optional<std::uint64_t> executions;
};

void explore(benchmark::State& state, const Case& chosen) {
  const TempFolder folder;
  const model::Job job{
      .commands = {{build_for_simulator(chosen.source, folder, chosen.flags), {}, chosen.ranks}}};
  traces::DwarfSymbols symbols;
  double first_mib = 0;
  double last_mib = 0;
  const auto measure = [&](const sim::Progress&) {
    last_mib = std::max(last_mib, static_cast<double>(resident_kib(oldest_child())) / 1024);
    if (first_mib == 0) first_mib = last_mib;
  };
  sim::CheckOptions options{.search = chosen.search, .executions = chosen.executions, .jobs = 1};
  // Asking for progress would start the estimator beside an exhaustive search.
  if (chosen.search != sim::Search::Exhaustive) options.on_progress = measure;

  model::Report report;
  for (auto unused : state) report = sim::check(job, options, symbols);
  if (report.trace || !report.unfinished.empty()) return state.SkipWithError("the check did not pass");
  state.counters["executions"] = static_cast<double>(report.executions);
  state.counters["per_second"] = static_cast<double>(report.executions) / report.seconds;
  if (first_mib == 0) return;
  state.counters["first_MiB"] = first_mib;
  state.counters["peak_MiB"] = last_mib;
}

[[maybe_unused]] const bool registered = [] {
  using sim::Search;
  const std::vector<std::pair<const char*, Case>> cases{
      {"Simulator/random/barrier/3", {"cases/barrier.c", 3, {}, Search::Random, 1'000'000}},
      {"Simulator/pct/barrier/3", {"cases/barrier.c", 3, {}, Search::Pct, 1'000'000}},
      {"Simulator/exhaustive/barrier/5", {"cases/barrier.c", 5, {}, Search::Exhaustive}},
      {"Simulator/exhaustive/ticket_lock/7", {"cases/ticket_lock.c", 7, {}, Search::Exhaustive}},
      {"Simulator/exhaustive/counter/5", {"cases/counter.c", 5, {}, Search::Exhaustive}},
      {"Simulator/exhaustive/ring/11", {"cases/ring.c", 2, {"-DITEMS=11"}, Search::Exhaustive}},
  };
  for (const auto& [name, chosen] : cases) {
    benchmark::RegisterBenchmark(name, explore, chosen)
        ->Iterations(1)
        ->UseRealTime()
        ->Unit(benchmark::kSecond);
  }
  return true;
}();

}  // namespace
}  // namespace shmcheck::tests
