// Atomics that libatomic guards with a lock of each process's own, so that they are not atomic between
// processes. The argument picks one.
#include <array>
#include <atomic>
#include <string_view>

std::atomic<std::array<long, 5>> large;
std::atomic<std::array<char, 3>> odd;

int main(int /*count*/, char** arguments) {
  if (std::string_view(arguments[1]) == "large") return static_cast<int>(large.load()[0]);
  return odd.load()[0];
}
