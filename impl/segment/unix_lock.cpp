// The header's lock as a robust, process-shared mutex.
#include <cerrno>

#include "shmcheck/impl/segment/header_lock.hpp"

namespace shmcheck {

Result<void> HeaderLock::initialise(std::string_view segment) {
  pthread_mutexattr_t attributes;
  int code = pthread_mutexattr_init(&attributes);
  if (code != 0) return make_error("pthread_mutexattr_init", segment, code);
  code = pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  if (code == 0) code = pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  if (code == 0) code = pthread_mutex_init(&mutex_, &attributes);
  pthread_mutexattr_destroy(&attributes);
  if (code != 0) return make_error("pthread_mutex_init", segment, code);
  return {};
}

Result<bool> HeaderLock::acquire(std::string_view segment) {
  const int code = pthread_mutex_lock(&mutex_);
  if (code != 0 && code != EOWNERDEAD) return make_error("pthread_mutex_lock", segment, code);
  if (code == EOWNERDEAD) pthread_mutex_consistent(&mutex_);
  return code == EOWNERDEAD;
}

void HeaderLock::release() { pthread_mutex_unlock(&mutex_); }

}  // namespace shmcheck
