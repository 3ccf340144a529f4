// `X` and `Y` are flags, and `Z` is a counter or a heartbeat. Only flags are ever decremented.
#include "shmcheck/tests/oracle/loop_writer.hpp"

#include "shmcheck/tests/oracle/draw.hpp"

namespace shmcheck::oracle::loops {

Writer& Writer::emit(Operation operation, Place place, int operand, int expected) {
  Strength strength = SeqCst;
  if (style_.has_weak_orders && place <= Z && operation != Tally) strength = one_of({Synchronising, Relaxed});
  if (style_.has_weak_orders && place >= ExchangeLock && place <= TicketLock) strength = Synchronising;
  add({operation, place, strength, static_cast<unsigned char>(operand),
       static_cast<unsigned char>(expected)});
  return *this;
}

void Writer::maybe_delay() {
  if (style_.is_timed ? one_in(2) : one_in(8))
    emit(Sleep, Nowhere, style_.is_timed ? one_of({1, 1, 2, 8, 14, 0}) : 0);
}

void Writer::maybe_stray() {
  if (!one_in(8)) return;
  const Place word = one_of({Y, X, Z});
  if (one_in(2)) {
    emit(one_of({Store, Store, Exchange}), word, below(2));
  } else {
    emit(Load, word).react_to(below(2));
  }
}

void Writer::react() {
  const int kind = below(4);
  if (kind == 1 || kind == 2) emit(Note, Nowhere, kind);
  if (kind == 3) go(Label::Fail);
}

void Writer::react_to(int value) {
  if (one_in(3)) return go_if(Equal, value, Label::Fail);
  const Label after = label();
  go_if(Unequal, value, after);
  emit(Note, Nowhere, one_of({0, 3}));
  bind(after);
}

void Writer::set(Place flag, int value) {
  if (flag != Data) {
    emit(one_of({Store, Store, Store, Exchange}), flag, value);
    return;
  }
  emit(Lock, style_.guard).emit(Store, Data, value);
  if (one_in(4)) maybe_delay();
  emit(Unlock, style_.guard);
}

void Writer::examine(Place variable, int value) {
  if (variable == Data) emit(Lock, style_.guard);
  emit(Load, variable).react_to(value == 0 ? 1 : 0);
  if (variable == Data) emit(Unlock, style_.guard);
}

int Writer::maybe_start_timer() {
  if (!style_.is_timed || !one_in(4)) return 0;
  const int ticks = one_of({1, 2, 4, 11});
  emit(StartTimer, Nowhere, ticks);
  return ticks;
}

Retry Writer::retry(Label top, Label gave_up, int timer_ticks) {
  Retry made{.gives_up = timer_ticks != 0};
  if (made.gives_up) {
    emit(Expired, Timer).go_if(Equal, 1, gave_up);
    // It must reach its deadline within the calls for which the simulator follows a loop.
    emit(Sleep, Nowhere, timer_ticks <= 4 && one_in(3) ? 0 : 1);
    go(top);
    return made;
  }
  const int kind = below(8);
  if (kind == 3) emit(Tally, one_of({Own, Own, Z}));
  if (kind >= 4) emit(Increment, made.counter = one_of({Own, Own, Own, Z}));
  if (kind >= 5) {
    go_if(AtLeast, one_of({1, 2, 2, 3, 4, 5, 11, 20}), gave_up);
    made.gives_up = true;
  }
  if (style_.is_timed && made.gives_up && !one_in(3)) {
    emit(Sleep, Nowhere, 1);
  } else if (one_in(4)) {
    emit(Nap, Nowhere, style_.is_timed && one_in(3) ? 1 : 0);
  }
  go(top);
  return made;
}

void Writer::probe(Place flag, int value, Label found) {
  const Operation operation =
      flag == Data ? Load
                   : one_of({Load, Load, Load, Load, Load, CompareExchange, WeakCompareExchange, Exchange});
  if (operation == Load) return emit(Load, flag).go_if(Equal, value, found);
  // These take the flag down again.
  if (operation == Exchange) return emit(Exchange, flag, value == 0 ? 1 : 0).go_if(Equal, value, found);
  emit(operation, flag, one_of({value, value == 0 ? 1 : 0}), value).go_if(Equal, 1, found);
}

// How many turns fit in the time is not known, so they must change nothing.
void Writer::spin_by_the_clock(Place flag, int value, Label gave_up) {
  const Label found = label();
  emit(StartTimer);
  const Label top = here();
  emit(Load, flag).go_if(Equal, value, found);
  emit(Expired, Timer).go_if(Equal, 0, top);
  go(gave_up);
  bind(found);
}

Retry Writer::await(Place flag, int value, Label gave_up) {
  if (style_.is_timed && flag != Data && one_in(12)) {
    spin_by_the_clock(flag, value, gave_up);
    return {.gives_up = true};
  }
  const bool is_guarded = flag == Data || one_in(8);
  const bool counts_polls = is_guarded && one_in(3);
  const bool keeps_polls = counts_polls && one_in(2);
  const int timer_ticks = maybe_start_timer();
  const Label found = label();
  const Label top = here();
  if (is_guarded) emit(style_.guard == RwLock && !counts_polls ? ReadLock : Lock, style_.guard);
  if (counts_polls) emit(keeps_polls && timer_ticks == 0 ? Increment : Tally, Polls);
  probe(flag, value, found);
  if (is_guarded) emit(Unlock, style_.guard);

  const int sign_of_life = below(12);
  if (sign_of_life >= 10) emit(Store, Z, 1);
  if (sign_of_life == 11) emit(Store, Z, 0);
  if (sign_of_life == 9) emit(Load, flag == X ? Y : X).go_if(Equal, 1, gave_up);
  Retry made = retry(top, gave_up, timer_ticks);
  made.gives_up = made.gives_up || sign_of_life == 9;

  bind(found);
  if (keeps_polls && one_in(2)) emit(Load, Polls).react_to(one_of({2, 1, 3, 4}));
  if (is_guarded) emit(Unlock, style_.guard);
  return made;
}

void Writer::single_out_a_turn(const Retry& loop, Label target) {
  if (loop.counter != Nowhere && one_in(2))
    emit(Load, loop.counter).go_if(Equal, one_of({1, 2, 3, 4}), target);
}

}  // namespace shmcheck::oracle::loops
