// A check runs one schedule of each graph. Its verdict must be that of running every schedule, with a clock.
#include <gtest/gtest.h>

#include <random>

#include "shmcheck/model/linearizability/built_in.hpp"
#include "shmcheck/sim/check/check.hpp"
#include "shmcheck/tests/cli/expectations.hpp"
#include "shmcheck/tests/linearizability/brute_force.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"

namespace shmcheck::tests {
namespace {

namespace linear = model::linear;

/// The threads of programs/linearizable/counters.c, an access at a time.
class Counters {
 public:
  explicit Counters(const std::vector<std::string>& plans)
      : plans_(&plans), threads_(plans.size()), history_(plans.size()) {}

  bool is_linearizable_in_every_schedule() const {
    bool has_ended = true;
    for (std::uint32_t thread = 0; thread < threads_.size(); ++thread) {
      if (threads_[thread].done == (*plans_)[thread].size()) continue;
      has_ended = false;
      Counters next = *this;
      next.step(thread);
      if (!next.is_linearizable_in_every_schedule()) return false;
    }
    return !has_ended || has_linearization(history_, linear::built_in("register", 0).value(), timing_);
  }

 private:
  struct Progress {
    std::size_t done = 0;
    std::optional<linear::Number> first_read;
  };

  /// An operation is called just before its first access, and returns just after its last: a wider one fits
  /// too.
  void step(std::uint32_t thread) {
    auto& [done, first_read] = threads_[thread];
    const char letter = (*plans_)[thread][done];
    const linear::Number amount = letter == 'b' ? 2 : letter <= 'd' ? 1 : 0;
    if (!first_read) timing_.push_back(thread);
    if (!first_read && (letter == 'd' || letter == 'f')) return void(first_read = words_[0]);
    linear::Number result = letter == 'c' || letter == 'e' ? words_[0] : linear::any_result;
    if (letter <= 'c') words_[letter == 'b' ? 1 : 0] += amount;
    if (letter == 'd') words_[0] = *first_read + 1;
    if (letter == 'f') result = *first_read + words_[1];
    history_[thread].push_back({"add", amount, 0, result});
    timing_.push_back(thread);
    threads_[thread] = {done + 1};
  }

  const std::vector<std::string>* plans_;
  std::array<linear::Number, 2> words_{};
  std::vector<Progress> threads_;
  linear::History history_;
  linear::Timing timing_;
};

TEST(Linearizability, TheVerdictIsThatOfEverySchedule) {
  const TempFolder folder;
  const std::string program = build_for_simulator("linearizable/counters.c", folder);
  const char* wanted = std::getenv("SHMCHECK_ORACLE_PROGRAMS");
  const std::size_t count = wanted == nullptr ? 100 : std::stoul(wanted);
  traces::DwarfSymbols symbols;
  std::size_t verified = 0;
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::string> plans(2 + random() % 2);
    for (auto operations = 3 + random() % 3; operations > 0; --operations)
      plans[random() % plans.size()] += static_cast<char>('a' + random() % 6);
    const model::Report report =
        sim::check({.commands = {{program, plans}}},
                   {.search = sim::Search::Exhaustive, .jobs = 1, .explains = false}, symbols);
    const bool fits = Counters(plans).is_linearizable_in_every_schedule();
    ASSERT_EQ(report.verdict, fits ? model::Verdict::Verified : model::Verdict::Bug)
        << testing::PrintToString(plans);
    ASSERT_TRUE(fits || report.findings.at(0).kind == model::BugKind::NotLinearizable);
    verified += fits ? 1 : 0;
  }
  EXPECT_GT(std::min(verified, count - verified), count / 5);
}

TEST(Linearizability, AViolationIsDrawnAsIntervals) {
  const TempFolder folder;
  const std::string program = build_for_simulator("linearizable/objects.c", folder);
  const Outcome outcome =
      run_shmcheck({"check", "--faults", "crash", "--trace", folder / "t.json", program, "killed", "wrong"});
  EXPECT_TRUE(contains(outcome.out, "read() = 1 would have to give 2"));
  EXPECT_TRUE(contains(outcome.out,
                       "  rank 0 child 1  add(2)      |--------> never returns\n"
                       "  rank 0          read() = 1     |--|  <== FITS NOWHERE\n"));
  EXPECT_TRUE(contains(read_file(folder / "t.svg"), "add(2) never returns"));
  EXPECT_EQ(run_shmcheck({"render", folder / "t.json", "-o", folder / "t.html"}).exit_code, 0);
  EXPECT_TRUE(contains(read_file(folder / "t.html"), "|--|  \\u003c== FITS NOWHERE"));
}

}  // namespace
}  // namespace shmcheck::tests
