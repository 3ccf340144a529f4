/* The language of the programs with loops, for the interpreter in C and for the tests in C++.
 *
 * An instruction acts on a place, compares its result with a number, and jumps if the comparison holds. No
 * register carries a result further, so a turn of a loop changes only what the program says that it does. */
#pragma once

enum {
  MaxThreads = 3,
  MaxInstructions = 24,
  /* A jump to here is a failed assertion. */
  FailTarget = 25,
  /* Final states show larger values as this one. */
  LargestReported = 5,
};

/* Whatever accesses a variable has the old value as its result, unless noted. */
enum __attribute__((packed)) Operation {
  /* Does nothing but jump. */
  Jump,
  /* Sets bit `operand` of the thread's notes, which are part of the final state. */
  Note,
  Load,
  Store,
  Exchange,
  Increment,
  Decrement,
  /* These two give 1 if they succeed. */
  CompareExchange,
  WeakCompareExchange,
  /* Counts in a variable that nothing reads, of the same kind as `Own`, `Polls` or `Z`. */
  Tally,
  Lock,
  ReadLock,
  /* These two, and `TimedWait`, give 1 if they fail. */
  TryLock,
  TimedLock,
  Unlock,
  /* On the one condition variable, which goes with `Mutex`. */
  Wait,
  TimedWait,
  Signal,
  Broadcast,
  /* For `operand` ticks of half a second, or 4 ms if 0. A `Nap` may be in a turn that changes
   * nothing, so nothing may rest on the time that it takes. */
  Nap,
  Sleep,
  /* Sets the thread's `Timer` to 100 ms less than `operand` ticks, or to 100 microseconds if 0. The timed
   * waits last until it runs out. */
  StartTimer,
  /* Reads the clock, and gives 1 if the `Timer` or the `Lease` has run out. */
  Expired,
};

enum __attribute__((packed)) Place {
  /* Atomic words. */
  X,
  Y,
  Z,
  /* Plain variables, which need a lock. */
  Data,
  Polls,
  /* On the thread's stack. */
  Own,
  Mutex,
  OtherMutex,
  PthreadSpinLock,
  /* Taken by exchange. The first is released by a store, the second by a compare-exchange. */
  ExchangeLock,
  CheckedLock,
  /* Taken by a weak compare-exchange, after a load has found it free. */
  CompareLock,
  TicketLock,
  RwLock,
  /* Semaphores that start at 1 and at 0. */
  Semaphore,
  Bell,
  Timer,
  /* Starts before the threads do, as a timer of one tick. */
  Lease,
  Nowhere,
};

/* `Synchronising` is acquire, release or both, as the access allows. */
enum __attribute__((packed)) Strength { SeqCst, Synchronising, Relaxed };

enum __attribute__((packed)) Test { Never, Always, Equal, Unequal, Less, AtLeast };

/* As an argument of the interpreter, each byte is a letter, with `a` for 0. */
struct Instruction {
  enum Operation operation;
  enum Place place;
  enum Strength strength;
  unsigned char operand;
  /* By a compare-exchange. */
  unsigned char expected;
  enum Test test;
  unsigned char compared;
  unsigned char target;
};
