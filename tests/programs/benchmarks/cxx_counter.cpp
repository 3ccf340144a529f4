// cases/counter.c as it would be written in C++. With -DSTREAMS the program has the standard streams too.
#include <atomic>
#include <cassert>
#include <thread>
#include <vector>
#ifdef STREAMS
#include <iostream>
#endif

int main() {
  constexpr int thread_count = 5;
  constexpr int additions = 2;
  std::atomic<int> counter = 0;
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (int index = 0; index < thread_count; ++index) {
    threads.emplace_back([&counter] {
      for (int turn = 0; turn < additions; ++turn) counter.fetch_add(1, std::memory_order_relaxed);
    });
  }
  for (std::thread& thread : threads) thread.join();
  assert(counter == thread_count * additions);
}
