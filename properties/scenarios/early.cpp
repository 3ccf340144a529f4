// Two ranks, of which one acts before the other is ready. Usage:
//
//   early open       rank 1 opens a segment while rank 0 creates it
//   early deadline   rank 0 gives up on a round while rank 1 is still leaving the one before
//   early finish     rank 1 finishes while rank 0 connects to it
//   early last       rank 0 pushes a message and finishes while rank 1 looks for it
#include <cerrno>

#include "scenario.hpp"
#include "shmcheck/impl/bootstrap/node.hpp"
#include "shmcheck/impl/connections/connections.hpp"

namespace {

using namespace shmcheck;
using scenario::reach;

void open_early(const Session& session) {
  constexpr std::size_t size = 100;
  Result<Segment> segment = session.rank() == 0 ? Segment::create(SegmentKind::Posix, "/early", size)
                                                : Segment::open(SegmentKind::Posix, "/early");
  if (segment) {
    assert(segment->bytes().size() == size);
    if (session.rank() == 1) reach("a whole segment is opened");
  } else {
    assert(session.rank() == 1 && (segment.error().code == ENOENT || segment.error().code == EINVAL));
    if (segment.error().code == EINVAL) reach("half a segment is refused");
  }
  assert(job_barrier());
  if (session.rank() == 0) assert(segment->unlink());
}

void give_up_early(const Session& session) {
  // A futex call is a fence, and would hide a weak order.
  Result<Node> node = Node::start(session, {.wait_mode = WaitMode::Spin});
  assert(node && node->barrier());
  if (session.rank() == 0) {
    assert(node->barrier(std::chrono::steady_clock::time_point()).error().code == ETIMEDOUT);
    reach("a deadline passes");
  }
  assert(job_barrier());
}

void finish_early(const Session& session) {
  Result<Connections> connections = Connections::start(session, {.wait_mode = WaitMode::Spin});
  assert(connections);
  if (session.rank() == 0) {
    assert(connections->post(1, Buffer()));
    reach("a ring is offered");
  }
  assert(connections->finish());
}

void push_and_finish(const Session& session) {
  Result<Queue> queue = Queue::start(session, {.wait_mode = WaitMode::Spin});
  assert(queue);
  if (session.rank() == 0) {
    assert(queue->push(1, {}));
  } else {
    const Result<std::optional<Envelope>> popped = queue->try_pop({});
    assert(popped);
    reach(*popped ? "the message is there" : "the message is not yet there");
  }
  queue->finish();
}

}  // namespace

int main(int argc, char** argv) {
  const Result<Session> session = Session::join();
  assert(argc == 2 && session);
  const std::string_view workload = argv[1];
  if (workload == "open") {
    open_early(*session);
  } else if (workload == "deadline") {
    give_up_early(*session);
  } else if (workload == "last") {
    push_and_finish(*session);
  } else {
    finish_early(*session);
  }
}
