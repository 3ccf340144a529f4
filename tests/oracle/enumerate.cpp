// All three models forbid cycles of program order and reads-from, and hold for every prefix of a graph
// that they allow. So adding one instruction at a time, with every source and place, reaches every graph.
#include "shmcheck/tests/oracle/enumerate.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>
#include <utility>

namespace shmcheck::oracle {
namespace {

constexpr int first_data = mutex_location + 1;
/// For each word, the set of threads that sleep on it.
constexpr int first_queue = first_data + data_count;
/// For each thread, a location that is written to wake it.
constexpr int first_bell = first_queue + word_count;

struct Thread {
  std::size_t next = 0;
  int last = 0;
  int digest = 0;
  int sleeps = 0;
  bool is_asleep = false;
  bool holds_mutex = false;
};

/// Whether a turn of a wait that reads `value` fails and changes nothing. Such a turn is in no graph.
bool is_idle_turn(const Instruction& instruction, int value) {
  return is_failed_turn(instruction, value) &&
         (instruction.operation != Operation::AwaitExchange || value == instruction.operand);
}

class Enumeration {
 public:
  Enumeration(const Program& program, std::size_t most_graphs) : program_(program), budget_(most_graphs) {}

  std::optional<Behaviours> run() {
    visit();
    return budget_ == 0 ? std::nullopt : std::optional(std::move(behaviours_));
  }

 private:
  int thread_count() const { return static_cast<int>(program_.threads.size()); }
  bool has_ended(int id) const { return threads_[id].next >= program_.threads[id].size(); }
  const Instruction& instruction_of(int id) const { return program_.threads[id][threads_[id].next]; }

  void visit() {
    if (budget_ == 0 || !seen_.insert(identity()).second) return;
    const Judgement judgement = judge(events_);
    if (judgement.consistent.none()) return;
    --budget_;
    record(judgement);
    // What reads nothing depends on no other thread, so it need not be tried after them.
    for (int id = 0; id < thread_count(); ++id) {
      if (has_ended(id)) continue;
      const Operation operation = instruction_of(id).operation;
      if (operation == Operation::Store || operation == Operation::Fence || operation == Operation::If) {
        return step(id);
      }
    }
    for (int id = 0; id < thread_count(); ++id) {
      if (!has_ended(id)) step(id);
    }
  }

  std::string identity() const {
    std::string text;
    for (int id = 0; id < thread_count(); ++id) {
      for (const Event& event : events_) {
        if (event.thread == id) text += {static_cast<char>(event.value), static_cast<char>(event.rank)};
      }
      text += {static_cast<char>(threads_[id].next), '\xff'};
    }
    return text;
  }

  void record(const Judgement& judgement) {
    bool is_complete = true;
    bool is_final = true;
    for (int id = 0; id < thread_count(); ++id) {
      is_complete = is_complete && has_ended(id);
      is_final = is_final && (has_ended(id) || waits_for_ever(id));
    }
    const std::string text = is_final ? summarise() : "";
    for (const Model model : all_models) {
      if (!judgement.consistent[model]) continue;
      Behaviour& behaviour = behaviours_[model];
      behaviour.has_race = behaviour.has_race || judgement.has_race;
      if (is_final) (is_complete ? behaviour.complete : behaviour.hangs).insert(text);
    }
  }

  /// If nobody writes again. A waiter may have missed an older value.
  bool waits_for_ever(int id) const {
    if (threads_[id].is_asleep) return last_rank(first_bell + id) < threads_[id].sleeps;
    const Instruction& instruction = instruction_of(id);
    const int location = instruction.operation == Operation::Lock ? mutex_location : instruction.location;
    return is_idle_turn(instruction, value_at(location, last_rank(location)));
  }

  std::string summarise() const {
    Summary summary;
    for (int id = 0; id < thread_count(); ++id) {
      for (const Event& event : events_) {
        if (event.thread != id) continue;
        if (event.shown == Shown::Access) {
          summary.add_access(id, event.kind == Kind::Write, event.location, event.value, event.rank);
        }
        if (event.shown == Shown::Result) summary.add_report(id, event.value);
      }
      if (has_ended(id)) summary.add_report(id, threads_[id].digest);
    }
    return summary.text();
  }

