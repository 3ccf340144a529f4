// A program takes one of a few shapes, in a right form or with one of the usual mistakes.
#include "shmcheck/tests/oracle/loop_generate.hpp"

#include <algorithm>

#include "shmcheck/tests/oracle/draw.hpp"
#include "shmcheck/tests/oracle/loop_writer.hpp"

namespace shmcheck::oracle::loops {
namespace {

Style draw_style() {
  const int kind = below(10);
  Style style{.has_weak_orders = kind == 4 || kind == 5, .is_timed = kind >= 6};
  style.guard =
      one_of({Mutex, Mutex, ExchangeLock, CheckedLock, CompareLock, TicketLock, PthreadSpinLock, Semaphore,
              // The oracle's locks order all their holders, which readers are not.
              style.has_weak_orders ? Mutex : RwLock});
  return style;
}

class Builder {
 public:
  Program build() {
    using B = Builder;
    (this->*(style_.is_timed
                 ? one_of({&B::publication, &B::publication, &B::handshake, &B::spin_then_sleep,
                           &B::home_made_lock, &B::back_off, &B::condition, &B::condition, &B::watchdog,
                           &B::lease, &B::timed_lock, &B::timed_lock, &B::order_by_sleeps})
                 : one_of({&B::publication, &B::publication, &B::publication, &B::handshake, &B::handshake,
                           &B::spin_then_sleep, &B::home_made_lock, &B::back_off, &B::back_off, &B::condition,
                           &B::watchdog, &B::claim})))();
    Program program{.as_processes = one_in(4)};
    for (const Writer& thread : threads_) program.threads.push_back(thread.code());
    if (program.is_timed() && one_in(4)) program.fault = Fault::Timeouts;
    // A waiter that is killed wedges a condition variable, as glibc's.
    if (program.fault == Fault::None && program.as_processes && !program.uses(Wait) &&
        !program.uses(TimedWait) && one_in(2))
      program.fault = Fault::Crash;
    // A failed attempt on a lock is a relaxed read, which under RC11 takes a program outside SC.
    const bool reads_locks = program.uses(TryLock) || program.fault == Fault::Timeouts;
    program.model =
        reads_locks && !style_.has_weak_orders ? one_of({Sc, Tso}) : one_of({Rc11, Rc11, Rc11, Tso, Sc});
    return program;
  }

 private:
  /// Waits, and then goes through `body` unless it has given up.
  template <class Body>
  static void after_waiting(Writer& self, Place flag, int value, Body body) {
    const Label gave_up = self.label();
    const Label end = self.label();
    const Retry loop = self.await(flag, value, gave_up);
    self.single_out_a_turn(loop, one_of({Label::Fail, end}));
    body();
    if (loop.gives_up) self.go(end);
    self.bind(gave_up);
    if (loop.gives_up) self.react();
    self.bind(end);
  }

  /// The first thread fills `Y` and raises a flag, for which the others wait.
  void publication() {
    const Place flag = one_of({X, Data});
    Writer& producer = threads_[0];
    producer.maybe_delay();
    producer.emit(Store, Y, 1).maybe_stray();
    if (!one_in(12)) producer.set(flag, 1);
    if (one_in(8)) {
      producer.maybe_delay();
      producer.set(flag, 0);
    }
    if (one_in(6)) producer.emit(Load, Z).react_to(one_of({1, 2, 3}));
    for (Writer& consumer : others()) {
      consumer.maybe_stray();
      if (one_in(4)) consumer.maybe_delay();
      after_waiting(consumer, flag, 1, [&] { consumer.examine(Y, 1); });
    }
  }

