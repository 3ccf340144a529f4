// The example traces follow the programs of the same bugs in tests/programs/cases.
#include "examples.hpp"

#include <algorithm>

namespace shmcheck::traces::examples {

using model::BugKind;
using model::Order;
using model::StepKind;
using Index = Builder::Index;

Builder::Builder(std::string file, std::uint32_t ranks) : site_{std::move(file)} {
  trace_.job.commands = {{"./program", {}, ranks}};
  trace_.build_ids = {"5eed"};
  for (std::uint32_t rank = 0; rank < ranks; ++rank)
    trace_.lanes.push_back({"rank " + std::to_string(rank), rank});
}

Builder& Builder::at(std::uint32_t lane, std::uint32_t line, std::string function) {
  lane_ = lane;
  site_ = {site_.file, line, std::move(function)};
  return *this;
}

Index Builder::add(StepKind kind, std::string operation, std::string detail, const std::string& name) {
  model::Step step{lane_, kind, std::move(operation), std::move(detail), site_};
  if (!name.empty()) {
    if (std::count(names_.begin(), names_.end(), name) == 0) names_.push_back(name);
    const std::uint64_t word = std::find(names_.begin(), names_.end(), name) - names_.begin();
    step.place = model::Place{"segment /case-1", 4 * word, 4, name};
  }
  trace_.steps.push_back(std::move(step));
  return static_cast<Index>(trace_.steps.size() - 1);
}

Index Builder::access(StepKind kind, std::string operation, const std::string& name, Order order,
                      std::optional<Index> source) {
  const Index step = add(kind, std::move(operation), "", name);
  trace_.steps[step].order = order;
  if (source) {
    const bool synchronises =
        acquires(order) && releases(trace_.steps[*source].order.value_or(Order::Relaxed));
    trace_.steps[step].sources = {{*source, synchronises}};
  }
  return step;
}

Index Builder::read(const std::string& name, int value) {
  const Index step = add(StepKind::PlainRead, "read", "", name);
  trace_.steps[step].read = std::to_string(value);
  return step;
}

Index Builder::write(const std::string& name, int value) {
  const Index step = add(StepKind::PlainWrite, "write", "", name);
  trace_.steps[step].written = std::to_string(value);
  return step;
}

Index Builder::load(const std::string& name, Order order, int value, std::optional<Index> source) {
  const Index step = access(StepKind::Load, "load", name, order, source);
  trace_.steps[step].read = std::to_string(value);
  return step;
}

Index Builder::store(const std::string& name, Order order, int value) {
  const Index step = access(StepKind::Store, "store", name, order, {});
  trace_.steps[step].written = std::to_string(value);
  return step;
}

Index Builder::increment(const std::string& name, Order order, int value, std::optional<Index> source) {
  const Index step = access(StepKind::Update, "fetch_add", name, order, source);
  trace_.steps[step].read = std::to_string(value);
  trace_.steps[step].written = std::to_string(value + 1);
  return step;
}

Index Builder::fence(Order order) { return access(StepKind::Fence, "fence", "", order, {}); }

Index Builder::call(std::string operation, std::string detail, const std::string& name) {
  return add(StepKind::Call, std::move(operation), std::move(detail), name);
}

void Builder::set_up() {
  for (std::uint32_t rank = 0; rank < trace_.lanes.size(); ++rank) {
    at(rank, 50, "attach").call("PMI_Init", "() = 0");
    call("shm_open", "(\"/case-1\", O_RDWR) = 3");
    if (rank == 0) call("ftruncate", "(3, 72) = 0");
    call("mmap", "(72, MAP_SHARED, 3) = 0x7000");
    call("PMI_Barrier", "() = 0");
  }
}

model::Trace Builder::finish(BugKind kind, std::string message, std::vector<Index> steps) {
  trace_.finding = model::Finding{kind, std::move(message), std::move(steps)};
  return trace_;
}

model::Trace barrier_race(std::uint32_t ranks) {
  Builder b("barrier.c", ranks);
  b.set_up();
  std::vector<Index> writes;
  std::optional<Index> arrival;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    writes.push_back(b.at(rank, 35).write("s->slot[" + std::to_string(rank) + "]", 1));
    arrival = b.at(rank, 19, "barrier")
                  .increment("s->arrived", Order::AcquireRelease, static_cast<int>(rank), arrival);
  }
  b.at(ranks - 1, 24, "barrier").store("s->arrived", Order::Relaxed, 0);
  const Index opening = b.at(ranks - 1, 25, "barrier").store("s->phase", Order::Relaxed, 1);
  b.at(0, 28, "barrier").load("s->phase", Order::Acquire, 1, opening);
  b.at(0, 37).read("s->slot[0]", 1);
  return b.finish(BugKind::DataRace, "data race", {writes[1], b.read("s->slot[1]", 1)});
}

