// The lock in a segment's header, which passes to the next waiter when its holder dies.
#pragma once

#ifndef _WIN32
#include <pthread.h>
#endif

#include <cstdint>
#include <string_view>

#include "shmcheck/impl/base/result.hpp"

namespace shmcheck {

/// Lives in zeroed shared memory. Errors name `segment`.
class HeaderLock {
 public:
  Result<void> initialise(std::string_view segment);
  /// True if the last holder died with the lock.
  Result<bool> acquire(std::string_view segment);
  void release();

 private:
#ifdef _WIN32
  /// Together they name a kernel mutex.
  std::uint32_t creator_pid_;
  std::int64_t creation_tick_;
  std::int64_t serial_;
  /// The holder's handle of that mutex; null while the lock is free.
  void* holder_;
#else
  pthread_mutex_t mutex_;
#endif
};

}  // namespace shmcheck