  /// A token goes round the threads, and back to the first.
  void handshake() {
    const bool uses_data = one_in(3);
    const auto flag = [&](int hop) { return uses_data ? Data : hop % 2 == 0 ? X : Y; };
    const auto value = [&](int hop) { return uses_data ? hop + 1 : hop / 2 + 1; };
    const int count = static_cast<int>(threads_.size());
    threads_[0].maybe_delay();
    threads_[0].set(flag(0), value(0));
    after_waiting(threads_[0], flag(count - 1), value(count - 1), [] {});
    for (int id = 1; id < count; ++id) {
      Writer& self = threads_[id];
      after_waiting(self, flag(id - 1), value(id - 1), [&] {
        self.maybe_delay();
        self.set(flag(id), value(id));
      });
    }
  }

  /// A waiter that gives up spinning says so in `Y`, and sleeps on the bell.
  void spin_then_sleep() {
    Writer& waker = threads_[0];
    const bool looks_first = one_in(3);
    const Label nobody = waker.label();
    const Label end = waker.label();
    waker.maybe_delay();
    if (!looks_first) waker.set(X, 1);
    waker.emit(Load, Y).go_if(Equal, 0, looks_first ? nobody : end);
    for (std::size_t posts = one_in(6) ? 1 : others().size(); posts > 0; --posts) waker.emit(Unlock, Bell);
    waker.bind(nobody);
    if (looks_first) waker.set(X, 1);
    waker.bind(end);

    for (Writer& waiter : others()) {
      const Label done = waiter.label();
      const Label top = waiter.here();
      waiter.emit(Load, X).go_if(Equal, 1, done);
      waiter.emit(Increment, Own).go_if(Less, one_of({1, 2, 3, 11, 20}), top);
      waiter.emit(Store, Y, 1);
      if (!one_in(6)) waiter.emit(Load, X).go_if(Equal, 1, done);
      if (style_.is_timed && one_in(2)) {
        waiter.emit(StartTimer, Nowhere, timeout()).emit(TimedLock, Bell).react_to(1);
      } else {
        waiter.emit(Lock, Bell);
      }
      waiter.bind(done);
    }
  }

  /// Two threads inside at once would find `Y` taken.
  static void critical_section(Writer& self) {
    const bool checks = !one_in(3);
    if (checks) self.emit(Exchange, Y, 1).go_if(Equal, 1, Label::Fail);
    if (one_in(2)) self.maybe_delay();
    if (checks) self.emit(Store, Y, 0);
  }

  /// `attempt` goes to its label if it has taken a lock, which `release` gives back.
  template <class Attempt, class Release>
  static void with_retries(Writer& self, Attempt attempt, Release release) {
    const Label taken = self.label();
    const Label gave_up = self.label();
    const Label end = self.label();
    self.maybe_stray();
    const int timer_ticks = self.maybe_start_timer();
    const Label top = self.here();
    attempt(taken);
    const Retry loop = self.retry(top, gave_up, timer_ticks);
    self.bind(gave_up);
    if (loop.gives_up) {
      self.react();
      self.go(end);
    }
    self.bind(taken);
    release(loop, end);
    self.bind(end);
  }

  void home_made_lock() {
    const Operation operation = one_of({Exchange, Exchange, CompareExchange, WeakCompareExchange});
    for (Writer& self : threads_) {
      with_retries(
          self,
          [&](Label taken) { self.emit(operation, X, 1).go_if(Equal, operation == Exchange ? 0 : 1, taken); },
          [&](const Retry& loop, Label end) {
            critical_section(self);
            if (one_in(3)) self.single_out_a_turn(loop, end);
            self.emit(one_of({Store, Store, Exchange}), X, 0);
          });
    }
  }

  /// Each thread takes a first step, finds a rival's in the way, and takes its own back.
  void back_off() {
    const auto way =
        one_of({&Builder::raise_and_lower, &Builder::try_second_lock, &Builder::count_in_and_out});
    const bool third_watches = threads_.size() == 3 && (way == &Builder::raise_and_lower || one_in(2));
    if (third_watches) after_waiting(threads_[2], Z, 2, [] {});
    for (int id = 0; id < (third_watches ? 2 : std::ssize(threads_)); ++id) (this->*way)(threads_[id], id);
    if (third_watches) threads_[0].emit(Store, Z, 2);
  }

