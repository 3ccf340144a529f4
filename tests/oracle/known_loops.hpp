// Programs with loops whose answers follow from a moment's thought.
#pragma once

namespace shmcheck::oracle::loops {

struct KnownLoop {
  const char* name;
  const char* line;
  /// The number of final states, and the kinds of bug.
  const char* must;
  /// If it differs.
  const char* may = nullptr;
};

inline constexpr KnownLoop known_loops[] = {
    {"a wait", "threads rc11 none | store x 1 | load x ==0 ->0", "1"},
    {"a flag that comes and goes", "threads rc11 none | store x 1, store x 0 | load x ==0 ->0", "1 hangs"},
    {"three tries, and giving up", "threads rc11 none | store x 1 | load x ==1 ->2, increment own <2 ->0",
     "4"},
    {"a bug in one middle turn",
     "threads rc11 none | store x 1 | load x ==1 ->2, increment own <19 ->0, load own ==3 ->fail", "5 fails"},
    {"counting for ever", "threads rc11 none | load y | increment z, load x ==0 ->0", "0 hangs"},
    {"looking for sleepers too early",
     "threads rc11 none | load y ==0 ->2, unlock bell, store x 1 | "
     "load x ==1 ->5, increment own <1 ->0, store y 1, load x ==1 ->5, lock bell",
     "3 hangs"},

    {"counted polls under a mutex",
     "threads rc11 none | lock mutex, store data 1, unlock mutex | "
     "lock mutex, tally polls, load data ==1 ->5, unlock mutex, jump ->0, unlock mutex",
     "1"},
    {"starving on a lock that two pollers share",
     "threads rc11 none | lock checked_lock, store x 1, unlock checked_lock | "
     "lock checked_lock, unlock checked_lock, load x ==0 ->0 | lock checked_lock, unlock checked_lock, load "
     "x ==0 ->0",
     "1"},
    {"a ticket lock serves in order",
     "threads sc none | lock ticket_lock, load x ==0 ->1, unlock ticket_lock | store x 1, lock ticket_lock, "
     "unlock ticket_lock",
     "1"},
    {"readers share a lock",
     "threads sc none | read_lock rwlock, store x 1, load y ==0 ->2, unlock rwlock | "
     "read_lock rwlock, store y 1, load x ==0 ->2, unlock rwlock",
     "1"},
    {"waiting for a flag that blinks",
     "threads rc11 none | load y ==0 ->0, store x 1 | store y 1, store y 0, load x ==0 ->0", "1"},
    {"raising and lowering",
     "threads rc11 none | store x 1, load y ==0 ->4, store x 0, jump ->0, store x 0 | "
     "store y 1, load x ==0 ->4, store y 0, jump ->0, store y 0",
     "1 livelocks"},
    {"one of the two insists",
     "threads rc11 none | store x 1, load y ==1 ->1, store x 0 | store y 1, load x ==0 ->4, store y 0, jump "
     "->0, store y 0",
     "1"},
    {"a third thread could end the retries",
     "threads sc none | store x 1, load y ==0 ->4, store x 0, load z ==0 ->0, store x 0 | "
     "store y 1, load x ==0 ->4, store y 0, load z ==0 ->0, store y 0 | store z 1",
     "1"},
    {"two locks in opposite orders, with back-off",
     "threads sc none | lock mutex, try_lock other_mutex ==0 ->4, unlock mutex, jump ->0, unlock "
     "other_mutex, unlock mutex | "
     "lock other_mutex, try_lock mutex ==0 ->4, unlock other_mutex, jump ->0, unlock mutex, unlock "
     "other_mutex",
     "1 livelocks"},

    {"a weak compare-exchange, once", "threads rc11 none | weak_cas x 1 from0 ==0 ->fail", "1 fails"},
    {"a weak compare-exchange in a loop", "threads rc11 none | weak_cas x 1 from0 ==0 ->0", "1"},
    {"`if` round a condition wait",
     "threads rc11 none | lock mutex, store data 1, signal, unlock mutex | "
     "lock mutex, load data ==1 ->3, wait, load data ==0 ->fail, unlock mutex",
     "1 fails"},
    {"a spurious wake-up does not excuse a missing signal",
     "threads rc11 none | lock mutex, store data 1, unlock mutex | lock mutex, load data ==1 ->4, wait, jump "
     "->1, unlock mutex",
     "1 hangs"},

    {"publication, relaxed",
     "threads rc11 none | store y 1 relaxed, store x 1 relaxed | load x sync ==0 ->0, load y relaxed ==0 "
     "->fail",
     "1 fails"},
    {"publication, with release and acquire",
     "threads rc11 none | store y 1 relaxed, store x 1 sync | load x sync ==0 ->0, load y relaxed ==0 ->fail",
     "1"},
    {"an update continues a release sequence",
     "threads rc11 none | store y 1 relaxed, store x 1 sync | cas x 2 from1 relaxed ==0 ->0 | "
     "load x sync !=2 ->0, load y relaxed ==0 ->fail",
     "1"},
    {"2+2W", "threads rc11 none | store x 1 sync, store y 2 sync | store y 1 sync, store x 2 sync", "4"},
    {"TSO lies between SC and RC11",
     "threads tso none | store x 1 sync, load y sync ==0 ->3, note 0 | store y 1 sync, load x sync ==0 ->3, "
     "note 0",
     "3", "4"},

    {"a short sleep orders nothing", "threads rc11 none | store x 1 | sleep 1, load x ==0 ->fail", "1 fails"},
    {"a sleep of one second may", "threads rc11 none | store x 1 | sleep 2, load x ==0 ->fail", "1",
     "1 fails"},
    {"a long sleep does", "threads rc11 none | store x 1 | sleep 8, load x ==0 ->fail", "1"},
    {"but for a fault", "threads sc timeouts | store x 1 | sleep 8, load x ==0 ->fail", "1 fails"},
    {"sleeps that add up",
     "threads rc11 none | store x 1 | load x ==1 ->5, increment own >=11 ->fail, sleep 1, jump ->0", "3",
     "4"},
    {"giving up on a sleeper",
     "threads rc11 none | sleep 14, store x 1 | load x ==1 ->5, increment own >=1 ->fail, sleep 1, jump ->0",
     "0 fails"},
    {"a spinner does not keep a sleeper asleep", "threads rc11 none | sleep 8, store x 1 | load x ==0 ->0",
     "1"},
    {"a time-out does not pass a thread that can run",
     "threads rc11 none | load x, load x, unlock bell | start_timer 4, timed_lock bell ==1 ->fail", "1"},
    {"a time-out passes a sleeper",
     "threads rc11 none | sleep 14, unlock bell | start_timer 4, timed_lock bell ==1 ->fail", "0 fails"},
    {"a time-out as a fault", "threads sc timeouts | unlock bell | start_timer 4, timed_lock bell ==1 ->fail",
     "1 fails"},
    {"a lease",
     "threads rc11 none | store x 1, expired lease ==1 ->3, exchange y 1 ==1 ->fail | "
     "sleep 1, expired lease ==0 ->4, load x ==1 ->4, exchange y 1 ==1 ->fail",
     "2"},
    {"a lease that is checked first",
     "threads rc11 none | expired lease ==1 ->3, store x 1, exchange y 1 ==1 ->fail | "
     "sleep 1, expired lease ==0 ->4, load x ==1 ->4, exchange y 1 ==1 ->fail",
     "2 fails", "3 fails"},

    {"a holder that is killed",
     "processes rc11 crash | lock exchange_lock, unlock exchange_lock | lock exchange_lock, unlock "
     "exchange_lock",
     "3 hangs"},
};

/// Programs that random generation reaches only once in thousands. The oracle gives their answers.
inline constexpr const char* rare_loops[] = {
    // A write that comes too late to revisit a waiter.
    "threads sc none | sleep 1, store x 1 | sleep 1, load x !=1 ->3, note 3, sleep 2, load x !=0 ->6, note 0 "
    "| load x !=1 ->2, note 0",
    // A blinking flag while its reader sleeps.
    "threads sc none | sleep, cas y 1 from1 ==1 ->5, increment own >=5 ->8, sleep 1, jump ->1, load own ==3 "
    "->fail, store y 0, jump ->9, note 1, load y ==1 ->12, nap 1, jump ->9, store x 1 | store y 1, store y "
    "0, load x ==1 ->4, jump ->0",
    // A poller that must keep up with a sleeper.
    "threads sc none | sleep 2, store y 1, lock mutex, store data 1, unlock mutex, sleep, lock mutex, store "
    "data 0, unlock mutex | lock mutex, load data ==1 ->4, unlock mutex, jump ->0, unlock mutex, load y !=0 "
    "->7, note 0",
    // A counting loop that misses one write, and sees the next.
    "threads rc11 none | sleep 2, store y 1, store x 1, sleep 1, store x 0 | load x ==1 ->3, increment own, "
    "jump ->0, load own ==1 ->6, load y !=0 ->6, note 3",
    // Two loops that work, and look ahead together.
    "threads sc none | load y ==1 ->4, store z 1, increment z >=2 ->5, jump ->0, jump ->6, note 2, store x 1 "
    "| store y 1, store y 0, load x ==1 ->4, jump ->0",
    // A livelock beside counters.
    "threads sc none | store x 1 sync, load y sync ==0 ->4, tally z, jump ->0, store x 0 relaxed | store y 1 "
    "relaxed, load x relaxed ==0 ->5, store y 0 relaxed, tally z, jump ->0, store y 0 relaxed",
    // A livelock beside a waiter.
    "threads sc none | store x 1, load y ==0 ->4, store x 0, jump ->0, store x 0, store z 2 | store y 1, "
    "load x ==0 ->4, store y 0, jump ->0, store y 0 | load z ==2 ->2, jump ->0",
    // A time-out fault after a spurious wake-up.
    "threads tso timeouts | sleep 1, lock mutex, store data 1, unlock mutex | start_timer 2, lock mutex, "
    "load data ==1 ->5, timed_wait ==1 ->5, jump ->2, load data ==0 ->fail, unlock mutex",
    // A hang behind a loop that is past its bound.
    "threads sc none | sleep 8, lock mutex, store data 1, sleep 1, unlock mutex, lock mutex, load data ==3 "
    "->10, unlock mutex, tally own, jump ->5, unlock mutex | start_timer 4, lock mutex, load data ==1 ->7, "
    "unlock mutex, expired timer ==1 ->12, sleep, jump ->1, unlock mutex, lock mutex, store data 2, unlock "
    "mutex, jump ->13, note 1 | lock mutex, load data ==2 ->4, unlock mutex, jump ->0, unlock mutex, lock "
    "mutex, store data 3, unlock mutex",
    // A spurious wake-up must not outlast a deadline.
    "processes tso none | sleep 14, lock mutex, store data 1, broadcast, unlock mutex | start_timer 1, lock "
    "mutex, load data ==1 ->5, timed_wait ==1 ->5, jump ->2, load data !=0 ->7, note 0, store data 0, unlock "
    "mutex",
    // A spurious wake-up that could come seconds later.
    "threads tso none | sleep 8, lock mutex, store data 1, unlock mutex | lock mutex, load data ==1 ->3, "
    "wait, load data !=0 ->5, note 0, unlock mutex",
    // Two endless loops compete for one flag.
    "threads rc11 none | sleep 14, store y 1, store x 1 | load x ==1 ->5, store z 1, store z 0, increment "
    "own, jump ->0, load y !=0 ->7, note 3 | lock mutex, tally polls, weak_cas x from1 ==1 ->5, unlock "
    "mutex, jump ->0, unlock mutex, load y ==0 ->fail",
    // A loop gives up beside a waiter.
    "threads rc11 none | sleep 2, store y 1, store x 1 | store z 1, start_timer 2, load x ==1 ->8, store z "
    "1, store z 0, expired timer ==1 ->10, sleep, jump ->2, load y ==0 ->fail, jump ->11, jump ->fail | load "
    "x ==1 ->2, jump ->0, load y !=0 ->4, note 0",
    // A script in which a skipped loop reads an old write.
    "threads tso timeouts | start_timer 11, weak_cas y from1 ==1 ->5, expired timer ==1 ->6, sleep 1, jump "
    "->1, jump ->7, note 2 | store y 1, load x ==1 ->4, tally z, jump ->0",
    // Failed turns that stay in the graph.
    "threads tso none | lock rwlock, store data 1, unlock rwlock, read_lock rwlock, load data ==2 ->8, "
    "unlock rwlock, nap, jump ->3, unlock rwlock | read_lock rwlock, load data ==1 ->4, unlock rwlock, jump "
    "->0, unlock rwlock, lock rwlock, store data 2, unlock rwlock",
};

}  // namespace shmcheck::oracle::loops
