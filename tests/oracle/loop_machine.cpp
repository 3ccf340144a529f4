// One instruction is one step, but for those that wait: see `Phase`.
#include "shmcheck/tests/oracle/loop_machine.hpp"

#include <algorithm>
#include <stdexcept>

namespace shmcheck::oracle::loops {
namespace {

void go_on(ThreadState& thread, const Instruction& instruction, int result) {
  thread.phase = Phase::Ready;
  if (!jumps(instruction, result)) {
    ++thread.at;
  } else if (instruction.target == FailTarget) {
    thread.phase = Phase::Failed;
  } else {
    thread.at = instruction.target;
  }
}

}  // namespace

/// Adds the steps of one thread from one state.
class Machine::Mover {
 public:
  Mover(const Machine& machine, const State& state, int thread, Successors& next)
      : machine_(machine),
        before_(state),
        id_(thread),
        self_(state.threads[thread]),
        now_(machine.program_.threads[thread][self_.at]),
        next_(next) {}

  void move() const {
    State state = before_;
    ThreadState& self = state.threads[id_];
    switch (now_.operation) {
      case Lock:
      case ReadLock:
        if (now_.place == TicketLock) return take_in_turn(state);
        if (take(state, now_.place)) finish(state, 0);
        return;
      case TryLock: return finish(state, take(state, now_.place) ? 0 : 1);
      case TimedLock: return lock_in_time(state);
      case Unlock: release(state, now_.place); return finish(state, 0);
      case Wait:
      case TimedWait: return wait(state);
      case Signal:
      case Broadcast: return signal(state);
      case Sleep: return sleep(state);
      case Nap: return finish(state, 0);
      case StartTimer: start_timer(state); return finish(state, 0);
      case Expired: return read_clock(state, now_.place == Lease ? state.lease : self.timer);
      default:
        if (now_.place <= Z) return access_word();
        return finish(state, access_plainly(machine_, now_.place == Data ? state.data : state.polls, now_));
    }
  }

  void expire(Cause cause) const {
    State state = before_;
    if (cause == Cause::Unfair) Time::break_a_rule(state);
    state.threads[id_].timer = {};
    if (now_.operation == TimedLock) return finish(state, 1, cause);
    state.threads[id_].phase = Phase::TimedOut;
    add(state, cause);
  }

  static int access_plainly(const Machine& machine, std::uint8_t& variable, const Instruction& access) {
    const int old = variable;
    if (access.operation == Increment) variable = machine.incremented(old);
    if (access.operation == Store) variable = access.operand;
    return access.operation == Store ? 0 : old;
  }

 private:
  void add(State state, Cause cause = Cause::Steady) const {
    machine_.time_.note_step(state, id_);
    machine_.run_unseen(state, id_);
    machine_.memory_.forget_unreadable(state);
    next_.steps.push_back({state, static_cast<std::uint8_t>(id_), cause});
  }

  void finish(State state, int result, Cause cause = Cause::Steady) const {
    go_on(state.threads[id_], now_, result);
    add(state, cause);
  }

  bool may_be_spurious() const {
    // A turn that a spurious event has spoilt changes nothing, so the time that it takes may be dropped.
    const bool may_be_dropped = machine_.time_.timing() == Timing::Certain &&
                                loop_around(machine_.program_.threads[id_], self_.at) == Loop::WatchesClock;
    return machine_.rules_.has_spurious_events && !may_be_dropped;
  }

  void access_word() const {
    const Operation operation = now_.operation;
    const History& history = before_.words[now_.place];
    const bool compares = operation == CompareExchange || operation == WeakCompareExchange;
    for (int position = self_.view[now_.place]; position < history.size; ++position) {
      const Cause cause = position + 1 == history.size ? Cause::Steady : Cause::Transient;
      const int old = history.writes[position].value;
      State state = before_;
      if (operation != Store) Memory::read(state, id_, now_, position);
      if (operation == Load || (compares && old != now_.expected)) {
        finish(state, compares ? 0 : old, cause);
        continue;
      }
      if (operation == WeakCompareExchange && may_be_spurious()) finish(state, 0, Cause::Unfair);
      if (!Memory::has_room_after(history, position)) continue;
      const int value = operation == Increment   ? machine_.incremented(old)
                        : operation == Decrement ? old - 1
                                                 : now_.operand;
      machine_.memory_.write_after(state, id_, now_, position, value);
      finish(state, compares ? 1 : operation == Store ? 0 : old, cause);
    }
  }

