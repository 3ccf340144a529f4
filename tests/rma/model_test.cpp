// The pure rules of model/rma: which calls an epoch allows, and the history against a list of all accesses.
#include <gtest/gtest.h>

#include <random>

#include "shmcheck/model/rma/history.hpp"

namespace shmcheck::model::rma {
namespace {

using enum CallKind;

/// The index of the first call of rank 0 that is refused; -1 if none is.
int first_refused(const std::vector<EpochCall>& calls) {
  Epochs epochs(0);
  for (int index = 0; index < std::ssize(calls); ++index) {
    if (epochs.misuse(calls[index])) return index;
    epochs.apply(calls[index]);
  }
  return -1;
}

const EpochCall put{CallKind::Operation, 1};
const EpochCall start{.kind = Start, .group = 0b010};

TEST(Epochs, AllowEachProtocolAndTheirLegalMixes) {
  EXPECT_EQ(
      first_refused({{Fence}, put, {RequestOperation, 1}, {Fence}, {Lock, 1}, put, {Unlock, 1}, {Free}}), -1);
  EXPECT_EQ(first_refused({{Fence}, {Post}, start, put, {Complete}, {Wait}, {Fence}, {Free}}), -1);
  EXPECT_EQ(first_refused({{Lock, 1}, {Lock, 2}, {Flush, 2}, {Unlock, 2}, {Sync}, {FlushAll}, {Unlock, 1}}),
            -1);
  EXPECT_EQ(first_refused({{LockAll}, {RequestOperation, 2}, {Flush, 1}, {UnlockAll}, {Post}, {Lock, 1}}),
            -1);
}

TEST(Epochs, RefuseTheLastCallOfEachOfThese) {
  const std::vector<std::vector<EpochCall>> programs{{put},
                                                     {{.kind = Fence, .no_succeed = true}, put},
                                                     {{Fence}, put, {.kind = Fence, .no_precede = true}},
                                                     {{Fence}, put, {Lock, 2}},
                                                     {{Fence}, put, {Post}},
                                                     {{Fence}, put, {Free}},
                                                     {{Fence}, {Lock, 1}, {Unlock, 1}, put},
                                                     {{Fence}, {Flush, 1}},
                                                     {{Fence}, {Sync}},
                                                     {start, {CallKind::Operation, 2}},
                                                     {start, {RequestOperation, 1}},
                                                     {start, start},
                                                     {start, {Lock, 2}},
                                                     {start, {Fence}},
                                                     {{Post}, {Post}},
                                                     {{Post}, {Lock, 0}},
                                                     {{Post}, {LockAll}},
                                                     {{Post}, {Free}},
                                                     {{Lock, 0}, {Post}},
                                                     {{Lock, 1}, {Lock, 1}},
                                                     {{Lock, 1}, {LockAll}},
                                                     {{Lock, 1}, {UnlockAll}},
                                                     {{Lock, 2}, put},
                                                     {{Lock, 2}, {Flush, 1}},
                                                     {{LockAll}, {Lock, 1}},
                                                     {{LockAll}, {Unlock, 1}},
                                                     {{Complete}},
                                                     {{Wait}}};
  for (const std::vector<EpochCall>& calls : programs)
    EXPECT_EQ(first_refused(calls), std::ssize(calls) - 1) << "program " << &calls - programs.data();
}

/// Three processes that access a few bytes, flush and send messages at random.
class RandomJob {
 public:
  explicit RandomJob(unsigned seed) : random_(seed) {
    for (ThreadId process = 0; process < 3; ++process) clocks_.emplace_back(&memory_).tick(process);
  }

  /// Whether the history has refused the next access, which must be just if it races with any earlier one.
  bool step() {
    const ThreadId self = pick(3);
    if (pick(3) != 0) synchronise(self);
    Access access{static_cast<Side>(pick(3)), pick(3) == 0, false, {}, self, clocks_[self].now(self)};
    access.is_atomic = access.side != Side::Origin && pick(2) == 0;
    if (access.side != Side::Program) access.operation = operation(access.is_atomic && access.writes);
    const std::uint64_t begin = pick(6);
    const Bytes bytes{begin, begin + 1 + pick(3)};
    const Past past{clocks_[self]};
    const bool races = std::ranges::any_of(all_, [&](const auto& earlier) {
      return earlier.first.overlaps(bytes) && hazard(earlier.second, access, past);
    });
    EXPECT_EQ(history_.find_race(bytes, access, past).has_value(), races);
    if (!races) history_.add(bytes, all_.emplace_back(bytes, access).second, past);
    return races;
  }

 private:
  std::uint32_t pick(std::uint32_t count) { return static_cast<std::uint32_t>(random_() % count); }

  std::shared_ptr<rma::Operation> operation(bool combines) {
    auto made = std::make_shared<rma::Operation>(&memory_);
    made->epoch = EpochKind::LockAll;
    made->target = pick(2);
    if (combines) made->combines = static_cast<Operator>(pick(2));
    return made;
  }

  void synchronise(ThreadId self) {
    const std::uint32_t flushed = pick(2);
    for (const auto& [bytes, access] : all_) {
      if (access.process != self || !access.operation || access.operation->target != flushed) continue;
      access.operation->at_origin.add(clocks_[self].now(self), none);
      access.operation->at_target.add(clocks_[self].now(self), none);
    }
    clocks_[pick(3)].join(clocks_[self]);
    clocks_[self].tick(self);
  }

  std::mt19937 random_;
  std::pmr::monotonic_buffer_resource memory_;
  std::vector<Clock> clocks_;
  History history_{&memory_};
  std::vector<std::pair<Bytes, Access>> all_;
};

TEST(RmaHistory, ForgetsNothingThatCouldStillRace) {
  int races = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    RandomJob job(seed);
    for (int step = 0; step < 40; ++step) races += job.step();
  }
  EXPECT_GT(races, 1000);
  EXPECT_LT(races, 11000);
}

TEST(RmaHistory, StaysSmallUnderPollingAndUnderASweep) {
  std::pmr::unsynchronized_pool_resource memory;
  History history(&memory);
  Clock clock(&memory);
  for (std::uint64_t turn = 0; turn < 1000; ++turn) {
    clock.tick(0);
    const auto fetch = std::make_shared<rma::Operation>(&memory);
    history.add({0, 4}, {.side = Side::Target, .is_atomic = true, .operation = fetch}, {clock});
    fetch->at_target.add(clock.now(0), none);
  }
  for (std::uint64_t at = 8; at < 8000; at += 8) history.add({at, at + 8}, {.stamp = clock.now(0)}, {clock});
  EXPECT_EQ(history.size(), 2);
}

}  // namespace
}  // namespace shmcheck::model::rma
