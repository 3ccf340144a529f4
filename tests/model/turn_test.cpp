// The judgement of a loop's turns, on graphs that are written out by hand.
#include "shmcheck/model/graph/turn.hpp"

#include <gtest/gtest.h>

#include <set>

namespace shmcheck::model {
namespace {

using Kind = Turn::Kind;

constexpr ThreadId looper = 0;
constexpr ThreadId peer = 1;
constexpr ThreadId third = 2;
constexpr LocationId flag = 0;
constexpr LocationId lock = 1;
constexpr LocationId other = 2;

/// Every read reads the latest write, and every write becomes it.
class Turns : public testing::Test {
 protected:
  Turns() {
    for (const LocationId word : {flag, lock, other}) {
      graph.add_location(0);
      load(3, word);
    }
  }

  EventId load(ThreadId thread, LocationId word) {
    return graph.add_read({.kind = EventKind::Read}, thread, word);
  }

  EventId store(ThreadId thread, LocationId word, Value value, Event write = {.order = Order::Release}) {
    write.kind = EventKind::Write;
    write.value = value;
    const EventId id = graph.add_write(write, thread, word);
    graph.insert_write(id, graph.last_position(word));
    return id;
  }

  void exchange(ThreadId thread, LocationId word, Value value, Event write = {}) {
    write.paired_read = graph.add_read(
        {.kind = EventKind::Read, .order = Order::Acquire, .exclusive = true, .clock = write.clock}, thread,
        word);
    store(thread, word, value, write);
  }

  void add(ThreadId thread, LocationId word, int amount) {
    exchange(thread, word, graph.value_at(word, graph.last_position(word)) + amount);
  }

  void poll_under_lock(ThreadId thread) {
    exchange(thread, lock, 1);
    load(thread, flag);
    store(thread, lock, 0);
  }

  void begin_turn(ThreadId thread = looper) { starts[thread] = graph.events_of(thread).size(); }
  Events turn(ThreadId thread = looper) const { return graph.events_of(thread).subspan(starts[thread]); }
  Turn unchanged() const { return judge_turn(graph, turn(), false); }
  Turn changed() const { return judge_turn(graph, turn(), true); }

  bool removable() const {
    return is_removable(graph, turn(), [&](EventId id) { return idle.contains(id); });
  }
  Livelock livelock() const {
    return judge_cycle(graph, std::vector{turn(looper), turn(peer)},
                       [&](EventId id) { return idle.contains(id); });
  }

