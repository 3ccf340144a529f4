// Splits the tree breadth first, into so many pieces that dealing them out evens out the shards. Splitting
// the piece that a random probe finds largest does worse: large subtrees hang on thin paths that probes miss.
#include "shmcheck/sim/search/partition.hpp"

#include <algorithm>
#include <deque>

#include "shmcheck/sim/base/hash.hpp"

namespace shmcheck::sim {

Partition divide(Exhaustive& search, const model::Shard& shard, FunctionRef<bool()> run_top) {
  constexpr std::size_t pieces_per_shard = 1024;
  constexpr std::size_t most_bytes = std::size_t{512} << 20;
  const std::size_t enough = pieces_per_shard * std::max(shard.count, 4U);
  // A tree that is long and thin never has that many pieces at once.
  const std::uint64_t most_runs = 8 * enough;

  Partition partition;
  const auto note = [&](std::uint64_t fact) { partition.digest = scramble(combine(partition.digest, fact)); };
  std::deque<std::vector<std::byte>> pieces;
  std::size_t bytes = 0;
  bool is_ready = true;
  for (std::uint64_t runs = 0; is_ready && bytes < most_bytes && runs < 2 * most_runs; ++runs) {
    if (!run_top()) return {};
    note(search.graph().size());
    while (bytes < most_bytes) {
      std::vector<std::byte> piece = search.give_work();
      if (piece.empty()) break;
      note(piece.size());
      bytes += piece.size();
      pieces.push_back(std::move(piece));
    }
    // `give_work` never gives away the last way, so that way is followed to its end here.
    is_ready = search.advance();
    while (!is_ready && !pieces.empty() && pieces.size() < enough && runs < most_runs) {
      search.take_work(pieces.front());
      bytes -= pieces.front().size();
      pieces.pop_front();
      is_ready = search.advance();
    }
  }

  partition.keeps_rest = is_ready && shard.index == 0;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    // Each round starts at another shard, or one could get the largest of every family of pieces.
    const std::uint64_t owner = (index + scramble(index / shard.count) % shard.count) % shard.count;
    if (owner == shard.index) partition.pieces.push_back(std::move(pieces[index]));
  }
  return partition;
}

}  // namespace shmcheck::sim
