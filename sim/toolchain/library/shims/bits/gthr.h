// std::recursive_mutex::unlock drops the EPERM that it gets if the caller does not hold the mutex. C11's
// mtx_unlock has the same precondition and no such error, so the checker reports the misuse there.
#pragma once
#pragma GCC system_header

#include_next <bits/gthr.h>

extern "C" int __shmcheck_unlock_held(pthread_mutex_t*) noexcept __asm__("mtx_unlock");

#define __gthread_recursive_mutex_unlock(mutex) \
  (__gthread_recursive_mutex_unlock(mutex) == 0 ? 0 : __shmcheck_unlock_held(mutex))
