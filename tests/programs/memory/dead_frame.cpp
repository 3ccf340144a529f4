// A lambda outlives the local that it refers to. With an argument the function waits for the thread, or its
// latch.
#include <functional>
#include <latch>
#include <thread>

int seen;

namespace {

std::function<void()> make_task(bool waits) {
  int value = 42;
  const auto task = [&value] { seen = value; };
  if (!waits) return task;
  std::thread(task).join();
  return [] {};
}

std::thread start_and_wait() {
  int result;
  std::latch done(1);
  std::thread thread([&] {
    result = 1;
    done.count_down();
  });
  done.wait();
  seen = result;
  return thread;
}

}  // namespace

int main(int argc, char** /*argv*/) {
  std::thread thread(make_task(argc > 1));
  thread.join();
  start_and_wait().join();
}
