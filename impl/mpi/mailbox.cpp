// Gives each arriving message to the oldest receive that wants it, or keeps it.
#include "shmcheck/impl/mpi/mailbox.hpp"

#include <cerrno>

namespace shmcheck::mpi {

constinit Mailbox* mailbox = nullptr;

void open_mailbox() {
  mailbox = new Mailbox;
  endpoint->listen(mailbox_context, *mailbox);
}

Result<void> Mailbox::receive(int sender, std::span<const std::byte> message) {
  const auto& envelope = *reinterpret_cast<const Envelope*>(message.data());
  const std::span<const std::byte> bytes = message.subspan(sizeof envelope);
  if (envelope.kind == Envelope::Kind::Receipt) {
    ++receipts;
    return {};
  }
  const auto match = std::find_if(posted.begin(), posted.end(), [&](const PostedReceive* each) {
    return each->wanted().matches(envelope);
  });
  if (match != posted.end()) {
    PostedReceive* matched = *match;
    posted.erase(match);
    return matched->accept(envelope, sender, bytes);
  }
  try {
    unexpected.push_back({envelope, sender, {bytes.begin(), bytes.end()}});
  } catch (const std::bad_alloc&) {
    return make_error("malloc", "an unexpected message", ENOMEM);
  }
  return {};
}

}  // namespace shmcheck::mpi
