// std::threads that add to a total under a mutex, and count their visits. With an argument, each has a number
// of its own, and the first must come first, which it need not.
#include <atomic>
#include <cassert>
#include <mutex>
#include <thread>
#include <vector>

int main(int argc, char** /*argv*/) {
  constexpr int thread_count = 6;
  std::mutex mutex;
  int total = 0;
  std::atomic<int> visits = 0;
  std::vector<std::thread> threads;
  for (int index = 0; index < thread_count; ++index) {
    threads.emplace_back([&, number = argc > 1 ? index : -1] {
      ++visits;
      const std::lock_guard lock(mutex);
      assert(number != 0 || total == 0);
      ++total;
    });
  }
  for (std::thread& thread : threads) thread.join();
  assert(total == thread_count && visits == thread_count);
}
