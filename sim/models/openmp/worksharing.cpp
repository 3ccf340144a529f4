// Members take their pieces by relaxed updates, so that taking one orders no memory.
#include "shmcheck/sim/models/openmp/worksharing.hpp"

#include <algorithm>

#include "shmcheck/sim/models/pthread/misuse.hpp"

namespace shmcheck::sim::openmp {
namespace {

Member& own_member() { return *current_task().member; }

Cell& cell_of_construct(Team::Use use, std::uint64_t index = 0) {
  return own_member().team->cell(use, own_member().constructs, index);
}

std::optional<Chunk> take_shared_chunk(const Loop& loop, std::uint32_t members) {
  assume("OpenMP deals out the chunks of a loop, and sections, in their order.");
  std::optional<Chunk> chunk;
  update(cell_of_construct(Team::Use::Progress), Order::Relaxed, [&](Value taken) -> std::optional<Value> {
    const auto begin = static_cast<std::uint64_t>(taken);
    const std::uint64_t left = loop.count - begin;
    const std::uint64_t share = loop.schedule == Schedule::Guided ? iterations_in(left, members) : 1;
    chunk = {begin, begin + std::min(left, std::max(loop.chunk_size, share))};
    if (left == 0) chunk.reset();
    return chunk ? std::optional<Value>(chunk->end) : std::nullopt;
  });
  return chunk;
}

// The cell at a chunk's end holds this once the chunk's ordered regions have run. If it had none, the cell
// holds `ran_regions + 1 +` its beginning instead, and orders nothing.
constexpr Value ran_regions = 1;

void pass_order_on(Member& member) {
  if (!member.ordered_chunk) return;
  const Chunk chunk = *std::exchange(member.ordered_chunk, std::nullopt);
  Cell& end = cell_of_construct(Team::Use::ChunkEnd, chunk.end);
  member.ordered_regions != 0 ? store(end, ran_regions, Order::Release)
                              : store(end, ran_regions + 1 + chunk.begin);
}

}  // namespace

std::optional<Chunk> static_chunk(const Loop& loop, const Member& member, std::uint64_t taken) {
  const std::uint64_t members = member.team->size();
  if (loop.chunk_size != 0) {
    const std::uint64_t index = taken * members + member.number;
    if (index >= iterations_in(loop.count, loop.chunk_size)) return std::nullopt;
    const std::uint64_t begin = index * loop.chunk_size;
    return Chunk{begin, begin + std::min(loop.chunk_size, loop.count - begin)};
  }
  const auto begin_of = [&](std::uint64_t number) {
    return loop.count / members * number + std::min(number, loop.count % members);
  };
  const Chunk chunk{begin_of(member.number), begin_of(member.number + 1)};
  return taken == 0 && chunk.begin != chunk.end ? std::optional(chunk) : std::nullopt;
}

void begin_loop(const Loop& loop) {
  Member& member = own_member();
  ++member.constructs;
  member.loop = loop;
  member.chunks_taken = 0;
}

std::optional<Chunk> next_chunk(std::string_view operation) {
  begin_construct(operation);
  Member& member = own_member();
  pass_order_on(member);
  const std::optional<Chunk> chunk = member.loop.schedule == Schedule::Static
                                         ? static_chunk(member.loop, member, member.chunks_taken++)
                                         : take_shared_chunk(member.loop, member.team->size());
  if (member.loop.is_ordered) std::tie(member.ordered_chunk, member.ordered_regions) = std::pair(chunk, 0);
  chunk ? describe("(takes {} to {})", chunk->begin, chunk->end - 1) : describe("(none is left)");
  return chunk;
}

// For any two sections, some choice puts them on different members. None gets several while another gets
// none.
Chunk take_sections(std::uint64_t count) {
  begin_construct("omp sections");
  assume("Each OpenMP thread gets one run of neighbouring sections, as Clang's code demands.");
  ++own_member().constructs;
  const std::uint32_t members = own_member().team->size();
  Chunk chunk{};
  update(cell_of_construct(Team::Use::Progress), Order::Relaxed, [&](Value state) {
    const auto arrived = static_cast<std::uint32_t>(state % members);
    chunk.begin = static_cast<std::uint64_t>(state / members);
    const auto left = static_cast<std::uint32_t>(count - chunk.begin);
    const std::uint32_t later = members - arrived - 1;
    const std::uint32_t most = left - std::min(left, later);
    chunk.end = chunk.begin + (later == 0 ? left : most > 1 ? 1 + choose(most) : std::min(left, 1U));
    return std::optional(Value{chunk.end} * members + arrived + 1);
  });
  return chunk;
}

void begin_ordered() {
  begin_construct("omp ordered");
  const Member& member = own_member();
  if (!member.ordered_chunk)
    end_with_misuse("omp ordered", "outside an ordered loop, or twice in one iteration");
  if (member.ordered_regions != 0) return;
  for (std::uint64_t end = member.ordered_chunk->begin; end != 0;) {
    const Value earlier = await_once(cell_of_construct(Team::Use::ChunkEnd, end));
    end = earlier == ran_regions ? 0 : static_cast<std::uint64_t>(earlier - ran_regions - 1);
  }
}

void end_ordered() {
  begin_construct("end of omp ordered");
  Member& member = own_member();
  const std::optional<Chunk>& chunk = member.ordered_chunk;
  if (chunk && ++member.ordered_regions == chunk->end - chunk->begin) pass_order_on(member);
}

bool begin_single() {
  begin_construct("omp single");
  ++own_member().constructs;
  const auto claim = [](Value is_taken) { return is_taken == 0 ? std::optional<Value>(1) : std::nullopt; };
  const bool is_first = update(cell_of_construct(Team::Use::Progress), Order::Relaxed, claim) == 0;
  describe("({})", is_first ? "runs it" : "skips it");
  return is_first;
}

void broadcast(std::uint64_t address) {
  begin_construct("omp copyprivate");
  store(cell_of_construct(Team::Use::Broadcast), address, Order::Release);
}

std::uint64_t await_broadcast() {
  begin_construct("omp copyprivate");
  return static_cast<std::uint64_t>(await_once(cell_of_construct(Team::Use::Broadcast)));
}

}  // namespace shmcheck::sim::openmp
