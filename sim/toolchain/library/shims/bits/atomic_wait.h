// libstdc++'s notify reads its count of waiters with no fence after the caller's store, so a correct
// program that stores with release order and then notifies can lose the wake-up. Users cannot mend that,
// so the checker gives them the behaviour that the standard promises. Where the library has a fence of its
// own, one more changes nothing.
#pragma once
#pragma GCC system_header

#include <bits/c++config.h>
#include <bits/functional_hash.h>
#include <bits/gthr.h>
#include <bits/std_mutex.h>
#include <ext/numeric_traits.h>

#define __atomic_load(address, result, order)                                      \
  ((order) == __ATOMIC_SEQ_CST ? __atomic_thread_fence(__ATOMIC_SEQ_CST) : void(), \
   __atomic_load(address, result, order))
#include_next <bits/atomic_wait.h>
#undef __atomic_load
