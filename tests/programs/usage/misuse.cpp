// The same mistakes, made through the C++ library.
#include <condition_variable>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "../choose.h"

static std::mutex mutex;
static std::recursive_mutex recursive;

static void destroy_under_waiter() {
  auto condition = std::make_unique<std::condition_variable>();
  bool is_waiting = false;
  std::thread waiter([&, &ready = *condition] {
    std::unique_lock lock(mutex);
    for (is_waiting = true;;) ready.wait(lock);
  });
  for (bool seen = false; !seen;) {
    const std::lock_guard lock(mutex);
    seen = is_waiting;
  }
  condition.reset();
  waiter.join();
}

static void wait_unlocked() {
  std::unique_lock lock(mutex, std::defer_lock);
  std::condition_variable().wait(lock);
}

int main(int argc, char** argv) {
  SCENARIO("foreign", (mutex.lock(), std::thread([] { mutex.unlock(); }).join()));
  SCENARIO("recursive", (recursive.lock(), std::thread([] { recursive.unlock(); }).join()));
  SCENARIO("shared", std::shared_mutex().unlock_shared());
  SCENARIO_OF(destroy_under_waiter);
  SCENARIO_OF(wait_unlocked);
  return 2;
}
