// The persistent queue's layout, what the queue and connections refuse, and both on real processes.
#include "shmcheck/impl/queue/queue.hpp"

#include <array>
#include <fstream>

#include "shmcheck/impl/connections/connections.hpp"
#include "shmcheck/tests/support/support.hpp"
#include "support.hpp"

namespace shmcheck::testing {
namespace {

const std::string messages_program = SHMCHECK_NATIVE_PROGRAMS "/messages";

/// Lines of hexadecimal digits, with the creator's pid as 0.
std::string golden_queue() {
  std::string digits = tests::read_file(SHMCHECK_SOURCE_DIR "/tests/impl/golden/queue-1.hex");
  std::erase_if(digits, [](char letter) { return letter == '\n' || letter == '\r'; });
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  return bytes;
}

Result<void> push_text(Queue& queue, std::string_view text) {
  return queue.push(0, std::as_bytes(std::span(text)));
}

std::string pop_text(Queue& queue) {
  std::array<char, 8> room{};
  const Result<Envelope> envelope = queue.pop(std::as_writable_bytes(std::span(room)));
  return envelope ? std::string(room.data(), envelope->size) : failure(envelope);
}

/// In a job of one.
class QueueTest : public ::testing::Test {
 protected:
  ~QueueTest() override { static_cast<void>(Queue::remove(name)); }

  Result<Queue> start(std::uint32_t slots = 2) { return Queue::start(*session, {slots, 8, name}); }
  void install(const std::string& bytes) const { std::ofstream(path, std::ios::binary) << bytes; }

  const Result<Session>& session = lone_session();
  const std::string name = "test-" + std::to_string(getpid());
  const std::string path = "/dev/shm/shmcheck-queue." + name;
};

TEST_F(QueueTest, WritesTheGoldenLayout) {
  Result<Queue> queue = start();
  ASSERT_TRUE(push_text(*queue, "first") && push_text(*queue, "second"));
  EXPECT_EQ(pop_text(*queue), "first");
  ASSERT_TRUE(push_text(*queue, "third"));
  queue->finish();
  std::string bytes = tests::read_file(path);
  // The creator's pid varies, and the lock's bytes are the C library's.
  bytes.replace(12, 4, golden_queue(), 12, 4).replace(24, 40, golden_queue(), 24, 40);
  EXPECT_EQ(bytes, golden_queue());
}

TEST_F(QueueTest, ReadsTheGoldenLayoutWithoutInitialising) {
  install(golden_queue());
  Result<Queue> queue = start();
  ASSERT_TRUE(queue) << failure(queue);
  EXPECT_FALSE(queue->initialised_here());
  EXPECT_EQ(pop_text(*queue), "second");
  ASSERT_TRUE(push_text(*queue, "fourth"));
  EXPECT_EQ(pop_text(*queue), "third");
  EXPECT_EQ(pop_text(*queue), "fourth");
}

TEST_F(QueueTest, RefusesADamagedOrSmallerQueue) {
  const auto why = [&](std::size_t offset, char byte) {
    install(golden_queue().replace(offset, 1, 1, byte));
    Result<Queue> queue = start();
    return queue ? pop_text(*queue) : failure(queue);
  };
  EXPECT_EQ(count(why(64, 'x'), "it is no queue"), 1);
  EXPECT_EQ(count(why(72, 2), "another layout version"), 1);
  EXPECT_EQ(count(why(80, 3), "does not match its size"), 1);
  EXPECT_EQ(count(why(17, 2), "smaller than its header says"), 1);
  EXPECT_EQ(count(why(6 * 64 + 4, 9), "longer than its slot"), 1);
  EXPECT_EQ(count(failure(start(3)), "it has 1 x 2 x 8 inboxes x slots x bytes, but 1 x 3 x 8 are needed"),
            1);
  install("");
  EXPECT_EQ(count(failure(start()), "it is empty"), 1);
}

TEST_F(QueueTest, HasOneUserAtATime) {
  {
    const Result<Queue> first = start();
    EXPECT_EQ(start().error().code, EBUSY);
  }
  EXPECT_TRUE(start());
}

TEST_F(QueueTest, RefusesWhatCannotWork) {
  EXPECT_EQ(start(0).error().code, EINVAL);
  EXPECT_EQ(Queue::start(*session, {UINT32_MAX, UINT32_MAX}).error().code, EINVAL);
  EXPECT_EQ(Queue::start(*session, {.persistent_name = "../up"}).error().code, EINVAL);
  EXPECT_EQ(Queue::remove(name).error().code, ENOENT);
  Result<Queue> queue = start(1);
  EXPECT_EQ(pop_text(*queue), "pop(rank 0): it would wait for itself: Resource deadlock avoided");
  EXPECT_EQ(push_text(*queue, "nine byte").error().code, EMSGSIZE);
  EXPECT_EQ(failure(queue->push(1, {})), "push(rank 1): the job has no such rank: Invalid argument");
  ASSERT_TRUE(push_text(*queue, "fits"));
  EXPECT_EQ(push_text(*queue, "full").error().code, EDEADLK);
  EXPECT_EQ(queue->pop({}).error().code, EMSGSIZE);
  EXPECT_EQ(pop_text(*queue), "fits");
  queue->finish();
  EXPECT_EQ(push_text(*queue, "late").error().code, ESHUTDOWN);
}

TEST_F(QueueTest, ConnectionsRefuseWhatCannotWork) {
  EXPECT_EQ(Connections::start(*session, {.ring_bytes = 0}).error().code, EINVAL);
  Result<Connections> connections = Connections::start(*session, {.persistent_queue = name});
  EXPECT_EQ(connections->send(-1, Buffer()).error().code, EINVAL);
  EXPECT_EQ(connections->receive().error().code, EDEADLK);
  ASSERT_TRUE(connections->finish());
  EXPECT_EQ(connections->send(0, Buffer()).error().code, ESHUTDOWN);
  EXPECT_EQ(connections->receive().error().code, ESHUTDOWN);
  EXPECT_EQ(connections->finish().error().code, ESHUTDOWN);
}

TEST_F(QueueTest, ConnectionsIgnoreWhatAnEarlierJobLeft) {
  ASSERT_TRUE(push_text(*Queue::start(*session, {32, 255, name}), "/a-ring-of-long-ago"));
  Result<Connections> connections = Connections::start(*session, {.persistent_queue = name});
  const auto message = connections->try_receive();
  ASSERT_TRUE(message) << failure(message);
  EXPECT_FALSE(message->has_value());
}

TEST(Messages, TheLauncherSparesAPersistentQueue) {
  const Outcome first = run_job({.commands = {{messages_program, {"persistent", "JOB"}, 2}}});
  ASSERT_TRUE(first.output.starts_with("made ")) << first.output;
  const std::string name = first.output.substr(5, first.output.size() - 6);
  EXPECT_EQ(run_job({.commands = {{messages_program, {"persistent", name}, 2}}}).output,
            "found " + name + "\n");
  EXPECT_TRUE(Queue::remove(name));
}

TEST(Messages, LargeOnesCrossAndManyWritersShareAnInbox) {
  const Outcome crossed =
      run_job({.commands = {{messages_program, {"cross", "65536", "10000000", "sleep"}, 2}}});
  EXPECT_EQ(crossed.status, 0) << crossed.output;
  const Outcome gathered = run_outside({"mpiexec.hydra", "-n", "5", messages_program, "queue", "4", "500"});
  EXPECT_EQ(gathered.status, 0) << gathered.output;
}

}  // namespace
}  // namespace shmcheck::testing
