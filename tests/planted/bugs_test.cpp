// Bugs planted in the runtime, each with the property that must catch it. Weakened orders: orders_test.cpp.
#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/tests/planted/patch.hpp"

namespace shmcheck::tests {
namespace {

using namespace property;
using testing::IsSubstring;

struct Bug {
  const char* name;
  const char* property;
  Patch patch;
};

void PrintTo(const Bug& bug, std::ostream* out) { *out << bug.name; }

class Planted : public testing::TestWithParam<Bug> {};

TEST_P(Planted, IsCaught) { EXPECT_TRUE(catches(GetParam().property, GetParam().patch)); }

Patch root_skips_a_member() {
  return {"barrier/barrier.cpp", "member < peers_.size(); ++member) {\n    if (Result",
          "member + 1 < peers_.size(); ++member) {\n    if (Result"};
}

std::vector<Bug> barrier_bugs() {
  const char* file = "barrier/barrier.cpp";
  return {
      {"RootSkipsAMember", barrier_safety, root_skips_a_member()},
      {"SenseNeverFlipsBack", barrier_safety, {file, "if (parity_ == 0) sense_ ^= 1;", "sense_ = 1;"}},
      {"NoWake", barrier_wakes, {file, "FUTEX_WAKE, INT_MAX", "FUTEX_WAKE_PRIVATE, INT_MAX"}},
      {"BlamesAnotherRank", barrier_progress, {file, "peers_.rank(*member)", "99"}},
      {"WaitsForTheDead",
       barrier_progress,
       {file, "{ return !has_signalled(member); }", "{ return member == root; }"}},
  };
}

std::vector<Bug> bootstrap_bugs() {
  const char* file = "bootstrap/node.cpp";
  return {
      {"UnlinksBeforePeersAttach",
       barrier_safety,
       {file, "prepare(session));", "prepare(session));\n(void)segment_.unlink();"}},
      {"NeverUnlinks", barrier_safety, {file, "static_cast<void>(node.segment_.unlink());", ""}},
      {"BlocksOverlap", blocks, {file, "+ owner * round_up", "+ owner / 2 * round_up"}},
      {"BlockIsAByteLonger",
       blocks,
       {file, "size > options_.block_bytes - offset", "size > options_.block_bytes - offset + 1"}},
      {"BarrierIsDropped", blocks, {file, "met = barrier_->wait(deadline);", "met{};"}},
  };
}

std::vector<Bug> segment_bugs() {
  const char* file = "segment/segment.cpp";
  const char* backends = "segment/unix_backends.cpp";
  return {
      {"CreationIsNotExclusive", segment_life, {backends, "O_CREAT | O_EXCL", "O_CREAT"}},
      {"MappingIsPrivate", segment_life, {backends, "MAP_SHARED", "MAP_PRIVATE"}},
      {"FailedCreateKeepsItsName",
       segment_faults,
       {backends, "if (!mapping) static_cast<void>(unlink(name));", ""}},
      {"AByteShort", segment_life, {file, "sizeof(Header) + size);", "sizeof(Header) + size - 1);"}},
      {"StaysValidAfterUnlink",
       segment_life,
       {file, "ENOENT) descriptor_.valid = false;", "ENOENT) descriptor_.valid = true;"}},
      {"PublishedBeforeItsSize",
       early_open,
       {file, "header.size = size;", "header.magic = magic_number;\nheader.size = size;"}},
  };
}

std::vector<Bug> queue_bugs() {
  const char* file = "queue/inboxes.cpp";
  return {
      {"OneMessageTooMany",
       queue_delivery,
       {file, "tail - head >= shape_.slots", "tail - head > shape_.slots"}},
      {"WritersTakeNoLock",
       queue_delivery,
       {file, "const Result<SegmentLock> lock = segment_.lock();", "const Result<void> lock{};"}},
      {"SlotLacksRoomForItsHead",
       queue_delivery,
       {file, "round_up_to_cache_line(sizeof(SlotHead) + shape.message_bytes)",
        "shape.message_bytes / 8 * 8"}},
      {"ReaderIsNotWoken",
       queue_wakes,
       {"queue/queue.cpp", "if (fitted && *fitted) neighbours_.wake(index);", ""}},
      {"WritersAreNotWoken",
       queue_wakes,
       {"queue/queue.cpp", "if (taken && *taken) neighbours_.wake_all();", ""}},
      {"WaitsForADeadWriter",
       queue_death,
       {"queue/neighbours.cpp", "return attendance(index) == Attendance::Present;",
        "return attendance(index) == Attendance::GaveUp;"}},
      {"RivalsBothInitialise", queue_rivals, {"queue/persistent.cpp", "return code == 0;", "return true;"}},
      {"LaterJobInitialisesAgain",
       queue_persistence,
       {"queue/persistent.cpp", "if (access(path_of_segment(name).c_str(), F_OK) == 0) return false;",
        "shm_unlink(name.c_str());"}},
  };
}

std::vector<Bug> connection_bugs() {
  const char* file = "connections/connections.cpp";
  const char* channel = "connections/channel.cpp";
  return {
      {"RingIsNeverUnlinked", connection_delivery, {file, "static_cast<void>(segment->unlink());", ""}},
      {"ReceiverIsNotWoken",
       connection_wakes,
       {file, "if (has_written) neighbours().wake(index);", "(void)has_written;"}},
      {"WritesAByteTooMany",
       connection_delivery,
       {channel, "known_room_ = ring->available();", "known_room_ = ring->available() + 1;"}},
      {"RoomIsNeverPublished", connection_delivery, {channel, "if (made_room) ring->publish();", ""}},
  };
}

std::vector<Bug> codec_bugs() {
  const char* file = "codec/buffer.cpp";
  return {
      {"GrowthLosesAByte", codec_faults, {file, "bytes().data(), size_);", "bytes().data(), size_ - 1);"}},
      {"FailedGrowthCounts",
       codec_faults,
       {file, "if (!larger) return false;", "capacity_ = new_capacity;\nif (!larger) return false;"}},
      {"StringsAreAByteShort", codec_faults, {"codec/check.cpp", "at += length;", "at += length - 1;"}},
  };
}

std::vector<Bug> window_bugs() {
  const char* epochs = "window/epochs.cpp";
  const char* courier = "window/courier.cpp";
  const char* locks = "window/locks.cpp";
  const char* operations = "window/operations.cpp";
  const char* window = "window/window.cpp";
  return {
      {"APostFromOutsideTheGroupCounts",
       post_epochs,
       {epochs, "if (notices(target, team_->self()).posts.observe() != peers_[target].starts) return false;",
        "std::int64_t spare = 0;\n"
        "for (int any = 0; any < team_->size(); ++any)\n"
        "  spare += notices(any, team_->self()).posts.observe() - peers_[any].starts;\n"
        "if (spare < 0) return false;"}},
      {"WaitLeavesRequestsUnserved",
       unserved_request,
       {epochs, "has_served(origin, theirs.sent)", "has_served(origin, 0)"}},
      {"FenceLeavesRequestsUnserved",
       unserved_request,
       {courier, "has_served(member, peers_[member].announced)", "has_served(member, 0)"}},
      {"TheNextEpochOvertakes", late_request, {courier, "team_->size() > 2", "false"}},
      {"UnlockCompletesOnlyAtTheOrigin",
       lock_epochs,
       {epochs, "\"unlock\", member, Completion::AtTarget", "\"unlock\", member, Completion::AtOrigin"}},
      {"WritersIgnoreEachOther", lock_epochs, {locks, "writers.released.observe() == ticket", "true"}},
      {"AReaderLooksBeforeItIsSeen",
       lock_order,
       {locks, "own.publish(1);\n    full_fence();", "own.publish(1);"}},
      {"UnlockWakesNobody", unlock_wakes, {locks, "publish(0);\n  }\n  wake();", "publish(0);\n  }"}},
      {"AccumulatesAreNotAtomic",
       lock_all_epochs,
       {operations, ".lock == LockKind::Exclusive", ".lock.has_value()"}},
      {"AnyLockOpensEveryTarget",
       wrong_calls,
       {operations, "is_started || peers_[member].lock", "is_started || locks_held_ != 0"}},
      {"ARequestPrecedesCreation", early_request, {window, "keep_failure(team_->barrier(\"create\"))", "{}"}},
      {"ARequestOutlivesFree", early_request, {window, "window->team_->disband(\"free\")", "{}"}},
  };
}

std::string name_of(const testing::TestParamInfo<Bug>& bug) { return bug.param.name; }

INSTANTIATE_TEST_SUITE_P(Barrier, Planted, testing::ValuesIn(barrier_bugs()), name_of);
INSTANTIATE_TEST_SUITE_P(Bootstrap, Planted, testing::ValuesIn(bootstrap_bugs()), name_of);
INSTANTIATE_TEST_SUITE_P(Segment, Planted, testing::ValuesIn(segment_bugs()), name_of);
INSTANTIATE_TEST_SUITE_P(Queue, Planted, testing::ValuesIn(queue_bugs()), name_of);
INSTANTIATE_TEST_SUITE_P(Connections, Planted, testing::ValuesIn(connection_bugs()), name_of);
INSTANTIATE_TEST_SUITE_P(Window, Planted, testing::ValuesIn(window_bugs()), name_of);
INSTANTIATE_TEST_SUITE_P(Codec, Planted, testing::ValuesIn(codec_bugs()), name_of);

TEST(PlantedFailure, ShrinksAndLeavesACommandAndAPicture) {
  const Outcome outcome = run_property(barrier_safety, root_skips_a_member(), {"SHMCHECK_BRIEF=0"});
  for (const char* part : {" check -n 2 ", " -- barrier 0 1 1\n", "replay: ", "picture: "}) {
    ASSERT_PRED_FORMAT2(IsSubstring, part, outcome.out);
  }
  std::string_view rest = outcome.out;
  rest.remove_prefix(rest.find("picture: ") + std::string_view("picture: ").size());
  EXPECT_TRUE(file_exists(std::string(take_field(rest, '\n')))) << outcome;
}

TEST(PlantedFailure, IsNeitherAHarmlessChangeNorABuildError) {
  const char* file = "segment/unix_backends.cpp";
  const testing::AssertionResult harmless =
      catches(early_open, {file, "O_CREAT | O_EXCL", "O_EXCL | O_CREAT"});
  EXPECT_FALSE(harmless);
  EXPECT_PRED_FORMAT2(IsSubstring, "[  PASSED  ] 1 test", harmless.message());
  EXPECT_FALSE(catches(early_open, {file, "O_CREAT | O_EXCL", "O_CREAT |"}));
  EXPECT_THROW(catches(early_open, {file, "a text that is gone", ""}), std::runtime_error);
}

}  // namespace
}  // namespace shmcheck::tests
