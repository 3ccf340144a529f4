// The C++ thread library, used rightly and wrongly. The first argument names the scenario.
#include <atomic>
#include <barrier>
#include <cassert>
#include <condition_variable>
#include <future>
#include <latch>
#include <memory>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <string_view>
#include <thread>

namespace {

using namespace std::chrono_literals;

int data = 0;

template <class... Bodies>
void together(Bodies... bodies) {
  std::thread threads[] = {std::thread(bodies)...};
  for (std::thread& thread : threads) thread.join();
}

void locks() {
  std::mutex mutex;
  const auto add = [&] {
    const std::scoped_lock lock(mutex);
    ++data;
  };
  together(add, add, add);
  assert(data == 3);
}

template <class WritersLock>
void shared_locks() {
  std::shared_mutex mutex;
  together(
      [&] {
        WritersLock lock(mutex);
        ++data;
      },
      [&] {
        std::shared_lock lock(mutex);
        assert(data <= 1);
      });
}

template <class Condition>
void conditions() {
  std::mutex mutex;
  Condition condition;
  std::jthread setter([&] {
    const std::scoped_lock lock(mutex);
    data = 1;
    condition.notify_one();
  });
  std::unique_lock lock(mutex);
  condition.wait(lock, [] { return data == 1; });
  assert(!condition.wait_for(lock, 1ms, [] { return data == 2; }));
}

void stopping() {
  std::mutex mutex;
  std::condition_variable_any condition;
  std::jthread worker([&](std::stop_token token) {
    std::unique_lock lock(mutex);
    assert(!condition.wait(lock, token, [] { return false; }));
  });
}

void once() {
  std::once_flag flag;
  const auto use = [&] {
    std::call_once(flag, [] { ++data; });
    assert(data == 1);
  };
  together(use, use);
}

void statics() {
  const auto use = [] {
    static const int value = ++data;
    assert(value == 1);
  };
  together(use, use, use);
}

void throwing_statics() {
  const auto use = [] {
    try {
      static const int value = ++data == 1 ? throw 0 : data;
      assert(value == 2);
    } catch (int) {
    }
  };
  together(use, use);
  assert(data == 2);
}

void promises() {
  std::promise<int> promise;
  std::future<int> future = promise.get_future();
  std::jthread setter([&] {
    data = 1;
    promise.set_value(2);
  });
  assert(future.get() == 2 && data == 1);
}

void tasks() {
  std::future<int> sum = std::async(std::launch::async, [] { return ++data; });
  assert(sum.get() == 1 && data == 1);
}

void latches() {
  std::latch latch(1);
  together([&] { ++data, latch.count_down(); }, [&] { latch.wait(), ++data; });
}

void barriers() {
  std::barrier barrier(2, []() noexcept { ++data; });
  const auto meet = [&] {
    barrier.arrive_and_wait();
    assert(data == 1);
  };
  together(meet, meet);
}

void semaphores() {
  std::counting_semaphore<2> semaphore(0);
  together([&] { ++data, semaphore.release(); }, [&] { semaphore.acquire(), ++data; });
}

void atomic_waits(bool notifies) {
  std::atomic<int> flag = 0;
  together([&] { flag.wait(0), ++data; },
           [&] {
             ++data;
             flag = 1;
             if (notifies) flag.notify_one();
           });
}

void shared_pointers(bool writes) {
  auto pointer = std::make_shared<int>(1);
  const auto use = [writes](std::shared_ptr<int> own) { writes ? ++*own : *own; };
  std::jthread first(use, pointer);
  std::jthread second(use, std::move(pointer));
}

void thread_locals() {
  static std::atomic<int> total = 0;
  struct Tally {
    int count = 0;
    ~Tally() { total += count; }
  };
  const auto count = [] {
    thread_local Tally tally;
    assert(++tally.count == 1);
  };
  together(count, count);
  assert(total == 2);
}

void* exit_thread(void* holds_lock) {
  static std::mutex mutex;
  if (holds_lock == nullptr) pthread_exit(nullptr);
  const std::scoped_lock lock(mutex);
  pthread_exit(nullptr);
}

void exits(bool holds_lock) {
  pthread_t thread;
  pthread_create(&thread, nullptr, exit_thread, holds_lock ? &data : nullptr);
  pthread_join(thread, nullptr);
}

/// A shortage of memory must not end either throw.
void throws_number() {
  try {
    std::rethrow_exception(std::make_exception_ptr(7));
  } catch (const int number) {
    assert(number == 7);
  }
}

struct Scenario {
  std::string_view name;
  void (*run)();
};

constexpr Scenario scenarios[] = {
    {"mutex", locks},
    {"no-mutex", [] { together([] { ++data; }, [] { ++data; }); }},
    {"not-joined", [] { std::thread([] {}); }},
    {"shared-mutex", shared_locks<std::unique_lock<std::shared_mutex>>},
    {"shared-mutex-shared-writer", shared_locks<std::shared_lock<std::shared_mutex>>},
    {"condition", conditions<std::condition_variable>},
    {"condition-any", conditions<std::condition_variable_any>},
    {"stop-token", stopping},
    {"call-once", once},
    {"static", statics},
    {"static-throwing", throwing_statics},
    {"promise", promises},
    {"async", tasks},
    {"latch", latches},
    {"barrier", barriers},
    {"semaphore", semaphores},
    {"atomic-wait", [] { atomic_waits(true); }},
    {"atomic-wait-unnotified", [] { atomic_waits(false); }},
    {"shared-ptr", [] { shared_pointers(false); }},
    {"shared-ptr-written", [] { shared_pointers(true); }},
    {"throw", throws_number},
    {"thread-local", thread_locals},
    {"exit", [] { exits(false); }},
    {"exit-past-destructor", [] { exits(true); }},
};

}  // namespace

int main(int argc, char** argv) {
  for (const Scenario& scenario : scenarios) {
    if (argc > 1 && scenario.name == argv[1]) return scenario.run(), 0;
  }
  std::abort();
}
