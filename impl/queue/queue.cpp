// Pushing and popping: the inboxes, with an eye on the neighbours.
#include "shmcheck/impl/queue/queue.hpp"

#include <cerrno>
#include <utility>

namespace shmcheck {

Queue::Queue(Attachment attachment, const Exchange& cards, int job_size, const SegmentName& own_prefix,
             bool initialised_here)
    : inboxes_(std::move(attachment.inboxes)),
      claim_(std::move(attachment.claim)),
      neighbours_(std::move(attachment.neighbours)),
      cards_(cards),
      job_size_(job_size),
      prefix_(own_prefix),
      initialised_here_(initialised_here) {}

Result<BusinessCard> Queue::card(int rank) const {
  if (rank < 0 || rank >= job_size_) return make_rank_error("card", rank, EINVAL, "the job has no such rank");
  const Result<Session::Value> text = cards_.from(rank);
  if (!text) return text.error();
  return BusinessCard::from_text(text->view());
}

Result<std::size_t> Queue::neighbour(std::string_view call, int rank) const {
  if (const Result<void> present = neighbours_.check_present(call); !present) return present.error();
  if (const std::optional<std::size_t> index = neighbours_.index_of(rank)) return *index;
  const Result<BusinessCard> stranger = card(rank);
  if (!stranger) return make_rank_error(call, rank, stranger.error().code, stranger.error().detail.view());
  return make_rank_error(call, rank, EHOSTUNREACH, FixedString<127>::of("it is on ", stranger->host).view());
}

Result<bool> Queue::put(std::size_t index, std::span<const std::byte> message) {
  Result<bool> fitted = inboxes_.put(index, neighbours_.rank(neighbours_.self()), message);
  if (fitted && *fitted) neighbours_.wake(index);
  return fitted;
}

Result<std::optional<Envelope>> Queue::take(std::span<std::byte> room) {
  Result<std::optional<Envelope>> taken = inboxes_.take(neighbours_.self(), room);
  if (taken && *taken) neighbours_.wake_all();
  return taken;
}

Result<bool> Queue::try_push(int rank, std::span<const std::byte> message) {
  const Result<std::size_t> index = neighbour("push", rank);
  if (!index) return index.error();
  if (const Result<void> fits = inboxes_.check_size(message); !fits) return fits.error();
  return neighbours_.try_with("push", *index,
                              [&] { return inboxes_.has_room(*index) ? put(*index, message) : false; });
}

Result<void> Queue::push(int rank, std::span<const std::byte> message) {
  const Result<std::size_t> index = neighbour("push", rank);
  if (!index) return index.error();
  if (const Result<void> fits = inboxes_.check_size(message); !fits) return fits.error();
  const Result<bool> pushed = neighbours_.wait_for(
      "push", *index, [&] { return inboxes_.has_room(*index); }, [&] { return put(*index, message); });
  if (!pushed) return pushed.error();
  return {};
}

Result<std::optional<Envelope>> Queue::try_pop(std::span<std::byte> room) {
  if (const Result<void> present = neighbours_.check_present("pop"); !present) return present.error();
  return neighbours_.try_with("pop", std::nullopt, [&] { return take(room); });
}

Result<Envelope> Queue::pop(std::span<std::byte> room) {
  if (const Result<void> present = neighbours_.check_present("pop"); !present) return present.error();
  const auto popped = neighbours_.wait_for(
      "pop", std::nullopt, [&] { return inboxes_.has_message(neighbours_.self()); },
      [&] { return take(room); });
  if (!popped) return popped.error();
  return **popped;
}

}  // namespace shmcheck