model::Trace lost_wake_up() {
  Builder b("lost_wake.c", 2);
  b.set_up();
  const Index sleepers = b.at(1, 23).store("s->sleepers", Order::Relaxed, 1);
  b.at(1, 24).load("s->item", Order::Relaxed, 0);
  b.at(1, 25).load("s->bell", Order::SeqCst, 0);
  const Index wait = b.call("futex_wait", "(0)", "s->bell");
  b.at(0, 17).store("s->item", Order::Relaxed, 1);
  b[b.at(0, 18).load("s->sleepers", Order::Relaxed, 0)].missed = sleepers;
  b.at(0, 60, "main").call("PMI_Finalize", "() = 0");
  return b.finish(BugKind::Hang, "no thread can go on", {wait});
}

model::Trace store_buffering() {
  Builder b("store_buffering.c", 2);
  b.set_up();
  const Index flag = b.at(0, 14).store("s->flag[0]", Order::Relaxed, 1);
  b.at(0, 15).load("s->flag[1]", Order::Relaxed, 0);
  const Index blind = b.at(0, 17).increment("s->blind", Order::Relaxed, 0);
  b.at(1, 14).store("s->flag[1]", Order::Relaxed, 1);
  b[b.at(1, 15).load("s->flag[0]", Order::Relaxed, 0)].missed = flag;
  b.at(1, 17).increment("s->blind", Order::Relaxed, 1, blind);
  const std::string condition = "atomic_fetch_add_explicit(&s->blind, 1, memory_order_relaxed) != size - 1";
  return b.finish(BugKind::Assertion, "assertion failed: " + condition,
                  {b.add(StepKind::Failure, "assert", "(" + condition + ")")});
}

model::Trace early_attach() {
  Builder b("attach_early.c", 3);
  b.at(0, 8, "main").call("PMI_Init", "() = 0");
  const Index creation = b.at(0, 9, "main").call("shm_open", "(\"/case-1\", O_CREAT|O_EXCL|O_RDWR) = 3");
  b.at(1, 8, "main").call("PMI_Init", "() = 0");
  b.at(1, 9, "main").call("shm_open", "(\"/case-1\", O_CREAT|O_EXCL|O_RDWR) = -1 EEXIST");
  b[b.at(1, 13, "main").call("shm_open", "(\"/case-1\", O_RDWR) = 3")].sources = {{creation, false}};
  b.at(1, 20, "main").call("mmap", "(4, MAP_SHARED, 3) = 0x7000");
  return b.finish(BugKind::BadAccess, "SIGBUS: offset 0 of segment /case-1, which has 0 bytes",
                  {b.at(1, 21, "main").add(StepKind::Failure, "SIGBUS", "", "*attached")});
}

model::Trace leak() {
  Builder b("attach_early.c", 2);
  b.at(0, 8, "main").call("PMI_Init", "() = 0");
  const Index creation = b.at(0, 9, "main").call("shm_open", "(\"/case-1\", O_CREAT|O_EXCL|O_RDWR) = 3");
  b.at(0, 11, "main").call("ftruncate", "(3, 4) = 0");
  b.at(1, 8, "main").call("PMI_Init", "() = 0");
  b[b.at(1, 13, "main").call("shm_open", "(\"/case-1\", O_RDWR) = 3")].sources = {{creation, false}};
  for (std::uint32_t rank = 0; rank < 2; ++rank) {
    b.at(rank, 20, "main").call("mmap", "(4, MAP_SHARED, 3) = 0x7000");
    b.at(rank, 21, "main").increment("*attached", Order::SeqCst, static_cast<int>(rank));
    b.at(rank, 26, "main").call("PMI_Finalize", "() = 0");
  }
  return b.finish(BugKind::Leak, "segment /case-1 outlives the job", {creation});
}

model::Trace dead_owner(std::uint32_t ranks) {
  Builder b("dead_owner.c", ranks);
  b.set_up();
  b.at(0, 25).call("pthread_mutex_lock", "() = 0", "s->mutex");
  b.at(0, 32).add(StepKind::Fault, "crash", "killed by SIGKILL");
  std::vector<Index> waits;
  for (std::uint32_t rank = 1; rank < ranks; ++rank)
    waits.push_back(b.at(rank, 25).call("pthread_mutex_lock", "()", "s->mutex"));
  return b.finish(BugKind::Hang, "no thread can go on", waits);
}

}  // namespace shmcheck::traces::examples
