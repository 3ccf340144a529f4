// Optimised, ~jthread has two locals of one name. Neither is read before it is set.
#include <atomic>
#include <thread>

int main() {
  static std::atomic<int> count;
  const auto count_up = [] {
    for (int turn = 0; turn < 3; ++turn) ++count;
  };
  const std::jthread first(count_up);
  const std::jthread second(count_up);
}
