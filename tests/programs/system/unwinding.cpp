// A thread that is cancelled, or calls pthread_exit, runs the destructors of its frames.
#include <pthread.h>
#include <unistd.h>

#include <cassert>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

#include "../choose.h"

namespace {

bool is_wrong;
std::string order;

struct Note {
  ~Note() { order += letter; }
  char letter;
};

void wait_in_frames() {
  const Note outer{'c'};
  try {
    const Note inner{'a'};
    pause();
  } catch (...) {
    order += 'b';
    if (!is_wrong) throw;
  }
}

void cancel_and_join(std::thread thread) {
  pthread_cancel(thread.native_handle());
  thread.join();
}

void through_catch() {
  cancel_and_join(std::thread(wait_in_frames));
  assert(order == "abc");
}

void releases_lock() {
  std::mutex mutex;
  cancel_and_join(std::thread([&] {
    std::unique_lock lock(mutex);
    if (is_wrong) lock.release();
    pause();
  }));
  const std::lock_guard lock(mutex);
}

void exits() {
  std::thread([] {
    thread_local const Note last{'c'};
    const Note outer{'b'};
    [] {
      const Note inner{'a'};
      pthread_exit(nullptr);
    }();
  }).join();
  assert(order == "abc");
}

}  // namespace

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  SCENARIO_OF(through_catch);
  SCENARIO_OF(releases_lock);
  SCENARIO_OF(exits);
  std::abort();
}