  int last_rank(int location) const {
    return static_cast<int>(std::ranges::count_if(events_, [&](const Event& event) {
      return event.kind == Kind::Write && event.location == location;
    }));
  }

  int value_at(int location, int rank) const {
    const auto found = std::ranges::find_if(events_, [&](const Event& event) {
      return event.kind == Kind::Write && event.location == location && event.rank == rank;
    });
    return found == events_.end() ? 0 : found->value;
  }

  // Each of these adds an event in every possible way, calls `then` for each, and takes the event back.

  template <class Then>
  void add(const Event& event, Then then) {
    events_.push_back(event);
    then();
    events_.pop_back();
  }

  template <class Then>
  void read(Event event, Then then) {
    event.kind = Kind::Read;
    for (event.rank = last_rank(event.location); event.rank >= 0; --event.rank) {
      event.value = value_at(event.location, event.rank);
      add(event, [&] { then(event.value); });
    }
  }

  template <class Then>
  void write(Event event, int value, Then then) {
    event.kind = Kind::Write;
    event.value = value;
    const auto shift_later_ranks = [&](int distance) {
      for (Event& other : events_) {
        if (other.location == event.location && other.rank >= event.rank) other.rank += distance;
      }
    };
    for (event.rank = last_rank(event.location) + 1; event.rank > 0; --event.rank) {
      shift_later_ranks(1);
      add(event, then);
      shift_later_ranks(-1);
    }
  }

  template <class Then>
  void full_fence(int id, Then then) {
    add({.thread = id, .mode = Mode::SeqCst}, then);
  }

  void become(int id, Thread state) {
    std::swap(threads_[id], state);
    visit();
    threads_[id] = state;
  }

  void step(int id) {
    const Instruction& instruction = instruction_of(id);
    const Event word{
        .thread = id, .mode = instruction.mode, .location = instruction.location, .shown = Shown::Access};
    const Event data{.thread = id, .mode = Mode::Plain, .location = first_data + instruction.location};
    Event mutex{.thread = id, .location = mutex_location, .is_kernel = true, .shown = Shown::Access};
    Thread after = threads_[id];
    ++after.next;
    const auto go_on = [&] { become(id, after); };

    switch (instruction.operation) {
      case Operation::Load:
      case Operation::AwaitEqual:
      case Operation::AwaitOther:
        return read(word, [&](int value) {
          after.last = value;
          if (!is_idle_turn(instruction, value)) go_on();
        });
      case Operation::Store: return write(word, instruction.operand, go_on);
      case Operation::Exchange:
      case Operation::Add:
      case Operation::CompareExchange:
      case Operation::AwaitExchange:
      case Operation::AwaitCompareExchange: return update(word, instruction, after);
      case Operation::Fence: return add({.thread = id, .mode = instruction.mode}, go_on);
      case Operation::If:
        if (after.last != instruction.expected) after.next += instruction.operand;
        return go_on();
      case Operation::Lock:
      case Operation::TryLock: return lock(mutex, instruction, after);
      case Operation::Unlock:
        mutex.mode = Mode::Release;
        return std::exchange(after.holds_mutex, false) ? write(mutex, 0, go_on) : go_on();
      case Operation::FutexWait:
        return after.is_asleep ? wake_up(id, after) : futex_wait(id, instruction, after);
      case Operation::FutexWake: return futex_wake(id, instruction, after);
      case Operation::PlainRead:
        return read(data, [&, digest = after.digest](int value) {
          after.digest = digest * 4 + value;
          go_on();
        });
      case Operation::PlainWrite: return write(data, instruction.operand, go_on);
    }
  }

  void update(Event word, const Instruction& instruction, const Thread& after) {
    const Operation operation = instruction.operation;
    word.is_update = true;
    read(word, [&](int value) {
      if (is_idle_turn(instruction, value)) return;
      Thread state = after;
      state.last = value;
      if (is_failed_turn(instruction, value)) --state.next;
      const auto go_on = [&] { become(word.thread, state); };
      if (operation == Operation::CompareExchange && value != instruction.expected) {
        events_.back().mode = instruction.failure_mode;
        return go_on();
      }
      write(word, instruction.operand + (operation == Operation::Add ? value : 0), go_on);
    });
  }

