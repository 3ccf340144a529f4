#include "shmcheck/sim/models/kernel/futexes/wait_queue.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/api/locals.hpp"
#include "shmcheck/sim/api/memory.hpp"

namespace shmcheck::sim {
namespace {

/// One stay on a list. If the sleeper is moved to another list, its bell says so, and it has a next stay.
struct Stay {
  Cell bell;
  Cell* list = nullptr;
  Stay* next = nullptr;
};

enum Ring : std::uint8_t { Woken = 1, Moved };

struct Sleeper {
  /// The stay that the sleeper knows of; null once it has left.
  Stay* own = nullptr;
  /// Whoever takes the sleeper off a list may use this: the sleeper cannot go on until its bell has rung.
  Stay* latest = nullptr;
  OnDeath on_death = OnDeath::Leaves;
};

struct Queues {
  std::pmr::map<std::tuple<std::uint64_t, bool, std::uint32_t>, Cell> lists{arena()};
  std::pmr::map<ThreadId, Sleeper> sleepers{arena()};
};

ExecutionLocal<Queues> queues;
ThreadLocal<std::uint32_t> incarnations;

Sleeper& sleeper(ThreadId thread) { return queues.get().sleepers[thread]; }

std::span<const Waiter> waiters_in(Value list) {
  const std::span<const std::byte> bytes = interned(list);
  return {reinterpret_cast<const Waiter*>(bytes.data()), bytes.size() / sizeof(Waiter)};
}

Stay& begin_stay(Cell& list, OnDeath on_death) {
  Sleeper& self = sleeper(thread_key());
  Stay& stay = self.latest != nullptr && reuses_cells() ? * self.latest = {} : make<Stay>();
  stay.list = &list;
  self = {&stay, &stay, on_death};
  return stay;
}

/// Last on a list while waiters are on their way from it to another.
constexpr Waiter in_transit{model::none, Waiter::dead};

Waiters::iterator place_of_caller(Waiters& waiting) {
  return std::ranges::lower_bound(waiting, thread_key(), {}, &Waiter::thread);
}

bool is_caller(const Waiters& waiting, Waiters::iterator place) {
  return place != waiting.end() && place->thread == thread_key();
}

}  // namespace

FutexQueue WaitQueue::name_of(const void* address, bool shared) {
  return {shared ? byte_identity(address) : address_identity(address), shared};
}

WaitQueue::WaitQueue(const void* address, bool shared, std::uint32_t incarnation)
    : list_(&queues.get().lists[{name_of(address, shared).identity, shared, incarnation}]) {}

std::uint32_t WaitQueue::change(FunctionRef<bool(Waiters&, Waiters&)> edit) {
  return change_by([&](Modification modification) { update(*list_, Order::Relaxed, modification); }, edit);
}

std::uint32_t WaitQueue::change_by(FunctionRef<void(Modification)> run,
                                   FunctionRef<bool(Waiters&, Waiters&)> edit) {
  Waiters woken(pool());
  bool is_in_transit = false;
  run([&](Value list) -> std::optional<Value> {
    const std::span<const Waiter> listed = waiters_in(list);
    if (!listed.empty() && listed.back().thread == in_transit.thread)
      return is_in_transit = true, std::nullopt;
    Waiters waiting(listed.begin(), listed.end(), pool());
    woken.clear();
    if (!edit(waiting, woken)) return std::nullopt;
    return intern(std::as_bytes(std::span(waiting)));
  });
  // A move is one step in the kernel. The search also runs this call after it.
  if (is_in_transit) discard_execution();
  for (const Waiter& waiter : woken) store(sleeper(waiter.thread).latest->bell, Woken, Order::Release);
  return static_cast<std::uint32_t>(woken.size());
}

void WaitQueue::join(OnDeath on_death, std::uint32_t tag) {
  join(on_death, tag, [](const Waiter&) {});
}

void WaitQueue::join(OnDeath on_death, std::uint32_t tag, FunctionRef<void(const Waiter&)> meet) {
  if (sleeper(thread_key()).own != nullptr)
    unsupported("a sleep in a signal handler that interrupts another");
  begin_stay(*list_, on_death);
  change([&](Waiters& waiting, Waiters&) {
    for (const Waiter& waiter : waiting) meet(waiter);
    waiting.insert(place_of_caller(waiting), {thread_key(), tag});
    return true;
  });
}

bool WaitQueue::join_unless_last(const BarrierArrival& arrival) {
  begin_stay(*list_, OnDeath::Stays);
  bool last = false;
  change_by(
      [&](Modification modification) {
        update_on_arrival(*list_, Order::AcquireRelease, modification, arrival);
      },
      [&](Waiters& waiting, Waiters& woken) {
        const auto arrived =
            std::ssize(waiting) - std::ranges::count(waiting, Waiter::dead_and_woken, &Waiter::tag);
        last = arrived + 1 >= arrival.parties;
        if (!last) {
          waiting.insert(place_of_caller(waiting), {thread_key(), Waiter::any});
          return true;
        }
        const auto is_alive = [](const Waiter& waiter) { return waiter.is_alive(); };
        std::ranges::copy_if(waiting, std::back_inserter(woken), is_alive);
        std::erase_if(waiting, is_alive);
        for (Waiter& waiter : waiting) waiter.tag = Waiter::dead_and_woken;
        return arrived != 0;
      });
  if (last) sleeper(thread_key()).own = nullptr;
  return !last;
}

WaitEnd WaitQueue::sleep(const Patience& patience) {
  Sleeper& self = sleeper(thread_key());
  for (Value rung = Moved; rung == Moved; self.own = rung == Moved ? self.own->next : nullptr) {
    const WaitEnd end =
        has_run_out(patience) ? WaitEnd::TimedOut : await_once(self.own->bell, rung, patience);
    if (end != WaitEnd::Done) return leave() ? end : WaitEnd::Done;
  }
  return WaitEnd::Done;
}

bool WaitQueue::remove_caller() {
  bool found = false;
  change([&](Waiters& waiting, Waiters&) {
    const auto place = place_of_caller(waiting);
    found = is_caller(waiting, place);
    if (found) waiting.erase(place);
    return found;
  });
  return found;
}

bool WaitQueue::leave() {
  for (Stay* stay = std::exchange(sleeper(thread_key()).own, nullptr);; stay = stay->next) {
    if (WaitQueue(*stay->list).remove_caller()) return true;
    Value rung = 0;
    await_once(stay->bell, rung, {.on_signal = OnSignal::Ignores});
    if (rung == Woken) return false;
  }
}

// Picking in the list's order offers each subset once.
static void take_any(std::uint32_t count, std::uint32_t mask, Waiters& waiting, Waiters& taken) {
  const auto matches = [&](const Waiter& waiter) { return (waiter.tag & mask) != 0; };
  auto candidates = static_cast<std::uint32_t>(std::ranges::count_if(waiting, matches));
  auto next = waiting.begin();
  for (std::uint32_t wanted = std::min(count, candidates); wanted > 0; --wanted, --candidates) {
    const std::uint32_t skipped = candidates > wanted ? choose(candidates - wanted + 1) : 0;
    next = std::find_if(next, waiting.end(), matches);
    for (std::uint32_t index = 0; index < skipped; ++index)
      next = std::find_if(next + 1, waiting.end(), matches);
    candidates -= skipped;
    taken.push_back(*next);
    next = waiting.erase(next);
  }
}

std::uint32_t WaitQueue::wake(std::uint32_t count, std::uint32_t mask) {
  return change([&](Waiters& waiting, Waiters& woken) {
    take_any(count, mask, waiting, woken);
    return !woken.empty();
  });
}

std::uint32_t WaitQueue::wake_and_move(std::uint32_t wakes, std::uint32_t moves, WaitQueue& target,
                                       std::optional<Value> expected) {
  bool is_as_expected = true;
  Waiters moved(pool());
  const std::uint32_t woken_count = change([&](Waiters& waiting, Waiters& woken) {
    moved.clear();
    is_as_expected = !expected || intern(std::as_bytes(std::span(waiting))) == *expected;
    if (!is_as_expected) return false;
    take_any(wakes, Waiter::any, waiting, woken);
    if (target.list_ == list_) {
      moved.resize(std::min<std::size_t>(moves, waiting.size()));
      return !woken.empty();
    }
    take_any(moves, Waiter::any, waiting, moved);
    if (!moved.empty()) waiting.push_back(in_transit);
    return !woken.empty() || !moved.empty();
  });
  if (!is_as_expected) discard_execution();
  if (moved.empty() || target.list_ == list_) return woken_count + static_cast<std::uint32_t>(moved.size());
  std::pmr::vector<Stay*> left(pool());
  for (const Waiter& waiter : moved) {
    Stay*& latest = sleeper(waiter.thread).latest;
    latest = left.emplace_back(latest)->next = &make<Stay>(Cell(), target.list_);
  }
  target.change([&](Waiters& waiting, Waiters&) {
    waiting.insert(waiting.end(), moved.begin(), moved.end());
    std::ranges::sort(waiting, {}, &Waiter::thread);
    return true;
  });
  for (Stay* stay : left) store(stay->bell, Moved);
  update(*list_, Order::Relaxed, [](Value list) {
    return std::optional(intern(std::as_bytes(waiters_in(list).first(waiters_in(list).size() - 1))));
  });
  return woken_count + static_cast<std::uint32_t>(moved.size());
}

Value WaitQueue::waiters() { return load(*list_); }

bool WaitQueue::has_sleeper_at(const void* address) {
  const auto& lists = queues.get().lists;
  for (const std::uint64_t identity : {byte_identity(address), address_identity(address)}) {
    for (auto list = lists.lower_bound({identity, false, 0});
         list != lists.end() && std::get<0>(list->first) == identity; ++list) {
      if (!std::ranges::all_of(waiters_in(final_value(list->second)), is_ending, &Waiter::thread))
        return true;
    }
  }
  return false;
}

void WaitQueue::abandon() {
  const auto entry = queues.get().sleepers.find(thread_key());
  if (entry == queues.get().sleepers.end() || entry->second.own == nullptr) return;
  Stay* stay = std::exchange(entry->second.own, nullptr);
  if (entry->second.on_death == OnDeath::Leaves) {
    while (!WaitQueue(*stay->list).remove_caller() && stay->next != nullptr) stay = stay->next;
    return;
  }
  WaitQueue queue(*stay->list);
  queue.change([](Waiters& waiting, Waiters&) {
    const auto place = place_of_caller(waiting);
    if (is_caller(waiting, place)) {
      place->tag = place->tag == Waiter::passed_over ? Waiter::dead_and_passed_over : Waiter::dead;
    } else {
      waiting.insert(place, {thread_key(), Waiter::dead_and_woken});
    }
    return true;
  });
}

std::uint32_t new_incarnation() { return ++incarnations.get() * max_threads + thread_key(); }

bool has_run_out(const Patience& patience) {
  return patience.deadline_ns && *patience.deadline_ns <= current_time_ns();
}

}  // namespace shmcheck::sim