  bool take(State& state, Place place) const {
    LockState& lock = state.lock(place);
    const bool shares = now_.operation == ReadLock;
    if (place == Bell ? lock.count == 0 : shares ? state.rwlock_has_writer : lock.count != 0) return false;
    place == Bell ? --lock.count : ++lock.count;
    if (place == RwLock) state.rwlock_has_writer = !shares;
    join(state.threads[id_].view, lock.released);
    return true;
  }

  void release(State& state, Place place) const {
    LockState& lock = state.lock(place);
    if (place != Bell && lock.count == 0) throw std::logic_error("a free lock is unlocked");
    place == Bell ? ++lock.count : --lock.count;
    if (place == RwLock) state.rwlock_has_writer = false;
    join(lock.released, self_.view);
    if (place != TicketLock) return;
    for (ThreadState& thread : state.threads) {
      if (thread.tickets_ahead > 0) --thread.tickets_ahead;
    }
  }

  void take_in_turn(State& state) const {
    ThreadState& self = state.threads[id_];
    if (self.phase == Phase::Ready) {
      self.phase = Phase::Waiting;
      self.tickets_ahead = state.lock(TicketLock).count++;
      add(state);
    } else if (self.tickets_ahead == 0) {
      join(self.view, state.lock(TicketLock).released);
      finish(state, 0);
    }
  }

  bool may_break_a_rule() const { return machine_.rules_.fault == Fault::Timeouts && !before_.has_faulted; }

  void sleep(State& state) const {
    if (now_.operand != 0 && may_break_a_rule()) {
      State ahead = state;
      Time::break_a_rule(ahead);
      ahead.running_ahead = static_cast<std::uint8_t>(1U << id_);
      finish(ahead, 0, Cause::Unfair);
    }
    machine_.time_.sleep(state, id_, now_.operand);
    finish(state, 0);
  }

  void start_timer(State& state) const {
    note_reading(state);
    state.threads[id_].timer = machine_.time_.countdown(now_.operand);
  }

  void note_reading(State& state) const {
    if (machine_.time_.timing() == Timing::Certain) Time::note_reading(state, id_);
  }

  void read_clock(State& state, Countdown& timer) const {
    note_reading(state);
    if (!timer.has_expired) finish(state, 0, Cause::Transient);
    if (timer.ticks_left > 0) return;
    timer.has_expired = true;
    finish(state, 1);
  }

  /// A wait whose deadline has passed before it begins returns at once, whatever other threads do.
  void begin_timed_wait(const State& state) const {
    Mover waiter(machine_, state, id_, next_);
    if (self_.timer.ticks_left == 0) waiter.expire(Cause::Steady);
    if (state.threads[id_].timer.has_expired) return;
    add(state);
    if (may_break_a_rule()) waiter.expire(Cause::Unfair);
  }

  void lock_in_time(State& state) const {
    if (take(state, now_.place)) return finish(state, 0);
    state.threads[id_].phase = Phase::Waiting;
    if (self_.phase == Phase::Ready) begin_timed_wait(state);
  }

  void wait(State& state) const {
    ThreadState& self = state.threads[id_];
    if (self.phase == Phase::Ready) {
      release(state, Mutex);
      self.phase = Phase::Waiting;
      if (now_.operation == Wait) return add(state);
      begin_timed_wait(state);
    } else if (self.phase == Phase::Waiting) {
      self.phase = Phase::Woken;
      if (may_be_spurious()) add(state, Cause::Unfair);
    } else if (take(state, Mutex)) {
      finish(state, self.phase == Phase::TimedOut ? 1 : 0);
    }
  }

