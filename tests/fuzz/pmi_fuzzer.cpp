// Gives any bytes to each reader of PMI-1: as ranks' requests, as the launcher's reply, and as a process
// mapping. The sockets are pairs within this process.
#include <sys/socket.h>

#include <array>
#include <climits>

#include "fuzz.hpp"
#include "shmcheck/impl/launcher/pmi_server.hpp"
#include "shmcheck/impl/pmi/connection.hpp"
#include "shmcheck/impl/pmi/process_mapping.hpp"

namespace {

using namespace shmcheck;

struct SocketPair {
  SocketPair() {
    std::array<int, 2> ends{};
    const int made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data());
    assert(made == 0);
    ours = UniqueFd(ends[0]);
    theirs = UniqueFd(ends[1]);
  }

  void say(std::string_view text) const { send(ours.get(), text.data(), text.size(), MSG_NOSIGNAL); }

  UniqueFd ours;
  UniqueFd theirs;
};

/// A zero byte passes the turn to the other of two ranks.
void try_as_requests(std::string_view input) {
  const launcher::Job job{.name = "job", .command_of_rank = {0, 1}};
  launcher::PmiServer server(job);
  std::array<SocketPair, 2> ranks;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) server.connect(rank, std::move(ranks[rank].theirs));
  for (std::size_t rank = 0; !input.empty(); rank = 1 - rank) {
    const std::string_view turn = take_field(input, '\0');
    ranks[rank].say(turn);
    for (std::size_t served = 0; served < turn.size(); served += pmi::max_line_bytes) server.serve(rank);
  }
  for (const SocketPair& rank : ranks) {
    std::array<char, pmi::max_line_bytes> reply{};
    if (recv(rank.ours.get(), reply.data(), reply.size() - 1, 0) > 0)
      assert(std::string_view(reply.data()).starts_with("cmd="));
  }
}

void try_as_reply(std::string_view input) {
  const SocketPair launcher;
  launcher.say(input);
  pmi::Connection connection(launcher.theirs.get());
  if (const auto reply = connection.ask(pmi::Line::of("cmd=get"), "get_result")) {
    assert(input.starts_with(*reply));
    assert(pmi::field(*reply, "value").find(' ') == std::string_view::npos);
  }
}

void try_as_mapping(std::string_view input) {
  for (const int rank : {0, 1, 1000, INT_MAX}) assert(pmi::host_of_rank(input, rank).value_or(0) >= 0);
}

}  // namespace

void try_input(std::string_view input) {
  try_as_requests(input);
  try_as_reply(input);
  try_as_mapping(input);
}
