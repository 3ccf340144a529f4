// Threads whose functions are equal when they start. Then their parent changes the first one's, and expects
// that thread to draw the first ticket.
#include <atomic>
#include <cassert>
#include <thread>
#include <vector>

namespace {

std::atomic<bool> may_start;
std::atomic<int> tickets;

struct Task {
  explicit Task(Task** place) : latest(place) {}
  Task(Task&& other) noexcept : latest(other.latest) { *latest = this; }

  void operator()() const {
    while (!may_start) {
    }
    const int ticket = tickets++;
    assert(is_chosen == 0 || ticket == 0);
  }

  Task** latest;
  long is_chosen = 0;
};

}  // namespace

int main() {
  Task* latest = nullptr;
  Task* first = nullptr;
  std::vector<std::thread> threads;
  for (int index = 0; index < 3; ++index) {
    threads.emplace_back(Task(&latest));
    if (index == 0) first = latest;
  }
  first->is_chosen = 1;
  may_start = true;
  for (std::thread& thread : threads) thread.join();
}