  void lock(Event mutex, const Instruction& instruction, const Thread& after) {
    mutex.is_update = true;
    read(mutex, [&](int is_held) {
      if (is_idle_turn(instruction, is_held)) return;
      Thread state = after;
      if (instruction.operation == Operation::TryLock) state.last = is_held;
      if (is_held != 0) return become(mutex.thread, state);
      events_.back().mode = Mode::Acquire;
      state.holds_mutex = true;
      write(mutex, 1, [&] { become(mutex.thread, state); });
    });
  }

  // As under the kernel's lock, a futex call is one update of the queue, between full fences. What leaves
  // the queue as it was is `Plain`, so that it makes nothing happen before anything.

  static Event queue_of(int id, const Instruction& instruction) {
    return {
        .thread = id, .location = first_queue + instruction.location, .is_update = true, .is_kernel = true};
  }

  void return_from_futex(int id, Thread state, int result) {
    state.last = result;
    add({.thread = id, .mode = Mode::SeqCst, .value = result, .shown = Shown::Result},
        [&] { become(id, state); });
  }

  void futex_wait(int id, const Instruction& instruction, const Thread& after) {
    Thread asleep = threads_[id];
    asleep.is_asleep = true;
    ++asleep.sleeps;
    const Event word{.thread = id, .location = instruction.location};
    const Event queue = queue_of(id, instruction);
    const auto join_if_equal = [&](int sleepers) {
      read(word, [&](int value) {
        if (value == instruction.expected) write(queue, sleepers | 1 << id, [&] { become(id, asleep); });
      });
    };
    full_fence(id, [&] {
      read(queue, [&](int sleepers) { full_fence(id, [&] { join_if_equal(sleepers); }); });
      // A wait that does not sleep stays off the queue. There it would be ordered after a wake that it only
      // depends on through unordered accesses, which ARM may perform the other way round.
      read(word, [&](int value) {
        if (value != instruction.expected) return_from_futex(id, after, 1);
      });
    });
  }

  void wake_up(int id, Thread after) {
    after.is_asleep = false;
    read({.thread = id, .mode = Mode::Acquire, .location = first_bell + id, .is_kernel = true}, [&](int) {
      if (events_.back().rank == after.sleeps) return_from_futex(id, after, 0);
    });
  }

  void futex_wake(int id, const Instruction& instruction, const Thread& after) {
    const auto take_sleepers = [&](int sleepers) {
      const int count = std::min(std::popcount(static_cast<unsigned>(sleepers)), instruction.operand);
      Event queue = queue_of(id, instruction);
      if (count == 0) queue.mode = Mode::Plain;
      for (int woken = 0; woken <= sleepers; ++woken) {
        if ((woken & ~sleepers) != 0 || std::popcount(static_cast<unsigned>(woken)) != count) continue;
        write(queue, sleepers & ~woken, [&] { ring_bells(id, woken, after, count); });
      }
    };
    full_fence(id, [&] { read(queue_of(id, instruction), take_sleepers); });
  }

  void ring_bells(int id, unsigned woken, const Thread& after, int count) {
    if (woken == 0) return return_from_futex(id, after, count);
    const int bell = first_bell + std::countr_zero(woken);
    write({.thread = id, .mode = Mode::Release, .location = bell, .is_kernel = true}, 1,
          [&] { ring_bells(id, woken & (woken - 1), after, count); });
  }

  const Program& program_;
  std::size_t budget_;
  std::array<Thread, max_threads> threads_;
  std::vector<Event> events_;
  std::unordered_set<std::string> seen_;
  Behaviours behaviours_;
};

}  // namespace

std::optional<Behaviours> enumerate(const Program& program, std::size_t most_graphs) {
  return Enumeration(program, most_graphs).run();
}

}  // namespace shmcheck::oracle
