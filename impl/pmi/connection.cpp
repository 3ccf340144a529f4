// Sends requests and reads replies. They strictly alternate, so nothing ever follows a reply's newline.
#include "shmcheck/impl/pmi/connection.hpp"

#include <sys/socket.h>

#include "shmcheck/impl/base/retry.hpp"

namespace shmcheck::pmi {

bool Connection::send(const Line& request) const {
  const Line line = Line::of(request, '\n');
  if (line.truncated()) return false;
  for (std::string_view rest = line.view(); !rest.empty();) {
    const ssize_t sent =
        retry_interrupted([&] { return ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL); });
    if (sent < 0) return false;
    rest.remove_prefix(sent);
  }
  return true;
}

std::optional<std::string_view> Connection::receive() {
  for (std::size_t size = 0; size < reply_.size();) {
    const ssize_t received =
        retry_interrupted([&] { return recv(socket_, &reply_[size], reply_.size() - size, 0); });
    if (received <= 0) break;
    size += received;
    if (reply_[size - 1] == '\n') return std::string_view(reply_.data(), size - 1);
  }
  return std::nullopt;
}

std::optional<std::string_view> Connection::ask(const Line& request, std::string_view expected) {
  if (!send(request)) return std::nullopt;
  const std::optional<std::string_view> reply = receive();
  if (!reply || field(*reply, "cmd") != expected || number_field(*reply, "rc").value_or(0) != 0)
    return std::nullopt;
  return reply;
}

}  // namespace shmcheck::pmi
