// A rank's end of the socket to its launcher.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "shmcheck/impl/pmi/wire.hpp"

namespace shmcheck::pmi {

class Connection {
 public:
  explicit Connection(int socket) : socket_(socket) {}

  /// Sends a line, given without its newline. False if the launcher is gone.
  [[nodiscard]] bool send(const Line& request) const;

  /// Sends a line and returns the reply, if it is the command `expected` and reports no failure.
  /// The reply lasts until the next call.
  std::optional<std::string_view> ask(const Line& request, std::string_view expected);

  [[nodiscard]] int socket() const { return socket_; }

 private:
  std::optional<std::string_view> receive();

  int socket_;
  std::array<char, max_line_bytes> reply_{};
};

}  // namespace shmcheck::pmi