  void raise_and_lower(Writer& self, int id) {
    const Place own = id == 0 ? X : Y;
    const bool insists = id == 0 && one_in(3);
    with_retries(
        self,
        [&](Label taken) {
          self.emit(Store, own, 1).emit(Load, id == 0 ? Y : X).go_if(Equal, 0, taken);
          if (!insists) self.emit(Store, own, 0);
        },
        [&](const Retry&, Label) { self.emit(Store, own, 0); });
  }

  void try_second_lock(Writer& self, int id) {
    // A spin lock can be found taken when it no longer is, which the oracle's locks cannot.
    const bool is_kernel_lock = style_.guard == Mutex || style_.guard == Semaphore;
    const Place other =
        style_.guard == TicketLock || (style_.has_weak_orders && !is_kernel_lock) ? Mutex : style_.guard;
    const bool is_reversed = id == 1 && !one_in(4);
    const Place first = is_reversed ? other : OtherMutex;
    const Place second = is_reversed ? OtherMutex : other;
    with_retries(
        self,
        [&](Label taken) {
          self.emit(Lock, first).emit(TryLock, second).go_if(Equal, 0, taken);
          self.emit(Unlock, first);
        },
        [&](const Retry&, Label) { self.emit(Unlock, second).emit(Unlock, first); });
  }

  void count_in_and_out(Writer& self, int) {
    const Label taken = self.label();
    const Label end = self.label();
    const Label top = self.here();
    self.emit(Increment, X).go_if(Equal, 0, taken);
    self.emit(Decrement, X);
    self.retry(top, end);
    self.bind(taken);
    critical_section(self);
    self.emit(Decrement, X).bind(end);
  }

  void condition() {
    Writer& producer = threads_[0];
    const Operation wake = one_of({Broadcast, Signal});
    const int moment = below(8);
    producer.maybe_delay();
    if (moment == 7) producer.emit(wake);
    producer.emit(Lock, Mutex).emit(Store, Data, 1);
    if (moment < 4) producer.emit(wake);
    producer.emit(Unlock, Mutex);
    if (moment == 4 || moment == 5) producer.emit(wake);
    for (Writer& waiter : others()) wait_on_condition(waiter);
  }

  void wait_on_condition(Writer& self) const {
    const bool is_timed = style_.is_timed && !one_in(4);
    const bool keeps_deadline = is_timed && one_in(2);
    const Label done = self.label();
    if (one_in(4)) self.maybe_delay();
    if (keeps_deadline) self.emit(StartTimer, Nowhere, timeout());
    self.emit(Lock, Mutex);
    const Label top = self.here();
    self.emit(Load, Data).go_if(Equal, 1, done);
    if (is_timed && !keeps_deadline) self.emit(StartTimer, Nowhere, timeout());
    self.emit(is_timed ? TimedWait : Wait);
    if (keeps_deadline || (is_timed && one_in(2))) self.go_if(Equal, 1, done);
    if (one_in(5)) self.emit(one_of({Tally, Increment}), Own);
    if (!one_in(4)) self.go(top);
    self.bind(done);
    self.emit(Load, Data).react_to(0);
    if (one_in(6)) self.emit(Store, Data, 0);
    self.emit(Unlock, Mutex);
  }

  /// Workers show that they live until they are told to stop, by a thread that waits to see it.
  void watchdog() {
    Writer& watcher = threads_[0];
    watcher.maybe_delay();
    if (one_in(3)) {
      after_waiting(watcher, Y, 1, [&] { watcher.emit(Store, Y, 0); });
    }
    after_waiting(watcher, Y, 1, [] {});
    if (!one_in(8)) watcher.set(X, 1);
    for (Writer& worker : others()) {
      const Label end = worker.label();
      const Label top = worker.here();
      worker.emit(Store, Y, 1);
      if (one_in(2)) worker.emit(Store, Y, 0);
      worker.emit(Load, X).go_if(Equal, 1, end);
      worker.retry(top, end);
      worker.bind(end);
    }
  }

