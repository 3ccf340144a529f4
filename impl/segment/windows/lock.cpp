// The header's lock on Windows, where a mutex cannot live in shared memory: the header names a kernel mutex.
//
// That mutex exists only while somebody holds or awaits it, so Windows may forget that it was abandoned.
// The header remembers: a holder that dies leaves `holder_` set.
#include <atomic>
#include <utility>

#include "shmcheck/impl/segment/header_lock.hpp"
#include "shmcheck/impl/segment/windows/system.hpp"

namespace shmcheck {

Result<void> HeaderLock::initialise(std::string_view /*segment*/) {
  // The clock tells apart processes that had the same pid, and the count the locks of one process.
  static std::atomic<std::int64_t> locks_made = 0;
  LARGE_INTEGER now{};
  QueryPerformanceCounter(&now);
  creator_pid_ = GetCurrentProcessId();
  creation_tick_ = now.QuadPart;
  serial_ = locks_made++;
  return {};
}

Result<bool> HeaderLock::acquire(std::string_view segment) {
  const Result<windows::LocalMemory> rights = windows::owner_only(segment);
  if (!rights) return rights.error();
  SECURITY_ATTRIBUTES attributes{sizeof attributes, rights->get(), FALSE};
  const auto name = FixedString<79>::of("shmcheck-lock-", creator_pid_, '-', creation_tick_, '-', serial_);
  windows::UniqueHandle mutex(CreateMutexA(&attributes, FALSE, name.c_str()));
  if (!mutex) return windows::system_error("CreateMutex", segment);
  if (WaitForSingleObject(mutex.get(), INFINITE) == WAIT_FAILED) {
    return windows::system_error("WaitForSingleObject", segment);
  }
  return std::exchange(holder_, mutex.release()) != nullptr;
}

void HeaderLock::release() {
  const windows::UniqueHandle mutex(std::exchange(holder_, nullptr));
  ReleaseMutex(mutex.get());
}

}  // namespace shmcheck
