// The ranks of one host, joined by a segment that holds a barrier and a block for each of them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "shmcheck/impl/barrier/barrier.hpp"
#include "shmcheck/impl/base/heap_array.hpp"
#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/bootstrap/exchange.hpp"
#include "shmcheck/impl/bootstrap/session.hpp"
#include "shmcheck/impl/segment/segment.hpp"

namespace shmcheck {

/// The same on every rank.
struct NodeOptions {
  std::size_t block_bytes = cache_line_bytes;
  SegmentKind segment_kind = SegmentKind::Posix;
  WaitMode wait_mode = WaitMode::Automatic;
  /// Without it there are no blocks, and `barrier` is the whole job's, through the launcher.
  bool shared_memory = true;
};

/// A host's ranks are numbered from 0 in the order of their ranks in the job; these are local ranks.
class Node {
 public:
  /// Collective over the job. If one rank of a host fails, all of them get an error.
  /// The segment's name is gone when the host's lowest rank returns.
  static Result<Node> start(const Session& session, const NodeOptions& options = {});

  [[nodiscard]] std::size_t local_rank() const { return local_rank_; }
  [[nodiscard]] std::size_t local_size() const { return ranks_.size(); }
  /// Ranks in the job, by local rank.
  [[nodiscard]] std::span<const int> ranks() const { return {ranks_.data(), ranks_.size()}; }

  Result<void> barrier(const Deadline& deadline = std::nullopt);

  /// Copies into this rank's block. Peers see the bytes after the next barrier.
  Result<void> put(std::span<const std::byte> bytes, std::size_t offset = 0);
  /// Copies out of the block of local rank `owner`.
  Result<void> get(std::size_t owner, std::span<std::byte> bytes, std::size_t offset = 0) const;
  /// A block itself. It starts on a cache line and is zero at first.
  Result<std::span<std::byte>> query(std::size_t owner) const;

 private:
  explicit Node(const NodeOptions& options) : options_(options) {}

  Result<void> find_local_ranks(const Session& session);
  Result<Session::Value> prepare(const Session& session);
  Result<void> create_memory(const Session& session);
  Result<Session::Value> connect(const Exchange& cards);
  Result<void> attach(std::string_view descriptor_text);
  Result<void> rendezvous(const Session& session);

  [[nodiscard]] std::size_t memory_bytes() const { return block_offset(local_size()); }
  [[nodiscard]] std::size_t block_offset(std::size_t owner) const;
  [[nodiscard]] std::byte* memory() const;
  Result<std::span<std::byte>> block_part(std::string_view call, std::size_t owner, std::size_t offset,
                                          std::size_t size) const;

  NodeOptions options_;
  HeapArray<int> ranks_;
  std::size_t local_rank_ = 0;
  Segment segment_;
  /// Stands in for the segment when the rank is alone on its host.
  HeapArray<std::byte> heap_;
  std::optional<Barrier> barrier_;
};

}  // namespace shmcheck
