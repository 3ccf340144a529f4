// Answers PMI-1 requests. It never blocks, so one stuck rank cannot stall the others.
#include "shmcheck/impl/launcher/pmi_server.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace shmcheck::launcher {

using pmi::field;
using pmi::Line;

PmiServer::PmiServer(const Job& job) : job_(job), clients_(job.command_of_rank.size()) {
  store_.emplace(pmi::process_mapping_key, Line::of("(vector,(0,1,", clients_.size(), "))").view());
}

void PmiServer::serve(std::size_t rank) {
  Client& client = clients_[rank];
  if (!client.socket) return;
  std::array<char, pmi::max_line_bytes> buffer{};
  const ssize_t size = recv(client.socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size <= 0) {
    if (size == 0 || (errno != EAGAIN && errno != EINTR)) disconnect(rank);
    return;
  }
  client.input.append(buffer.data(), size);
  for (std::size_t end = 0; client.socket && (end = client.input.find('\n')) != std::string::npos;) {
    handle(rank, std::string_view(client.input).substr(0, end));
    client.input.erase(0, end + 1);
  }
  if (client.input.size() > pmi::max_line_bytes) disconnect(rank);
}

void PmiServer::disconnect(std::size_t rank) {
  clients_[rank].socket.reset();
  settle_barrier();
}

void PmiServer::handle(std::size_t rank, std::string_view request) {
  const std::string_view command = field(request, "cmd");
  if (command == "barrier_in") {
    clients_[rank].in_barrier = true;
    settle_barrier();
  } else if (command == "abort") {
    if (!abort_)
      abort_ = Abort{.rank = rank, .exit_code = pmi::number_field(request, "exitcode").value_or(1)};
  } else if (command == "finalize") {
    reply(rank, Line::of("cmd=finalize_ack"));
    disconnect(rank);
  } else {
    reply(rank, answer(rank, request));
  }
}

Line PmiServer::answer(std::size_t rank, std::string_view request) {
  const std::string_view command = field(request, "cmd");
  if (command == "init") {
    const int code = field(request, "pmi_version") == "1" ? 0 : -1;
    return Line::of("cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=", code);
  }
  if (command == "get_maxes") {
    return Line::of("cmd=maxes kvsname_max=", pmi::name_bytes, " keylen_max=", pmi::key_bytes,
                    " vallen_max=", pmi::value_bytes);
  }
  if (command == "get_appnum") return Line::of("cmd=appnum appnum=", job_.command_of_rank[rank]);
  if (command == "get_universe_size") return Line::of("cmd=universe_size size=", clients_.size());
  if (command == "get_my_kvsname") return Line::of("cmd=my_kvsname kvsname=", job_.name);
  if (command == "put") return put(request);
  if (command == "get") return get(request);
  return Line::of("cmd=error rc=-1 msg=unknown_command");
}

Line PmiServer::put(std::string_view request) {
  const std::string_view value = field(request, "value");
  if (field(request, "kvsname") != job_.name) return Line::of("cmd=put_result rc=-1 msg=unknown_kvsname");
  if (std::ssize(value) >= pmi::value_bytes) return Line::of("cmd=put_result rc=-1 msg=value_too_long");
  store_.insert_or_assign(std::string(field(request, "key")), std::string(value));
  return Line::of("cmd=put_result rc=0 msg=success");
}

Line PmiServer::get(std::string_view request) const {
  const auto entry = store_.find(field(request, "key"));
  if (field(request, "kvsname") != job_.name || entry == store_.end()) {
    return Line::of("cmd=get_result rc=-1 msg=key_not_found value=unknown");
  }
  return Line::of("cmd=get_result rc=0 msg=success value=", entry->second);
}

void PmiServer::reply(std::size_t rank, const Line& line) {
  const Line text = Line::of(line, '\n');
  const UniqueFd& socket = clients_[rank].socket;
  if (socket && send(socket.get(), text.c_str(), text.view().size(), MSG_NOSIGNAL | MSG_DONTWAIT) !=
                    std::ssize(text.view())) {
    // It has died or reads no replies. The next `serve` finds the end of its input.
    shutdown(socket.get(), SHUT_RDWR);
  }
}

void PmiServer::settle_barrier() {
  const bool complete = std::ranges::all_of(clients_, &Client::in_barrier);
  const bool hopeless = std::ranges::any_of(
      clients_, [](const Client& client) { return !client.socket && !client.in_barrier; });
  if (!complete && !hopeless) return;
  const Line outcome = Line::of(complete ? "cmd=barrier_out" : "cmd=barrier_out rc=-1 msg=a_rank_has_left");
  for (std::size_t rank = 0; rank < clients_.size(); ++rank) {
    if (std::exchange(clients_[rank].in_barrier, false)) reply(rank, outcome);
  }
}

}  // namespace shmcheck::launcher
