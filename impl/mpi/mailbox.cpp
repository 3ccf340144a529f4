// MPI's two rules of order: a receive takes the first message of a sender that it wants, and a message goes
// to the first receive that wants it. Between senders there is no order.
#include "shmcheck/impl/mpi/mailbox.hpp"

#include <algorithm>
#include <cerrno>

#include "shmcheck/impl/mpi/tool.hpp"

namespace shmcheck::mpi {
namespace {

Result<void> send_receipt(int sender, MPI_Count sequence) {
  return endpoint->post(sender, mailbox_context,
                        {Source::of(Envelope{.kind = Envelope::Kind::Receipt, .sequence = sequence})});
}

Result<void> deliver(PostedReceive& receive, const Envelope& envelope, int sender,
                     std::span<const std::byte> bytes) {
  receive.accept(envelope, bytes);
  return envelope.kind == Envelope::Kind::Synchronous ? send_receipt(sender, envelope.sequence)
                                                      : Result<void>();
}

}  // namespace

constinit Mailbox* mailbox = nullptr;

void open_mailbox() {
  mailbox = new Mailbox;
  endpoint->listen(mailbox_context, *mailbox);
}

Result<void> Mailbox::receive(int sender, std::span<const std::byte> message) {
  const auto& envelope = *reinterpret_cast<const Envelope*>(message.data());
  const std::span<const std::byte> bytes = message.subspan(sizeof envelope);
  if (envelope.kind == Envelope::Kind::Receipt) {
    unconfirmed.erase({sender, envelope.sequence});
    return {};
  }
  if (envelope.kind == Envelope::Kind::Inquiry) {
    const std::size_t arrival = position_of({sender, envelope.sequence});
    if (arrival == none) return send_receipt(sender, envelope.sequence);
    unexpected_[arrival].envelope.kind = Envelope::Kind::Synchronous;
    return {};
  }
  const auto first = std::ranges::find_if(
      posted_, [&](const PostedReceive* each) { return each->wanted().matches(envelope); });
  if (first != posted_.end() && !is_undecided_ && !(*first)->is_late_)
    return deliver(take_posted(first - posted_.begin()), envelope, sender, bytes);
  try {
    unexpected_.push_back({envelope, sender, {bytes.begin(), bytes.end()}});
  } catch (const std::bad_alloc&) {
    return make_error("malloc", "an unexpected message", ENOMEM);
  }
  return first != posted_.end() ? match_all_but_late() : Result<void>();
}

void Mailbox::post(PostedReceive& receive) {
  const Envelope& wanted = receive.wanted();
  const bool is_programs = (wanted.context & (collective_contexts | meeting_contexts)) == 0;
  receive.is_late_ =
      has_tool() && is_programs && (wanted.source == MPI_ANY_SOURCE || tool_says(MPIX_MATCHES_LATE));
  const std::size_t arrival = candidate(wanted, posted_.size(), 0);
  if (arrival != none && !receive.is_late_) return check(match(receive, arrival));
  posted_.push_back(&receive);
  if (arrival == none) return;
  is_undecided_ = true;
  endpoint->put_off(this);
}

void Mailbox::withdraw(const PostedReceive& receive) {
  // A receipt that cannot be sent fails the endpoint's next call too.
  if (std::erase(posted_, &receive) != 0 && is_undecided_) static_cast<void>(match_all_but_late());
}

std::size_t Mailbox::candidate(const Envelope& wanted, std::size_t earlier, int nth) const {
  for (auto arrival = unexpected_.begin(); arrival != unexpected_.end(); ++arrival) {
    const auto is_wanted = [&](const Arrival& each) {
      return !each.is_claimed && wanted.matches(each.envelope);
    };
    if (!is_wanted(*arrival)) continue;
    const auto goes_first = [&](const Arrival& each) {
      return each.sender == arrival->sender && is_wanted(each);
    };
    const auto takes_it = [&](const PostedReceive* each) {
      return each->wanted().matches(arrival->envelope);
    };
    if (std::none_of(unexpected_.begin(), arrival, goes_first) &&
        !(is_undecided_ && std::any_of(posted_.begin(), posted_.begin() + earlier, takes_it)) && nth-- == 0)
      return arrival - unexpected_.begin();
  }
  return none;
}

int Mailbox::count_candidates(const Envelope& wanted, std::size_t earlier) const {
  int count = 0;
  while (candidate(wanted, earlier, count) != none) ++count;
  return count;
}

Arrival& Mailbox::choose_match(const Envelope& wanted) {
  const int nth = has_tool() ? choose(MPIX_WHICH_MESSAGE, count_candidates(wanted, posted_.size())) : 0;
  return unexpected_[candidate(wanted, posted_.size(), nth)];
}

std::size_t Mailbox::position_of(const MessageId& id) const {
  const auto found = std::ranges::find_if(
      unexpected_, [&](const Arrival& each) { return MessageId(each.sender, each.envelope.sequence) == id; });
  return found == unexpected_.end() ? none : found - unexpected_.begin();
}

void Mailbox::hand_over(const MessageId& claimed, PostedReceive& receive) {
  check(match(receive, position_of(claimed)));
}

PostedReceive& Mailbox::take_posted(std::size_t position) {
  PostedReceive& taken = *posted_[position];
  posted_.erase(posted_.begin() + position);
  return taken;
}

Result<void> Mailbox::match(PostedReceive& receive, std::size_t arrival) {
  const Arrival taken = std::move(unexpected_[arrival]);
  unexpected_.erase(unexpected_.begin() + arrival);
  return deliver(receive, taken.envelope, taken.sender, taken.bytes);
}

Result<void> Mailbox::match_all_but_late() {
  is_undecided_ = false;
  Result<void> matched;
  for (std::size_t position = 0; matched && position < posted_.size();) {
    const std::size_t arrival = candidate(posted_[position]->wanted(), position, 0);
    if (arrival != none && !posted_[position]->is_late_) {
      matched = match(take_posted(position), arrival);
    } else {
      is_undecided_ = is_undecided_ || arrival != none;
      ++position;
    }
  }
  if (endpoint != nullptr) endpoint->put_off(is_undecided_ ? this : nullptr);
  return matched;
}

// A wait makes one match at a time, since that may be all it needs, and the others can then still be put off.
Result<void> Mailbox::resume(bool must_act) {
  while (is_undecided_ && (must_act || !tool_says(MPIX_PUTS_OFF_MATCHING))) {
    const auto count_at = [&](std::size_t position) {
      return count_candidates(posted_[position]->wanted(), position);
    };
    int matches = 0;
    for (std::size_t position = 0; position < posted_.size(); ++position) matches += count_at(position);
    int nth = choose(MPIX_WHICH_MESSAGE, matches);
    std::size_t position = 0;
    while (nth >= count_at(position)) nth -= count_at(position++);
    const std::size_t arrival = candidate(posted_[position]->wanted(), position, nth);
    Result<void> matched = match(take_posted(position), arrival);
    if (matched) matched = match_all_but_late();
    if (!matched || must_act) return matched;
  }
  return {};
}

}  // namespace shmcheck::mpi
