// Starts a queue in two exchanges of business cards. In the first only the lowest rank of each host, which
// has made sure that the queue exists, knows its name. The second says that a rank has attached.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "shmcheck/impl/bootstrap/segment_names.hpp"
#include "shmcheck/impl/queue/persistent.hpp"
#include "shmcheck/impl/queue/queue.hpp"

namespace shmcheck {

class Queue::Founding {
 public:
  Founding(const Session& session, const QueueOptions& options, unsigned serial)
      : session_(session),
        options_(options),
        prefix_(SegmentName::of('/', job_segment_prefix(session.job_name()), "queue", serial, '-')) {}
  Founding(const Founding&) = delete;
  ~Founding() {
    // All have attached or given up, so a later crash leaks nothing. The launcher removes what is left.
    if (transient_) static_cast<void>(transient_->unlink());
  }

  Result<Queue> run(const Result<void>& prepared) {
    const Result<Exchange> names = Exchange::run(session_, prepared ? prepare() : prepared.error());
    Result<Attachment> attachment = names ? attach(*names) : names.error();
    const Result<Exchange> cards =
        Exchange::run(session_, attachment ? Result<Session::Value>(card_.to_text()) : attachment.error());
    if (!cards) return cards.error();
    for (const int rank : ranks()) {
      if (const Result<Session::Value> card = cards->from(rank); !card) return card.error();
    }
    return Queue(std::move(*attachment), *cards, session_.size(), prefix_, initialised_here_);
  }

 private:
  [[nodiscard]] std::span<const int> ranks() const { return {ranks_.data(), ranks_.size()}; }
  [[nodiscard]] bool is_persistent() const { return !options_.persistent_name.empty(); }
  [[nodiscard]] QueueShape shape() const {
    return {static_cast<std::uint32_t>(ranks_.size()), options_.slots, options_.message_bytes};
  }

  Result<Session::Value> prepare() {
    Result<HeapArray<int>> found = session_.ranks_on_host();
    if (!found) return found.error();
    ranks_ = std::move(*found);
    // Leaves room for what names add to it.
    if (prefix_.view().size() > 200)
      return make_error("start", "queue", ENAMETOOLONG, "the job's name is too long");
    if (ranks_[0] == session_.rank()) {
      if (const Result<void> provided = provide_queue(); !provided) return provided.error();
    }
    return card_.to_text();
  }

  Result<void> provide_queue() {
    // The rank keeps hosts apart that share their names.
    const auto own_name = SegmentName::of(prefix_, session_.rank());
    if (!is_persistent()) {
      Result<Inboxes> created = Inboxes::create(own_name.view(), shape());
      if (!created) return created.error();
      transient_.emplace(std::move(*created));
      card_.queue = own_name;
      initialised_here_ = true;
      return {};
    }
    const Result<SegmentName> name = persistent_segment_name(options_.persistent_name);
    if (!name) return name.error();
    const Result<bool> created = ensure_persistent_queue(*name, own_name, shape());
    if (!created) return created.error();
    card_.queue = *name;
    initialised_here_ = *created;
    return {};
  }

  Result<Attachment> attach(const Exchange& names) {
    const auto members = HeapArray<Member>::allocate(ranks_.size(), "the peers' pids");
    if (!members) return members.error();
    for (std::size_t index = 0; index < ranks_.size(); ++index) {
      const Result<Session::Value> text = names.from(ranks_[index]);
      const Result<BusinessCard> card = text ? BusinessCard::from_text(text->view()) : text.error();
      if (!card) return card.error();
      (*members)[index] = {.rank = ranks_[index], .pid = card->pid};
      if (index == 0) card_.queue = card->queue;
    }
    const std::size_t self = std::ranges::find(ranks(), session_.rank()) - ranks().begin();

    Result<Inboxes> inboxes = Inboxes::open(card_.queue.view(), shape());
    if (!inboxes) return inboxes.error();
    Result<UniqueFd> claim = is_persistent() ? claim_inbox(card_.queue, self) : UniqueFd();
    if (!claim) return claim.error();
    Result<PeerWatch> peers = PeerWatch::open({members->data(), members->size()}, self);
    if (!peers) return peers.error();
    Result<Neighbours> neighbours = Neighbours::join(*inboxes, std::move(*peers), options_.wait_mode);
    if (!neighbours) return neighbours.error();
    return Attachment{std::move(*inboxes), std::move(*claim), std::move(*neighbours)};
  }

  const Session& session_;
  const QueueOptions& options_;
  SegmentName prefix_;
  HeapArray<int> ranks_;
  BusinessCard card_{.host = host_name(), .pid = getpid()};
  /// What this rank has created and must unlink.
  std::optional<Inboxes> transient_;
  bool initialised_here_ = false;
};

Result<Queue> Queue::start(const Session& session, const QueueOptions& options) {
  return start(session, options, {});
}

Result<Queue> Queue::start(const Session& session, const QueueOptions& options,
                           const Result<void>& prepared) {
  static unsigned starts = 0;  // The same in every rank, since the call is collective.
  return Founding(session, options, starts++).run(prepared);
}

Result<void> Queue::remove(std::string_view persistent_name) {
  const Result<SegmentName> name = persistent_segment_name(persistent_name);
  if (!name) return name.error();
  if (shm_unlink(name->c_str()) != 0) return make_error("shm_unlink", name->view(), errno);
  return {};
}

}  // namespace shmcheck
