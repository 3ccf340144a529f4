// The standard library's atomics and locks count at the lines that use them.
#include <pthread.h>

#include <atomic>
#include <mutex>

namespace {

std::atomic<bool> flag;
std::mutex mutex;

void* work(void* is_unused) {
  flag = true;     // met
  mutex.lock();    // met
  mutex.unlock();  // met
  if (is_unused != nullptr) {
    flag.exchange(false);  // missed
    mutex.lock();          // missed
  }
  return nullptr;
}

}  // namespace

int main() {
  pthread_t thread{};
  pthread_create(&thread, nullptr, work, nullptr);
  work(nullptr);
  return pthread_join(thread, nullptr);
}
