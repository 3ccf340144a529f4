// For runs with faults: starts a node and passes its barrier twice. A rank that gets an error checks that it
// names the cause, and not another survivor, who has only been quicker to give up.
#undef NDEBUG
#include <cassert>
#include <cerrno>
#include <cstdio>
#include <span>

#include "shmcheck/impl/bootstrap/node.hpp"

namespace {

using namespace shmcheck;

Session::Key key(const char* fact, int rank) { return Session::Key::of(fact, '-', rank); }

Result<void> pass_rounds(const Session& session) {
  auto node = Node::start(session);
  if (!node) return node.error();
  for (const std::size_t round : {0, 1}) {
    (*node->query(node->local_rank()))[round] = std::byte{1};
    if (auto met = node->barrier(); !met) return met;
    for (std::size_t peer = 0; peer < node->local_size(); ++peer) {
      assert((*node->query(peer))[round] == std::byte{1});
    }
  }
  return {};
}

}  // namespace

int main() {
  const auto session = Session::join();
  assert(session);
  const int rank = session->rank();
  const bool is_restart = static_cast<bool>(session->get(key("started", rank)));
  assert(is_restart || session->put(key("started", rank), {}));
  const auto card = session->get(key("shmcheck-0", rank));

  const Result<void> result = pass_rounds(*session);
  // Peers would otherwise disagree on which process has this rank.
  assert(!card || card->view() == session->get(key("shmcheck-0", rank))->view());
  if (result) return 0;
  const Error& error = result.error();
  std::fprintf(stderr, "%s\n", error.message().c_str());
  assert(error.code != 0 && error.rank != rank);
  const bool blames_a_death = error.code == ESRCH;
  assert(!blames_a_death || (error.rank && !session->get(key("survived", *error.rank))));
  assert(is_restart || session->put(key("survived", rank), {}));
  return 1;
}
