// Starts a node in two exchanges. In the first each rank publishes a card, `PID:DESCRIPTOR`, where only the
// root has a descriptor. In the second each says that it has attached and watches its peers.
#include "shmcheck/impl/bootstrap/node.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/impl/bootstrap/segment_names.hpp"
#include "shmcheck/impl/segment/backend.hpp"

namespace shmcheck {
namespace {

constexpr std::size_t root = 0;

/// The rank keeps hosts apart that share a directory. The buffer is longer than any legal name.
FixedString<511> node_segment_name(const Session& session, SegmentKind kind, int root_rank) {
  const char* directory = kind == SegmentKind::Posix ? "" : segment_file_directory();
  return FixedString<511>::of(directory, '/', job_segment_prefix(session.job_name()), "node-", root_rank);
}

bool says_that_rank_ended(const Error& error, int rank) { return error.code == ESRCH && error.rank == rank; }

}  // namespace

Result<Node> Node::start(const Session& session, const NodeOptions& options) {
  Node node(options);
  const Result<void> started =
      options.shared_memory ? node.rendezvous(session) : node.find_local_ranks(session);
  if (node.local_rank_ == root && node.segment_.descriptor().valid) {
    // No rank needs the name any more, so a later crash leaks nothing. If that fails the node still works,
    // and the peers already count on this rank; the launcher removes what is left.
    static_cast<void>(node.segment_.unlink());
  }
  if (started) return node;
  const Error& error = started.error();
  if (node.local_rank_ != root &&
      (error.code == ECONNABORTED || says_that_rank_ended(error, node.ranks_[root]))) {
    // The root may have died even before it could say that it had made the segment.
    const auto name = SegmentName::of(node_segment_name(session, options.segment_kind, node.ranks_[root]));
    const SegmentBackend* backend = segment_backend(options.segment_kind);
    if (backend != nullptr && !name.truncated()) static_cast<void>(backend->unlink(name));
  }
  return error;
}

Result<void> Node::rendezvous(const Session& session) {
  const Result<Exchange> cards = Exchange::run(session, prepare(session));
  const Result<Exchange> readiness = Exchange::run(session, cards ? connect(*cards) : cards.error());
  if (!readiness) return readiness.error();
  for (const int rank : ranks()) {
    if (const auto ready = readiness->from(rank); !ready) return ready.error();
  }
  return {};
}

Result<void> Node::find_local_ranks(const Session& session) {
  auto found = session.ranks_on_host();
  if (!found) return found.error();
  ranks_ = std::move(*found);
  local_rank_ = std::ranges::find(ranks(), session.rank()) - ranks().begin();
  return {};
}

/// Returns this rank's card.
Result<Session::Value> Node::prepare(const Session& session) {
  if (const Result<void> found = find_local_ranks(session); !found) return found.error();
  if (options_.block_bytes > PTRDIFF_MAX / 2 / local_size()) {
    return make_error("start", "node", EFBIG, "the blocks are too large");
  }
  if (local_rank_ == root) {
    if (const Result<void> created = create_memory(session); !created) return created.error();
  }
  auto card = Session::Value::of(getpid(), ':');
  if (segment_.descriptor().valid) card.append(segment_.descriptor().to_text());
  return card;
}

Result<void> Node::create_memory(const Session& session) {
  if (local_size() == 1) {
    auto heap = HeapArray<std::byte>::allocate(memory_bytes(), "the block of a lone rank");
    if (!heap) return heap.error();
    heap_ = std::move(*heap);
    return {};
  }
  const auto name = node_segment_name(session, options_.segment_kind, session.rank());
  Result<Segment> segment = Segment::create(options_.segment_kind, name.view(), memory_bytes());
  if (!segment) return segment.error();
  segment_ = std::move(*segment);
  return {};
}

/// Returns what this rank offers in the second exchange.
Result<Session::Value> Node::connect(const Exchange& cards) {
  const auto members = HeapArray<Member>::allocate(local_size(), "the peers' pids");
  if (!members) return members.error();
  for (std::size_t index = 0; index < local_size(); ++index) {
    const Result<Session::Value> card = cards.from(ranks_[index]);
    if (!card) return card.error();
    std::string_view rest = card->view();
    const std::optional<pid_t> pid = parse_number<pid_t>(take_field(rest, ':'));
    if (!pid) return make_rank_error("start", ranks_[index], EPROTO, "it published no pid");
    (*members)[index] = {.rank = ranks_[index], .pid = *pid};
    if (index == root && local_rank_ != root) {
      if (const Result<void> attached = attach(rest); !attached) return attached.error();
    }
  }
  Result<PeerWatch> peers = PeerWatch::open({members->data(), members->size()}, local_rank_);
  if (!peers) return peers.error();
  barrier_.emplace(memory(), std::move(*peers), options_.wait_mode);
  return Session::Value();
}

Result<void> Node::attach(std::string_view descriptor_text) {
  const Result<SegmentDescriptor> descriptor = SegmentDescriptor::from_text(descriptor_text);
  if (!descriptor) return descriptor.error();
  if (descriptor->size != memory_bytes()) {
    return make_error("attach", descriptor->name.view(), EINVAL, "the ranks disagree on the block size");
  }
  Result<Segment> segment = Segment::attach(*descriptor);
  if (!segment) return segment.error();
  segment_ = std::move(*segment);
  return {};
}

std::size_t Node::block_offset(std::size_t owner) const {
  return Barrier::bytes_needed(local_size()) + owner * round_up_to_cache_line(options_.block_bytes);
}

std::byte* Node::memory() const { return local_size() == 1 ? heap_.data() : segment_.bytes().data(); }

Result<void> Node::barrier(const Deadline& deadline) {
  if (!barrier_) {
    if (deadline) return make_error("barrier", "node", ENOTSUP, "a deadline needs shared memory");
    return job_barrier();
  }
  const Result<void> met = barrier_->wait(deadline);
  if (!met && says_that_rank_ended(met.error(), ranks_[root])) {
    static_cast<void>(segment_.unlink());  // The root may have died just before it would have done this.
  }
  return met;
}

Result<std::span<std::byte>> Node::block_part(std::string_view call, std::size_t owner, std::size_t offset,
                                              std::size_t size) const {
  const auto refuse = [&](int code, std::string_view why) {
    return make_error(call, FixedString<47>::of("block ", owner).view(), code, why);
  };
  if (!options_.shared_memory) return refuse(ENOTSUP, "shared memory is switched off");
  if (owner >= local_size()) return refuse(EINVAL, "this host has no such local rank");
  if (offset > options_.block_bytes || size > options_.block_bytes - offset) {
    return refuse(EINVAL, "the bytes reach past its end");
  }
  return std::span(memory() + block_offset(owner) + offset, size);
}

Result<void> Node::put(std::span<const std::byte> bytes, std::size_t offset) {
  const auto part = block_part("put", local_rank_, offset, bytes.size());
  if (!part) return part.error();
  if (!bytes.empty()) std::memcpy(part->data(), bytes.data(), bytes.size());
  return {};
}

Result<void> Node::get(std::size_t owner, std::span<std::byte> bytes, std::size_t offset) const {
  const auto part = block_part("get", owner, offset, bytes.size());
  if (!part) return part.error();
  if (!bytes.empty()) std::memcpy(bytes.data(), part->data(), bytes.size());
  return {};
}

Result<std::span<std::byte>> Node::query(std::size_t owner) const {
  return block_part("query", owner, 0, options_.block_bytes);
}

}  // namespace shmcheck
