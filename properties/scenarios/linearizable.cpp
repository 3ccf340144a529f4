// Marks each push and pop of the runtime's queue or ring. Usage:
//
//   linearizable queue|ring CAPACITY,EXCUSED PLAN...   one plan for each rank; only rank 0 pops
//
// EXCUSED is 1 to leave out the pushes that find it full, 2 for the pops that find it empty, and else 0.
#include <array>
#include <cstring>

#include "scenario.hpp"
#include "shmcheck/impl/connections/ring.hpp"
#include "shmcheck/impl/queue/queue.hpp"

namespace {

using namespace shmcheck;
using namespace scenario;

std::size_t excused = 0;

/// `push` tells whether the byte fitted, and `pop` gives one or `SHMCHECK_NONE`.
void follow(const char* plan, auto push, auto pop) {
  for (shmcheck_operation operation{}; shmcheck_next_operation(&plan, &operation) != 0;) {
    const bool pushes = std::strcmp(operation.name, "push") == 0;
    shmcheck_call("messages", operation.name, operation.first);
    const Result<long> result = pushes ? push(static_cast<std::byte>(operation.first)) : pop();
    const bool is_in_vain = result && *result == (pushes ? 0 : SHMCHECK_NONE);
    // An error says that a peer has gone, and the call has then done nothing.
    if (!result || (is_in_vain && excused == (pushes ? 1 : 2))) {
      shmcheck_cancel();
      continue;
    }
    shmcheck_return(*result);
    if (is_in_vain) reach(pushes ? "it is full" : "it is empty");
    if (!is_in_vain && !pushes) reach("a message arrives");
  }
}

Result<void> use_queue(const Session& session, std::uint32_t capacity, const char* plan) {
  Result<Queue> queue = Queue::start(session, {.slots = capacity, .message_bytes = 1});
  if (!queue) return queue.error();
  const auto push = [&](std::byte byte) -> Result<long> {
    const Result<bool> fitted = queue->try_push(0, {&byte, 1});
    if (!fitted) return fitted.error();
    return *fitted ? 1L : 0L;
  };
  const auto pop = [&]() -> Result<long> {
    std::byte byte{};
    const Result<std::optional<Envelope>> popped = queue->try_pop({&byte, 1});
    if (!popped) return popped.error();
    return *popped ? static_cast<long>(byte) : SHMCHECK_NONE;
  };
  follow(plan, push, pop);
  // Until all have ended, so that calls seldom fail for want of a peer.
  if (Result<void> met = job_barrier(); !met) return met;
  queue->finish();
  return {};
}

Result<void> use_ring(const Session& session, std::size_t capacity, const char* plan) {
  const bool reads = session.rank() == 0;
  Result<Segment> segment = Segment();
  if (reads) segment = Segment::create(SegmentKind::Posix, "/ring", sizeof(Ring::Positions) + capacity);
  if (Result<void> met = job_barrier(); !met) return met;
  if (!reads) segment = Segment::open(SegmentKind::Posix, "/ring");
  if (Result<void> met = job_barrier(); !met) return met;
  if (!segment) return segment.error();
  if (reads) static_cast<void>(segment->unlink());
  Ring ring(std::move(*segment), reads ? Ring::End::Reader : Ring::End::Writer);
  const auto pass = [&](auto use) {
    if (ring.available() == 0) return false;
    use(ring.next(1)[0]);
    ring.advance(1);
    ring.publish();
    return true;
  };
  const auto push = [&](std::byte byte) -> Result<long> {
    return pass([&](std::byte& slot) { slot = byte; }) ? 1L : 0L;
  };
  const auto pop = [&]() -> Result<long> {
    long value = SHMCHECK_NONE;
    pass([&](std::byte slot) { value = static_cast<long>(slot); });
    return value;
  };
  follow(plan, push, pop);
  return {};
}

Result<void> run(std::string_view object, std::string_view settings, Arguments plans) {
  const auto capacity = static_cast<std::uint32_t>(take_number(settings));
  excused = take_number(settings);
  shmcheck_specify("messages", "queue", capacity);
  const Result<Session> session = Session::join();
  if (!session) return session.error();
  const char* plan = plans[session->rank()];
  return object == "queue" ? use_queue(*session, capacity, plan) : use_ring(*session, capacity, plan);
}

}  // namespace

int main(int argc, char** argv) {
  assert(argc >= 4);
  return exit_status(run(argv[1], argv[2], Arguments(argv, argc).subspan(3)));
}
