// Workloads for a node's barrier and blocks. Usage:
//
//   node barrier MODE STAY...                       MODE: a `WaitMode`; STAY: rounds that each rank enters
//   node blocks HOSTS,SHARED,FILE,BYTES [STEP...]   STEP: put,RANK,OFFSET,SIZE or get,RANK,OFFSET,SIZE,OWNER
//                                                   or query,RANK,OFFSET,SIZE,OWNER or barrier
//
// Only an injected fault excuses an error that the model does not expect; the rank then exits with 1.
#include "shmcheck/impl/bootstrap/node.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "scenario.hpp"
#include "shmcheck/model/reference/barrier_model.hpp"
#include "shmcheck/model/reference/blocks_model.hpp"

namespace {

using namespace shmcheck;
using namespace scenario;

constexpr std::size_t max_ranks = 16;

struct Diary {
  /// Relaxed, so it orders nothing by itself.
  std::atomic<std::size_t> entered;
  /// Plain. Rounds alternate, since a fast rank writes the next while a slow one reads this one.
  std::array<std::size_t, 2> notes;
};

Diary& diary_of(const Node& node, std::size_t member) {
  return *reinterpret_cast<Diary*>(node.query(member)->data());
}

void check_round(const Node& node, std::size_t round) {
  std::array<std::size_t, max_ranks> entered{};
  for (std::size_t member = 0; member < node.local_size(); ++member) {
    entered[member] = diary_of(node, member).entered.load(std::memory_order_relaxed);
    if (entered[member] > round + 1) reach("a peer is a round ahead");
  }
  assert(model::may_leave_round(std::span(entered).first(node.local_size()), round));
  for (std::size_t member = 0; member < node.local_size(); ++member) {
    assert(diary_of(node, member).notes[round % 2] == round + 1);
  }
}

Result<void> barrier_rounds(const Session& session, std::string_view mode, Arguments words) {
  std::array<std::size_t, max_ranks> all_stays{};
  const std::span stays = std::span(all_stays).first(words.size());
  for (std::size_t rank = 0; rank < stays.size(); ++rank)
    stays[rank] = *parse_number<std::size_t>(words[rank]);
  auto node = Node::start(session, {.wait_mode = static_cast<WaitMode>(take_number(mode))});
  if (!node) return node.error();

  Diary& own = diary_of(*node, node->local_rank());
  for (std::size_t round = 0; round < stays[node->local_rank()]; ++round) {
    own.notes[round % 2] = round + 1;
    own.entered.store(round + 1, std::memory_order_relaxed);
    const Result<void> met = node->barrier();
    if (met) {
      check_round(*node, round);
      continue;
    }
    const Error& error = met.error();
    assert(error.rank != session.rank() && node->barrier().error().rank == error.rank);
    const bool is_expected = round == model::rounds_that_succeed(stays) && error.code == ESRCH &&
                             error.rank && model::may_be_blamed(stays, *error.rank);
    if (is_expected) {
      reach("a rank that left is blamed");
      return {};
    }
    reach("a fault ends a round");
    return met;
  }
  return {};
}

/// Every rank follows all steps in the model, and takes its own in the node too.
class Blocks {
 public:
  Blocks(const Session& session, Node& node, std::size_t hosts, const NodeOptions& options)
      : node_(node), rank_(session.rank()), shared_(options.shared_memory) {
    models_.fill(model::BlockModel(options.block_bytes));
    const std::size_t ranks = session.size();
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      if (model::host_of_rank(rank, ranks, hosts) != model::host_of_rank(rank_, ranks, hosts)) continue;
      assert(neighbours_ < node.local_size() && std::cmp_equal(node.ranks()[neighbours_], rank));
      assert((rank == rank_) == (neighbours_ == node.local_rank()));
      ++neighbours_;
    }
    assert(neighbours_ == node.local_size());
  }

  Result<void> take(std::string_view step) {
    const std::string_view verb = take_field(step, ',');
    if (verb == "barrier") return node_.barrier();
    const std::size_t rank = take_number(step);
    const std::size_t offset = take_number(step);
    const std::span bytes = std::span(buffer_).first(take_number(step));
    if (verb == "put") {
      put(rank, offset, bytes);
    } else if (rank == rank_) {
      read(verb == "query", take_number(step), offset, bytes);
    }
    return {};
  }

 private:
  void expect_refusal(const Error& error) const {
    assert(error.code == (shared_ ? EINVAL : ENOTSUP));
    reach(shared_ ? "an access is out of bounds" : "shared memory is off");
  }

  void put(std::size_t rank, std::size_t offset, std::span<std::byte> bytes) {
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(bytes_made_++ % 251 + 1);
    const bool fits = shared_ && models_[rank].put(bytes, offset);
    if (rank != rank_) return;
    const Result<void> result = node_.put(bytes, offset);
    assert(static_cast<bool>(result) == fits);
    if (!result) expect_refusal(result.error());
  }

  void read(bool queries, std::size_t owner, std::size_t offset, std::span<std::byte> bytes) {
    const bool exists = shared_ && owner < neighbours_;
    const model::BlockModel& block = models_[exists ? node_.ranks()[owner] : rank_];
    if (queries) {
      const Result<std::span<std::byte>> found = node_.query(owner);
      assert(static_cast<bool>(found) == exists);
      if (!found) return expect_refusal(found.error());
      assert(found->size() == block.bytes().size());
      assert(reinterpret_cast<std::uintptr_t>(found->data()) % cache_line_bytes == 0);
      if (!block.holds(offset, bytes.size())) return;
      std::memcpy(bytes.data(), found->data() + offset, bytes.size());
    } else {
      const Result<void> result = node_.get(owner, bytes, offset);
      assert(static_cast<bool>(result) == (exists && block.holds(offset, bytes.size())));
      if (!result) return expect_refusal(result.error());
    }
    assert(std::memcmp(bytes.data(), block.bytes().data() + offset, bytes.size()) == 0);
    if (bytes.empty() || bytes[0] == std::byte{0}) return;
    if (neighbours_ == 1) reach("a lone rank reads its put");
    if (owner != node_.local_rank())
      reach(node_.ranks()[0] == 0 ? "a put is read" : "a put is read on a later host");
  }

  Node& node_;
  std::size_t rank_;
  bool shared_;
  std::size_t neighbours_ = 0;
  std::size_t bytes_made_ = 0;
  std::array<model::BlockModel, max_ranks> models_;
  std::array<std::byte, model::BlockModel::max_bytes> buffer_{};
};

Result<void> block_steps(const Session& session, std::string_view setting, Arguments steps) {
  const std::size_t hosts = take_number(setting);
  NodeOptions options;
  options.shared_memory = take_number(setting) != 0;
  options.segment_kind = take_number(setting) != 0 ? SegmentKind::MappedFile : SegmentKind::Posix;
  options.block_bytes = take_number(setting);
  auto node = Node::start(session, options);
  if (!node) return node.error();
  Blocks blocks(session, *node, hosts, options);
  for (const char* step : steps) {
    if (Result<void> taken = blocks.take(step); !taken) return taken;
  }
  return {};
}

Result<void> run(std::string_view workload, std::string_view setting, Arguments rest) {
  const auto session = Session::join();
  if (!session) return session.error();
  assert(std::cmp_less_equal(session->size(), max_ranks));
  return workload == "barrier" ? barrier_rounds(*session, setting, rest)
                               : block_steps(*session, setting, rest);
}

}  // namespace

int main(int argc, char** argv) {
  assert(argc >= 3);
  return exit_status(run(argv[1], argv[2], Arguments(argv, argc).subspan(3)));
}
