// One thread swaps the bytes of an array with vector instructions. Another touches one word in the middle of
// its `source` or of its `target`, or the word just `beyond` the target.
#include <pthread.h>

#include <array>
#include <cassert>
#include <cstdint>
#include <string_view>

// Included, so that the compiler under test instruments it.
#include "shmcheck/impl/codec/byte_order.cpp"

namespace {

constexpr std::size_t words = 64;
std::array<std::uint32_t, words + 1> source = {0, 0x01020304};
std::array<std::uint32_t, words + 2> target;

void* touch(void* word) {
  *static_cast<std::uint32_t*>(word) = 1;
  return nullptr;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view where = argv[1];
  pthread_t thread{};
  pthread_create(&thread, nullptr, touch,
                 where == "source" ? &source[31] : &target[where == "target" ? 31 : words + 1]);
  shmcheck::codec::detail::convert_array<std::uint32_t>(&target[1], &source[1], words);
  pthread_join(thread, nullptr);
  assert(target[1] == 0x04030201);
}
