// Starts a node. Then, in each round, every rank writes its block, passes the barrier and checks all blocks.
// Usage: barrier_rounds [ROUNDS]
#undef NDEBUG
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <span>

#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/impl/bootstrap/node.hpp"

namespace {

std::uint64_t stamp(std::uint32_t round, std::size_t local_rank) {
  return (std::uint64_t{round} + 1) << 32 | local_rank;
}

shmcheck::Result<void> run(std::uint32_t rounds) {
  const auto session = shmcheck::Session::join();
  if (!session) return session.error();
  auto node = shmcheck::Node::start(*session);
  if (!node) return node.error();

  for (std::uint32_t round = 0; round < rounds; ++round) {
    // Slots alternate: a fast rank writes the next round's while a slow one still reads this round's.
    const std::size_t slot = round % 2 * sizeof(std::uint64_t);
    const std::uint64_t own = stamp(round, node->local_rank());
    if (auto put = node->put(std::as_bytes(std::span(&own, 1)), slot); !put) return put;
    if (auto met = node->barrier(); !met) return met;
    for (std::size_t peer = 0; peer < node->local_size(); ++peer) {
      std::uint64_t seen = 0;
      if (auto got = node->get(peer, std::as_writable_bytes(std::span(&seen, 1)), slot); !got) return got;
      assert(seen == stamp(round, peer));
    }
  }
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const auto rounds = shmcheck::parse_number<std::uint32_t>(argc > 1 ? argv[1] : "2");
  if (!rounds) {
    std::fprintf(stderr, "usage: barrier_rounds [ROUNDS]\n");
    return 2;
  }
  const shmcheck::Result<void> result = run(*rounds);
  if (!result) std::fprintf(stderr, "%s\n", result.error().message().c_str());
  return result ? 0 : 1;
}
