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

struct Sleeper {
  /// Set before joining. A waker may read it, since the sleeper cannot go on until the bell has rung.
  Cell* bell = nullptr;
  Cell* list = nullptr;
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
  run([&](Value list) -> std::optional<Value> {
    const std::span<const Waiter> listed = waiters_in(list);
    Waiters waiting(listed.begin(), listed.end(), pool());
    woken.clear();
    if (!edit(waiting, woken)) return std::nullopt;
    return intern(std::as_bytes(std::span(waiting)));
  });
  for (const Waiter& waiter : woken) store(*sleeper(waiter.thread).bell, 1, Order::Release);
  return static_cast<std::uint32_t>(woken.size());
}

void WaitQueue::join(OnDeath on_death, std::uint32_t tag) {
  join(on_death, tag, [](const Waiter&) {});
}

void WaitQueue::join(OnDeath on_death, std::uint32_t tag, FunctionRef<void(const Waiter&)> meet) {
  if (sleeper(thread_key()).list != nullptr)
    unsupported("a sleep in a signal handler that interrupts another");
  sleeper(thread_key()) = {&renew(sleeper(thread_key()).bell), list_, on_death};
  change([&](Waiters& waiting, Waiters&) {
    for (const Waiter& waiter : waiting) meet(waiter);
    waiting.insert(place_of_caller(waiting), {thread_key(), tag});
    return true;
  });
}

bool WaitQueue::join_unless_last(const BarrierArrival& arrival) {
  Sleeper& self = sleeper(thread_key());
  self = {&renew(self.bell), list_, OnDeath::Stays};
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
  if (last) self.list = nullptr;
  return !last;
}

WaitEnd WaitQueue::sleep(const Patience& patience) {
  Sleeper& self = sleeper(thread_key());
  Value rung = 0;
  const WaitEnd end = has_run_out(patience) ? WaitEnd::TimedOut : await_once(*self.bell, rung, patience);
  if (end != WaitEnd::Done) return leave() ? end : WaitEnd::Done;
  self.list = nullptr;
  return end;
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
  Sleeper& self = sleeper(thread_key());
  const bool removed = remove_caller();
  self.list = nullptr;
  Value rung = 0;
  if (!removed) await_once(*self.bell, rung, {.on_signal = OnSignal::Ignores});
  return removed;
}

std::uint32_t WaitQueue::wake(std::uint32_t count, std::uint32_t mask) {
  const auto matches = [&](const Waiter& waiter) { return (waiter.tag & mask) != 0; };
  return change([&](Waiters& waiting, Waiters& woken) {
    auto candidates = static_cast<std::uint32_t>(std::ranges::count_if(waiting, matches));
    auto next = waiting.begin();
    // Picking in the list's order offers each subset once.
    for (std::uint32_t wanted = std::min(count, candidates); wanted > 0; --wanted, --candidates) {
      const std::uint32_t skipped = candidates > wanted ? choose(candidates - wanted + 1) : 0;
      next = std::find_if(next, waiting.end(), matches);
      for (std::uint32_t index = 0; index < skipped; ++index)
        next = std::find_if(next + 1, waiting.end(), matches);
      candidates -= skipped;
      woken.push_back(*next);
      next = waiting.erase(next);
    }
    return !woken.empty();
  });
}

bool WaitQueue::is_empty() { return load(*list_) == 0; }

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
  if (entry == queues.get().sleepers.end() || entry->second.list == nullptr) return;
  WaitQueue queue(*std::exchange(entry->second.list, nullptr));
  if (entry->second.on_death == OnDeath::Leaves) {
    queue.remove_caller();
    return;
  }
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