  void signal(State& state) const {
    bool has_woken_one = false;
    for (int id = 0; id < MaxThreads; ++id) {
      ThreadState& other = state.threads[id];
      if (other.phase != Phase::Waiting) continue;
      const Operation operation = machine_.program_.threads[id][other.at].operation;
      if (operation != Wait && operation != TimedWait) continue;
      other.phase = Phase::Woken;
      join(other.view, self_.view);
      if (now_.operation == Broadcast) continue;
      finish(state, 0);
      other = before_.threads[id];
      has_woken_one = true;
    }
    if (!has_woken_one) finish(state, 0);
  }

  const Machine& machine_;
  const State& before_;
  int id_;
  const ThreadState& self_;
  const Instruction& now_;
  Successors& next_;
};

Machine::Machine(const Program& program, Rules rules)
    : program_(program), rules_(rules), memory_(program, rules.history_depth), time_(program, rules.timing) {
  for (const Code& code : program.threads) {
    for (const Instruction& each : code) largest_count_ = std::max(largest_count_, each.compared + 1);
  }
}

std::uint8_t Machine::incremented(int value) const {
  return static_cast<std::uint8_t>(std::min(value + 1, largest_count_));
}

State Machine::start() const {
  State state;
  if (program_.uses(Lease)) state.lease = time_.countdown(1);
  for (int id = 0; id < MaxThreads; ++id) {
    if (id < std::ssize(program_.threads)) {
      run_unseen(state, id);
    } else {
      state.threads[id].phase = Phase::Ended;
    }
  }
  return state;
}

void Machine::run_unseen(State& state, int thread) const {
  ThreadState& self = state.threads[thread];
  const Code& code = program_.threads[thread];
  for (int steps = 0; self.phase == Phase::Ready; ++steps) {
    if (steps > MaxInstructions * largest_count_)
      throw std::logic_error("a loop has no step that others can see");
    if (self.at >= code.size()) {
      self = {.phase = Phase::Ended,
              .own = std::min<std::uint8_t>(self.own, LargestReported),
              .notes = self.notes};
      return;
    }
    const Instruction& now = code[self.at];
    if (now.operation == Note) self.notes |= 1U << now.operand;
    if (now.operation == Jump || now.operation == Note || now.operation == Tally) {
      go_on(self, now, 0);
    } else if (now.place == Own) {
      go_on(self, now, Mover::access_plainly(*this, self.own, now));
    } else {
      return;
    }
  }
}

Step Machine::crash(State state, int thread) const {
  state.has_faulted = true;
  state.threads[thread] = {.phase = Phase::Crashed};
  memory_.forget_unreadable(state);
  return {state, static_cast<std::uint8_t>(thread), Cause::Unfair};
}

void Machine::expand(const State& state, Successors& next) const {
  next.steps.clear();
  next.are_all = true;
  if (std::ranges::count(state.threads, Phase::Failed, &ThreadState::phase) > 0) return;
  const int thread_count = static_cast<int>(program_.threads.size());
  Activity activity;
  for (int id = 0; id < thread_count; ++id) {
    if (!state.threads[id].is_live() || state.threads[id].sleep_ticks_left > 0) continue;
    if (time_.is_settled(state, id)) {
      Mover(*this, state, id, next).move();
    } else {
      next.are_all = false;
      activity.runnable |= 1U << id;
    }
  }
  for (const Step& step : next.steps) {
    if (step.cause != Cause::Unfair) activity.note(program_, state, step);
  }

  for (int id = 0; id < thread_count; ++id) {
    if (time_.may_expire(state, id, activity)) {
      Mover(*this, state, id, next).expire(Cause::Steady);
      activity.expiring |= 1U << id;
    }
    if (rules_.fault == Fault::Crash && !state.has_faulted) next.steps.push_back(crash(state, id));
  }
  for (Step& step : next.steps) time_.note_failed_attempts(step.after, activity);
  if (const std::optional<State> later = time_.tick_past(state, activity))
    next.steps.push_back({*later, 0, Cause::Tick});
}

}  // namespace shmcheck::oracle::loops
