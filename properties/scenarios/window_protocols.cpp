// Protocols of two ranks on the C++ window, each small enough to explore in full. The data is plain memory,
// so an order that is too weak shows as a data race. The argument is the protocol.
#include <array>

#include "scenario.hpp"
#include "shmcheck/impl/window/window.hpp"

namespace {

using namespace shmcheck;
using scenario::reach;

template <class T>
T must(Result<T> result) {
  if (!result) std::fprintf(stderr, "%s\n", result.error().message().c_str());
  assert(result);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

struct Cells {
  long data;
  long flag;
  long double wide;
};

struct Rank {
  Team& job;
  Window& window;
  Cells& own;
  int self;
  int peer;
};

Target data_of(int member) { return {member, offsetof(Cells, data), Layout::contiguous(sizeof(long))}; }
Target flag_of(int member) { return {member, offsetof(Cells, flag), Layout::contiguous(sizeof(long))}; }

constexpr long one = 1;

long fetch_flag(Window& window, int member) {
  long flag = 0;
  must(window.wait(must(window.request(member, [&] {
    return window.get_accumulate({}, Sink::of(flag), flag_of(member), Element::Int64, Operator::None);
  }))));
  return flag;
}

void fence(const Rank& rank) {
  rank.own.data = -1;
  must(rank.window.fence());
  if (rank.self == 0) must(rank.window.put(Source::of(one), data_of(1)));
  must(rank.window.fence());
  assert(rank.own.data == (rank.self == 1 ? 1 : -1));
}

/// Rank 0 writes two cells of rank 1's, which finds both or neither.
void lock(const Rank& rank) {
  must(rank.window.lock(rank.self == 0 ? LockKind::Exclusive : LockKind::Shared, 1));
  if (rank.self == 0) {
    must(rank.window.put(Source::of(std::array{one, one}), {1, 0, Layout::contiguous(2 * sizeof one)}));
  } else {
    assert(rank.own.data == rank.own.flag);
    reach(rank.own.data == 0 ? "the reader is first" : "the writer is first");
  }
  must(rank.window.unlock(1));
}

/// A fetch that sees an accumulate sees what was stored before it.
void hand_over(const Rank& rank, Operator op) {
  must(rank.window.lock_all());
  if (rank.self == 0) {
    rank.own.data = 1;
    must(rank.window.accumulate(Source::of(one), flag_of(0), Element::Int64, op));
  } else if (fetch_flag(rank.window, 0) != 0) {
    reach("the flag is seen");
    assert(reinterpret_cast<const Cells*>(rank.window.memory(0).data())->data == 1);
  }
  must(rank.window.unlock_all());
}

/// Each raises its flag and then looks at the other's. After a flush they cannot both miss it.
void look_after_flush(const Rank& rank) {
  must(rank.window.lock_all());
  must(rank.window.accumulate(Source::of(one), flag_of(rank.self), Element::Int64, Operator::Replace));
  must(rank.window.flush(rank.self));
  const long seen = fetch_flag(rank.window, rank.peer);
  must(rank.window.unlock_all());
  long seen_by_any = 0;
  must(rank.job.share_values<long>("compare", seen, [&](int, long each) { seen_by_any += each; }));
  assert(seen_by_any != 0);
}

void add_wide(const Rank& rank) {
  const long double half = 0.5;
  must(rank.window.fence());
  must(rank.window.accumulate(Source::of(half), {0, offsetof(Cells, wide), Layout::contiguous(sizeof half)},
                              Element::LongDouble, Operator::Sum));
  must(rank.window.fence());
  assert(rank.self != 0 || rank.own.wide == 1);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view protocol = argv[1];
  EndpointOptions options;
  if (protocol == "spin") options.spin_after = 0;

  const Session session = must(Session::join());
  const std::unique_ptr<Endpoint> endpoint = must(Endpoint::start(session, options));
  Team job = must(Team::of_job(*endpoint));
  if (protocol == "spin") {
    must(job.barrier());
  } else {
    std::unique_ptr<Window> window =
        must(Window::create(job, {.kind = WindowKind::Shared, .bytes = sizeof(Cells)}));
    const Rank rank{job, *window, *reinterpret_cast<Cells*>(window->memory(job.self()).data()), job.self(),
                    1 - job.self()};
    if (protocol == "fence") fence(rank);
    if (protocol == "shared") lock(rank);
    if (protocol == "replace") hand_over(rank, Operator::Replace);
    if (protocol == "add") hand_over(rank, Operator::Sum);
    if (protocol == "maximum") hand_over(rank, Operator::Max);
    if (protocol == "flush") look_after_flush(rank);
    if (protocol == "wide") add_wide(rank);
    must(Window::free(window));
  }
  must(job.disband("end"));
  must(endpoint->finish());
}
