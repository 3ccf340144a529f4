// The launcher's side of PMI-1: one socket per rank, the key-value store and the barrier.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/impl/launcher/job.hpp"
#include "shmcheck/impl/pmi/wire.hpp"

namespace shmcheck::launcher {

class PmiServer {
 public:
  struct Abort {
    std::size_t rank = 0;
    int exit_code = 0;
  };

  explicit PmiServer(const Job& job);

  void connect(std::size_t rank, UniqueFd socket) { clients_[rank].socket = std::move(socket); }
  /// Negative once the rank has left.
  [[nodiscard]] int socket(std::size_t rank) const { return clients_[rank].socket.get(); }

  /// Answers some of what the rank has sent, without waiting.
  void serve(std::size_t rank);
  /// The rank will enter no further barrier.
  void disconnect(std::size_t rank);

  /// The first call of `PMI_Abort`.
  [[nodiscard]] const std::optional<Abort>& abort() const { return abort_; }

 private:
  struct Client {
    UniqueFd socket;
    std::string input;
    bool in_barrier = false;
  };

  void handle(std::size_t rank, std::string_view request);
  pmi::Line answer(std::size_t rank, std::string_view request);
  pmi::Line put(std::string_view request);
  [[nodiscard]] pmi::Line get(std::string_view request) const;
  void reply(std::size_t rank, const pmi::Line& line);
  void settle_barrier();

  const Job& job_;
  std::vector<Client> clients_;
  std::map<std::string, std::string, std::less<>> store_;
  std::optional<Abort> abort_;
};

}  // namespace shmcheck::launcher