  Graph graph;
  std::array<std::size_t, 3> starts{};
  std::set<EventId> idle;
};

TEST_F(Turns, ReadsThatChangeNothingAreAStutterWhateverTheyRead) {
  store(peer, flag, 7);
  load(looper, flag);
  load(looper, other);
  EXPECT_EQ(unchanged().kind, Kind::Stutter);
  EXPECT_FALSE(unchanged().works);
  EXPECT_TRUE(unchanged().is_cycle);
}

TEST_F(Turns, AFailedExchangeIsAStutter) {
  exchange(peer, lock, 1);
  exchange(looper, lock, 1);
  EXPECT_EQ(unchanged().kind, Kind::Stutter);
}

TEST_F(Turns, ATurnWithoutAccessesWaitsForNothing) {
  graph.add({.kind = EventKind::Fence, .order = Order::SeqCst}, looper);
  EXPECT_EQ(unchanged().kind, Kind::Progress);
  EXPECT_FALSE(unchanged().is_cycle);
}

TEST_F(Turns, AChangeIsCountingOnlyIfEveryReadRepeatsAnEarlierOne) {
  load(looper, flag);
  EXPECT_EQ(changed().kind, Kind::Progress);
  begin_turn();
  load(looper, flag);
  EXPECT_EQ(changed().kind, Kind::Counting);
  // The same value from another write may order other things.
  store(peer, flag, 0);
  begin_turn();
  load(looper, flag);
  EXPECT_EQ(changed().kind, Kind::Progress);
  EXPECT_FALSE(changed().works);
}

TEST_F(Turns, AnotherThreadsFailedExchangeTeachesNothing) {
  exchange(peer, lock, 1);
  exchange(looper, lock, 1);
  exchange(third, lock, 1);
  begin_turn();
  exchange(looper, lock, 1);
  EXPECT_EQ(changed().kind, Kind::Counting);
}

TEST_F(Turns, ReadingAClockIsAChangeButNoWork) {
  load(looper, flag);
  begin_turn();
  load(looper, flag);
  exchange(looper, other, 1000, {.kernel = true, .clock = true});
  EXPECT_EQ(unchanged().kind, Kind::Counting);
  EXPECT_TRUE(unchanged().reads_clock);
  EXPECT_FALSE(unchanged().works);
}

TEST_F(Turns, PollingUnderALockRestoresHoweverTheLockIsReleased) {
  poll_under_lock(looper);
  EXPECT_EQ(unchanged().kind, Kind::Restoring);
  EXPECT_TRUE(unchanged().may_be_seen_late);
  EXPECT_EQ(changed().kind, Kind::Progress);
  EXPECT_TRUE(changed().works);

  begin_turn();
  exchange(looper, lock, 1);
  exchange(looper, lock, 0);
  EXPECT_EQ(unchanged().kind, Kind::Restoring);
}

TEST_F(Turns, ATurnMayBeginWithTheLockHeld) {
  exchange(looper, lock, 1);
  begin_turn();
  store(looper, lock, 0);
  exchange(looper, lock, 1);
  EXPECT_EQ(unchanged().kind, Kind::Restoring);

  begin_turn();
  store(looper, lock, 0);
  poll_under_lock(peer);
  exchange(looper, lock, 1);
  EXPECT_EQ(unchanged().kind, Kind::Progress);
  EXPECT_TRUE(unchanged().keeps_values);
}

TEST_F(Turns, KernelStateIsNeverSeenLate) {
  exchange(looper, lock, 1, {.kernel = true});
  store(looper, lock, 0, {.kernel = true});
  EXPECT_EQ(unchanged().kind, Kind::Restoring);
  EXPECT_FALSE(unchanged().may_be_seen_late);
}

TEST_F(Turns, ASharedCounterIsProgress) {
  load(looper, flag);
  add(looper, other, 1);
  EXPECT_EQ(unchanged().kind, Kind::Progress);
  EXPECT_FALSE(unchanged().keeps_values);
  EXPECT_TRUE(unchanged().works);
}

TEST_F(Turns, AHeartbeatRestoresFromItsSecondTurnUnlessItHasSeenItCleared) {
  store(looper, other, 1);
  EXPECT_EQ(unchanged().kind, Kind::Progress);
  begin_turn();
  store(looper, other, 1);
  EXPECT_EQ(unchanged().kind, Kind::Restoring);
  EXPECT_TRUE(removable());

  store(peer, other, 0);
  begin_turn();
  store(looper, other, 1);
  EXPECT_EQ(unchanged().kind, Kind::Restoring);
  EXPECT_FALSE(removable());

  store(peer, other, 0);
  begin_turn();
  load(looper, other);
  store(looper, other, 1);
  EXPECT_EQ(unchanged().kind, Kind::Progress);
}

TEST_F(Turns, ASpuriousFailureIsAStutterButNoCycleAndAFaultIsProgress) {
  load(looper, flag);
  graph.add({.value = 1, .kind = EventKind::Choice, .spurious = true}, looper);
  EXPECT_EQ(unchanged().kind, Kind::Stutter);
  EXPECT_TRUE(unchanged().is_spurious);
  EXPECT_FALSE(unchanged().is_cycle);

  begin_turn();
  load(looper, flag);
  graph.add({.value = 1, .kind = EventKind::Choice}, looper);
  EXPECT_EQ(unchanged().kind, Kind::Progress);
  EXPECT_TRUE(unchanged().works);
}

TEST_F(Turns, ATurnThatTimesOutIsNeverSkipped) {
  load(looper, flag);
  begin_turn();
  load(looper, flag);
  graph.add({.value = 1, .kind = EventKind::Expiry}, looper);
  EXPECT_TRUE(unchanged().times_out);
  EXPECT_EQ(changed().kind, Kind::Progress);
}

TEST_F(Turns, ARestoringTurnIsRemovableUnlessItIsSeen) {
  exchange(looper, lock, 1);
  const EventId look = load(peer, lock);
  store(looper, lock, 0);
  poll_under_lock(third);
  EXPECT_FALSE(removable());
  idle.insert(look);
  EXPECT_TRUE(removable());
}

TEST_F(Turns, ATurnThatEndsAReleaseSequenceIsNotRemovable) {
  store(peer, lock, 0);
  exchange(looper, lock, 1);
  store(looper, lock, 0, {.order = Order::Relaxed});
  EXPECT_EQ(unchanged().kind, Kind::Restoring);
  EXPECT_FALSE(removable());
}

TEST_F(Turns, ThreadsThatSeeEachOthersFlagAreALivelock) {
  store(looper, flag, 1);
  store(peer, other, 1);
  load(looper, other);
  load(peer, flag);
  store(looper, flag, 0);
  store(peer, other, 0);
  EXPECT_EQ(livelock(), Livelock::Yes);
  // The turns cannot be repeated once somebody else has changed what they read.
  store(third, flag, 0);
  EXPECT_EQ(livelock(), Livelock::No);
}

TEST_F(Turns, AThreadThatOnlyStarvesIsNoLivelock) {
  exchange(looper, lock, 1);
  store(peer, other, 1);
  load(peer, lock);
  store(peer, other, 0);
  store(looper, lock, 0);
  EXPECT_EQ(livelock(), Livelock::No);
}

TEST_F(Turns, PollersThatHandOnALockAreNoLivelock) {
  poll_under_lock(looper);
  poll_under_lock(peer);
  EXPECT_EQ(livelock(), Livelock::No);
}

TEST_F(Turns, ACountThatNeverComesToRestIsALivelock) {
  add(peer, lock, 1);
  begin_turn(peer);
  add(looper, lock, 1);
  add(peer, lock, -1);
  add(peer, lock, 1);
  add(looper, lock, -1);
  EXPECT_EQ(livelock(), Livelock::Yes);
}

}  // namespace
}  // namespace shmcheck::model