  /// One try to become the owner, which the last thread expects of somebody.
  void claim() {
    for (Writer& self : threads_) {
      const Label lost = self.label();
      const Label won = self.label();
      const Label top = self.here();
      self.emit(one_of({WeakCompareExchange, WeakCompareExchange, CompareExchange}), X, 1)
          .go_if(Equal, 1, won);
      if (one_in(2)) {
        self.emit(Load, X).go_if(Equal, 1, lost);
        self.retry(top, lost);
      } else {
        self.go(lost);
      }
      self.bind(won);
      self.emit(Note).emit(Store, Y, 1).bind(lost);
    }
    Writer& last = threads_.back();
    if (one_in(2)) return last.examine(X, 1);
    after_waiting(last, Y, 1, [] {});
  }

  /// The holder writes `X`, and tells in `Y` whether it was in time. Its successors must then have seen the
  /// write.
  void lease() {
    Writer& holder = threads_[0];
    const bool checks_first = one_in(3);
    const Label late = holder.label();
    if (one_in(4)) holder.maybe_delay();
    if (!checks_first) holder.emit(Store, X, 1);
    holder.emit(Expired, Lease).go_if(Equal, 1, late);
    if (checks_first) holder.emit(Store, X, 1);
    holder.emit(Note).emit(Exchange, Y, 1).go_if(Equal, 1, Label::Fail);
    holder.bind(late);
    for (Writer& successor : others()) {
      const Label end = successor.label();
      const Label top = successor.here();
      const bool polls = one_in(3);
      successor.emit(Sleep, Nowhere, polls ? 1 : one_of({1, 1, 8, 0}));
      successor.emit(Expired, Lease).go_if(Equal, 0, polls ? top : end);
      successor.emit(Load, X).go_if(Equal, 1, end);
      successor.emit(Note);
      if (&successor == &threads_[1]) successor.emit(Exchange, Y, 1).go_if(Equal, 1, Label::Fail);
      successor.bind(end);
    }
  }

  void timed_lock() {
    const Place lock = one_of({Mutex, Semaphore, RwLock});
    for (Writer& self : threads_) {
      const Label taken = self.label();
      const Label end = self.label();
      if (one_in(3)) self.maybe_delay();
      if (one_in(3)) {
        self.emit(Lock, lock);
      } else {
        const Label top = self.here();
        self.emit(StartTimer, Nowhere, timeout()).emit(TimedLock, lock).go_if(Equal, 0, taken);
        const Label gave_up = self.label();
        if (one_in(3)) self.retry(top, gave_up);
        self.bind(gave_up);
        self.react();
        self.go(end);
      }
      self.bind(taken);
      critical_section(self);
      self.maybe_delay();
      self.emit(Unlock, lock).bind(end);
    }
  }

  /// Nothing but time orders these accesses.
  void order_by_sleeps() {
    const bool is_guarded = one_in(3);
    for (Writer& self : threads_) {
      for (int count = 1 + below(2); count > 0; --count) {
        const Place variable = is_guarded ? Data : one_of({X, X, Y});
        self.maybe_delay();
        if (&self == &threads_[0] || one_in(4)) {
          self.set(variable, 1);
        } else {
          self.examine(variable, below(2));
        }
      }
    }
  }

  static int timeout() { return one_of({1, 2, 4, 11}); }
  std::span<Writer> others() { return std::span(threads_).subspan(1); }

  Style style_ = draw_style();
  std::vector<Writer> threads_ = std::vector<Writer>(one_of({2, 2, 2, 3}), Writer(style_));
};

}  // namespace

rc::Gen<Program> programs() {
  return rc::gen::suchThat(rc::gen::exec([] { return Builder().build(); }), [](const Program& program) {
    return std::ranges::all_of(program.threads,
                               [](const Code& code) { return code.size() <= MaxInstructions; });
  });
}

}  // namespace shmcheck::oracle::loops
