// The client's side of the PMI-1 wire protocol.
#include <fcntl.h>
#include <pmi.h>
#include <unistd.h>

#include <algorithm>

#include "shmcheck/impl/pmi/backend.hpp"
#include "shmcheck/impl/pmi/connection.hpp"
#include "shmcheck/impl/pmi/process_mapping.hpp"

namespace shmcheck::pmi {
namespace {

class SocketClient final : public Backend {
 public:
  explicit SocketClient(int socket) : launcher_(socket) {}

  bool start(JobFacts& job) {
    if (!launcher_.ask(Line::of("cmd=init pmi_version=1 pmi_subversion=1"), "response_to_init")) return false;
    const auto maxes = launcher_.ask(Line::of("cmd=get_maxes"), "maxes");
    if (!maxes) return false;
    job.key_max = std::min(key_bytes, number_field(*maxes, "keylen_max").value_or(key_bytes));
    job.value_max = std::min(value_bytes, number_field(*maxes, "vallen_max").value_or(value_bytes));
    const auto name = launcher_.ask(Line::of("cmd=get_my_kvsname"), "my_kvsname");
    if (!name) return false;
    job.name = decltype(job.name)::of(field(*name, "kvsname"));
    job_ = job;
    return !job.name.truncated();
  }

  int finalize() override {
    const int code = order(Line::of("cmd=finalize"), "finalize_ack");
    close(launcher_.socket());
    return code;
  }

  void abort(int exit_code) override {
    static_cast<void>(launcher_.send(Line::of("cmd=abort exitcode=", exit_code)));
  }

  int barrier() override { return order(Line::of("cmd=barrier_in"), "barrier_out"); }

  int put(std::string_view key, std::string_view value) override {
    return order(Line::of("cmd=put kvsname=", job_.name, " key=", key, " value=", value), "put_result");
  }

  std::optional<std::string_view> get(std::string_view key) override {
    const auto reply = launcher_.ask(Line::of("cmd=get kvsname=", job_.name, " key=", key), "get_result");
    return reply ? std::optional(field(*reply, "value")) : std::nullopt;
  }

  std::optional<int> universe_size() override { return number("universe_size", "size"); }
  std::optional<int> application_number() override { return number("appnum", "appnum"); }

  std::optional<int> list_clique(std::span<int> ranks) override {
    const std::optional<std::string_view> mapping = get(process_mapping_key);
    if (!mapping) return std::nullopt;
    const std::optional<long> own_host = host_of_rank(*mapping, job_.rank);
    int count = 0;
    for (int rank = 0; rank < job_.size; ++rank) {
      const std::optional<long> host = host_of_rank(*mapping, rank);
      if (!host) return std::nullopt;
      if (host != own_host) continue;
      if (count < std::ssize(ranks)) ranks[count] = rank;
      ++count;
    }
    return count;
  }

 private:
  int order(const Line& request, std::string_view expected) {
    return launcher_.ask(request, expected) ? PMI_SUCCESS : PMI_FAIL;
  }

  std::optional<int> number(std::string_view command, std::string_view key) {
    const auto reply = launcher_.ask(Line::of("cmd=get_", command), command);
    return reply ? std::optional(number_field(*reply, key).value_or(-1)) : std::nullopt;
  }

  Connection launcher_;
  JobFacts job_;
};

constinit std::optional<SocketClient> socket_client;

}  // namespace

Backend* start_over_socket(JobFacts& job) {
  const int socket = number_variable("PMI_FD").value_or(-1);
  job.rank = number_variable("PMI_RANK").value_or(-1);
  job.size = number_variable("PMI_SIZE").value_or(0);
  if (job.rank < 0 || job.rank >= job.size || fcntl(socket, F_SETFD, FD_CLOEXEC) != 0) return nullptr;
  return socket_client.emplace(socket).start(job) ? &*socket_client : nullptr;
}

}  // namespace shmcheck::pmi
