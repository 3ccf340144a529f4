// The ranks of the runtime's tests on real processes. Usage: native_scenarios SCENARIO [ARGUMENT]
// A rank prints the runtime error that it gets and exits with 1; anything else that is wrong asserts.
#undef NDEBUG
#include <fcntl.h>
#include <pmi.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cassert>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <string>
#include <string_view>

#include "shmcheck/impl/bootstrap/node.hpp"

namespace {

using namespace shmcheck;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Each rank shows its rank in the job to the others of its host.
Result<void> share_ranks(const Session& session, const NodeOptions& options) {
  auto node = Node::start(session, options);
  if (!node) return node.error();
  const int own = session.rank();
  assert(node->put(std::as_bytes(std::span(&own, 1))));
  if (auto met = node->barrier(); !met) return met;
  std::string seen;
  for (std::size_t peer = 0; peer < node->local_size(); ++peer) {
    const std::span<std::byte> block = *node->query(peer);
    assert(block.size() == options.block_bytes && reinterpret_cast<std::uintptr_t>(block.data()) % 64 == 0);
    seen += ' ' + std::to_string(*reinterpret_cast<const int*>(block.data()));
  }
  std::printf("%d sees%s\n", own, seen.c_str());
  return {};
}

/// Shares ranks on the hosts that `mapping` pretends there are.
Result<void> share_on_hosts(const Session& session, std::string_view mapping) {
  if (session.rank() == 0)
    assert(session.put(Session::Key::of("PMI_process_mapping"), Session::Value::of(mapping)));
  assert(job_barrier());
  return share_ranks(session, {});
}

/// One rank can open no file. None exits before all have returned, so no exit can end a peer's wait.
Result<void> start_without_files(const Session& session, int victim) {
  const rlimit none{};
  if (session.rank() == victim) setrlimit(RLIMIT_NOFILE, &none);
  const Result<void> result = share_ranks(session, {});
  assert(job_barrier());
  return result;
}

Result<void> die_between_rounds(const Session& session, int victim) {
  auto node = Node::start(session);
  if (!node) return node.error();
  if (auto met = node->barrier(); !met) return met;
  auto* time_of_death = reinterpret_cast<Clock::time_point*>(node->query(victim)->data());
  if (session.rank() == victim) {
    std::printf("%s\n", std::string(session.job_name()).c_str());
    std::fflush(stdout);
    *time_of_death = Clock::now();
    std::raise(SIGKILL);
  }
  const Result<void> result = node->barrier();
  if (Clock::now() - *time_of_death < 1s) std::puts("noticed within a second");
  return result;
}

Result<void> pass_barriers_for_ever(const Session& session) {
  auto node = Node::start(session);
  Result<void> result = node ? Result<void>() : node.error();
  while (result) result = node->barrier();
  return result;
}

bool shm_exists(const std::string& name) { return access(("/dev/shm" + name).c_str(), F_OK) == 0; }

/// Looks for the segment itself, since the launcher would remove it afterwards.
Result<void> outlive_a_peer(const Session& session) {
  const Result<void> result = pass_barriers_for_ever(session);
  const std::string name = "/shmcheck-" + std::string(session.job_name()) + "-node-0";
  // A living root may be slower than this rank.
  for (int tries = 5000; tries > 0 && shm_exists(name); --tries) usleep(1000);
  if (shm_exists(name)) std::puts("the segment is left");
  return result;
}

/// The late rank enters only after the others have given up, and then has no deadline of its own.
Result<void> miss_deadline(const Session& session, int late) {
  auto node = Node::start(session);
  if (!node) return node.error();
  Result<void> result;
  if (session.rank() != late) result = node->barrier(Clock::now() + 200ms);
  assert(job_barrier());
  while (result) result = node->barrier();
  assert(job_barrier());
  return result;
}

Result<void> without_shared_memory(const Session& session) {
  auto node = Node::start(session, {.shared_memory = false});
  if (!node) return node.error();
  assert(node->barrier());
  return node->put({});
}

Result<void> use_store(const Session& session, std::size_t value_bytes) {
  const auto key_of = [](int rank) { return Session::Key::of("key", rank); };
  const auto value_of = [&](int rank) {
    return Session::Value::of(rank % 10, "=", std::string(value_bytes - 2, 'v'));
  };
  assert(session.put(key_of(session.rank()), value_of(session.rank())));
  if (auto met = job_barrier(); !met) return met;
  for (int rank = 0; rank < session.size(); ++rank) assert(*session.get(key_of(rank)) == value_of(rank));

  const std::string name(session.job_name());
  std::array<char, 4> small{};
  assert(PMI_KVS_Get(name.c_str(), "absent", small.data(), small.size()) == PMI_FAIL);
  assert(PMI_KVS_Get(name.c_str(), "key0", small.data(), small.size()) == PMI_ERR_INVALID_LENGTH);
  assert(PMI_KVS_Put("other", "key", "value") == PMI_ERR_INVALID_KVS);
  assert(PMI_KVS_Put(name.c_str(), "a=b", "value") == PMI_ERR_INVALID_KEY);
  assert(PMI_KVS_Put(name.c_str(), std::string(64, 'k').c_str(), "value") == PMI_ERR_INVALID_KEY_LENGTH);
  assert(PMI_KVS_Put(name.c_str(), "key", "two\nlines") == PMI_ERR_INVALID_VAL);
  assert(PMI_KVS_Put(name.c_str(), "key", std::string(1024, 'v').c_str()) == PMI_ERR_INVALID_VAL_LENGTH);
  int appnum = -1;
  int universe = -1;
  assert(PMI_Get_appnum(&appnum) == PMI_SUCCESS && PMI_Get_universe_size(&universe) == PMI_SUCCESS);
  std::printf("rank %d of %d, app %d, universe %d, clique %zu\n", session.rank(), session.size(), appnum,
              universe, session.ranks_on_host()->size());
  return {};
}

/// Leaves a segment of each kind and a detached grandchild, says so, and waits for a signal if asked to.
Result<void> litter(const Session& session, bool stay) {
  const std::string name(session.job_name());
  assert(shm_open(("/case-" + name).c_str(), O_CREAT | O_RDWR, 0600) >= 0);
  const char* directory = std::getenv("TMPDIR");
  assert(directory != nullptr);
  assert(open((std::string(directory) + "/shmcheck-" + name + "-x").c_str(), O_CREAT | O_RDWR, 0600) >= 0);
  if (fork() == 0) {
    setsid();
    fork();
    sleep(60);
    _exit(0);
  }
  assert(job_barrier());
  if (session.rank() == 0) std::printf("%s\n", name.c_str());
  std::fflush(stdout);
  if (stay) sleep(60);
  return {};
}

Result<void> abort_job(const Session& session, int code) {
  if (session.rank() == 1) PMI_Abort(code, "giving up");
  sleep(60);
  return {};
}

Result<void> run(std::string_view scenario, const std::string& argument) {
  const auto joined = Session::join();
  if (!joined) return joined.error();
  const Session& session = *joined;
  if (scenario == "spin") return share_ranks(session, {.block_bytes = 5, .wait_mode = WaitMode::Spin});
  if (scenario == "sleep") return share_ranks(session, {.wait_mode = WaitMode::Sleep});
  if (scenario == "file") return share_ranks(session, {.segment_kind = SegmentKind::MappedFile});
  if (scenario == "block") return share_ranks(session, {.block_bytes = std::stoull(argument)});
  if (scenario == "twice") return share_ranks(session, {}) ? share_ranks(session, {}) : Error();
  if (scenario == "hosts") return share_on_hosts(session, argument);
  if (scenario == "no-files") return start_without_files(session, std::stoi(argument));
  if (scenario == "die") return die_between_rounds(session, std::stoi(argument));
  if (scenario == "endless") return outlive_a_peer(session);
  if (scenario == "late") return miss_deadline(session, std::stoi(argument));
  if (scenario == "off") return without_shared_memory(session);
  if (scenario == "store") return use_store(session, argument.empty() ? 1023 : std::stoul(argument));
  if (scenario == "litter") return litter(session, argument == "stay");
  if (scenario == "abort") return abort_job(session, std::stoi(argument));
  return make_error("run", scenario, EINVAL, "no such scenario");
}

}  // namespace

int main(int argc, char** argv) {
  const Result<void> result = run(argc > 1 ? argv[1] : "", argc > 2 ? argv[2] : "");
  if (!result) std::fprintf(stderr, "%s\n", result.error().message().c_str());
  return result ? 0 : 1;
}
