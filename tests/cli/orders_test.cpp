// `shmcheck orders`, from a source file to a patch that is applied and checked.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "shmcheck/tests/cli/expectations.hpp"

namespace shmcheck::tests {
namespace {

class Orders : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  Outcome shmcheck(Words command, const Words& job) const {
    command.insert(command.end(), {"--jobs", "1", "--no-picture", "-I", program_source("cases")});
    command.insert(command.end(), job.begin(), job.end());
    return run_shmcheck(command, {folder.path()});
  }

  Outcome orders(const std::string& source, const Words& job) const {
    folder.write(source.substr(source.find('/') + 1), read_file(program_source(source)));
    return shmcheck({"orders", "--patch", "patch", "--report", "report.json"}, job);
  }

  /// Each as `operation from>to`, in the order of their lines.
  Words changes() const {
    Words found;
    const nlohmann::json report = nlohmann::json::parse(read_file(folder / "report.json"));
    for (const nlohmann::json& change : report.at("changes"))
      found.push_back(change.value("operation", "") + " " + change.value("from", "") + ">" +
                      change.value("to", ""));
    return found;
  }

  testing::AssertionResult is_verified_once_patched(const Words& job) const {
    const Outcome patched = run({"patch", "-p1", "-i", "patch"}, {folder.path()});
    if (patched.exit_code != 0) return testing::AssertionFailure() << patched;
    const Outcome checked = shmcheck({"check"}, job);
    return testing::AssertionResult(checked.out.starts_with("verified")) << checked;
  }

  TempFolder folder;
};

TEST_F(Orders, RepairsWhatAWeakOrderBreaks) {
  const std::vector<std::pair<Words, Words>> cases{
      {{"barrier.c", "-n", "3", "-DRELEASE=memory_order_relaxed"}, {"store relaxed>release"}},
      {{"ticket_lock.c", "-n", "3", "-DACQUIRE=memory_order_relaxed"}, {"load relaxed>acquire"}},
      {{"store_buffering.c", "-n", "2", "-DCHECK"}, {"store relaxed>seq_cst", "load relaxed>seq_cst"}}};
  for (const auto& [job, expected] : cases) {
    const Outcome outcome = orders("cases/" + job[0], job);
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    EXPECT_EQ(changes(), expected) << outcome;
    EXPECT_TRUE(is_verified_once_patched(job));
  }
}

TEST_F(Orders, SaysWhenNoOrderHelps) {
  const Outcome outcome = orders("cases/barrier.c", {"barrier.c", "-n", "3", "-DRESET_LATE"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_TRUE(contains(outcome.out, "not even seq_cst"));
  EXPECT_TRUE(contains(outcome.out, "waits for ever"));
  EXPECT_EQ(changes(), Words());
  EXPECT_EQ(read_file(folder / "patch"), "");
}

TEST_F(Orders, WeakensATicketLockAndShowsWhyTheRestMustStay) {
  const Outcome outcome = orders("orders/ticket_lock.c", {"ticket_lock.c"});
  EXPECT_EQ(changes(), (Words{"fetch_add seq_cst>relaxed", "load seq_cst>acquire", "load seq_cst>relaxed",
                              "store seq_cst>release"}))
      << outcome;
  EXPECT_TRUE(
      contains(outcome.out, "ticket_lock.c:21: load stays seq_cst\n    the line never met another thread"));
  EXPECT_TRUE(contains(outcome.out, "load seq_cst -> acquire\n    with relaxed: data-race"));
  const Outcome replayed = run_shmcheck({"replay", "shmcheck-out/ticket_lock.order-1.json"}, {folder.path()});
  EXPECT_EQ(replayed.exit_code, 1);
  EXPECT_TRUE(contains(replayed.out, "the relaxed load is too weak"));
  EXPECT_TRUE(is_verified_once_patched({"ticket_lock.c"}));
}

TEST_F(Orders, WeakensAnMcsLockToAcquireAndRelease) {
  const Outcome outcome = orders("orders/mcs_lock.cpp", {"mcs_lock.cpp"});
  const Words found = changes();
  EXPECT_EQ(found.size(), 8) << outcome;
  for (const std::string& change : found) EXPECT_FALSE(change.ends_with(">seq_cst")) << outcome;
  EXPECT_TRUE(contains(outcome.out, "own->waits.load(std::memory_order_acquire)"));
  EXPECT_TRUE(contains(outcome.out, "behind->waits.store(false, std::memory_order_release)"));
  EXPECT_TRUE(is_verified_once_patched({"mcs_lock.cpp"}));
}

TEST_F(Orders, AdvisesNoWeakeningThatItCannotProve) {
  for (const auto& [job, reason] : std::vector<std::pair<Words, std::string>>{
           {{"ticket_lock.c", "--strategy", "pct", "--executions", "50"}, "only a sample"},
           {{"ticket_lock.c", "--memory-model", "tso"}, "only rc11"},
           {{"doubts.c", "load-buffering"}, "with relaxed: there is a load-buffering race"},
           {{"doubts.c", "full-barrier"}, "it is part of a full barrier"}}) {
    const Outcome outcome = orders("orders/" + job[0], job);
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    EXPECT_TRUE(contains(outcome.out, reason));
    EXPECT_EQ(changes(), Words());
  }
}

TEST_F(Orders, PatchesNoOrderThatIsAVariable) {
  const Outcome outcome = orders("orders/doubts.c", {"doubts.c", "order-as-argument"});
  EXPECT_EQ(changes(), (Words{"store relaxed>release", "load relaxed>acquire"}));
  EXPECT_TRUE(contains(outcome.out, "not written at the call: doubts.c:18: store"));
  EXPECT_FALSE(contains(read_file(folder / "patch"), "memory_order_release"));
  EXPECT_TRUE(refused(shmcheck({"orders", "--patch", "doubts.c"}, {"doubts.c"}), "would overwrite"));
  EXPECT_TRUE(refused(shmcheck({"orders", "--keep-going"}, {"doubts.c"}), "--keep-going"));
}

}  // namespace
}  // namespace shmcheck::tests
