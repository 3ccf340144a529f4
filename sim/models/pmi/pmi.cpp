// The functions of pmi.h, answered as the launcher would.
//
// The barrier uses only cells that are written once, so it adds no executions: each rank marks its own
// cell of the round, and rank 0 gathers the marks and publishes the outcome in its cell.
#include "shmcheck/sim/models/pmi/pmi.hpp"

#include <pmi.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <memory_resource>
#include <vector>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/locals.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/mpi/monitor.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::string_view store_name = "simulated";
// The launcher's limits, with the terminating zero.
constexpr int name_bytes = 256;
constexpr int key_bytes = 64;
constexpr int value_bytes = 1024;

enum class Phase : std::uint8_t { Fresh, Running, Finalised };
enum Mark : std::uint8_t { Entered = 1, Gone };

/// A rank's barrier state. Only that rank uses it, or its restarted process, so it needs no cell.
struct Member {
  /// The first barrier round in which the rank has not written its cell.
  std::uint32_t round = 0;
  /// The rank has left the job, or has seen a barrier fail.
  bool excluded = false;
};

struct Launcher {
  std::uint32_t size = model::rank_count(job());
  std::pmr::vector<Member> members{size, arena()};
  std::pmr::vector<Cell*> rounds{arena()};
  std::pmr::map<std::string_view, Cell> store{arena()};

  Cell& mark(std::uint32_t round, std::uint32_t rank) {
    while (rounds.size() <= round) {
      Cell* cells = std::pmr::polymorphic_allocator<Cell>(arena()).allocate(size);
      std::uninitialized_default_construct_n(cells, size);
      rounds.push_back(cells);
    }
    return rounds[round][rank];
  }

  Cell& entry(std::string_view key) {
    const auto found = store.find(key);
    return found != store.end() ? found->second : store[keep_text(key)];
  }
};

ExecutionLocal<Launcher> launcher;
ProcessLocal<Phase> phase;
ProcessLocal<ProcessId> initialised_by;

/// The calling rank's process is ending, however it ends: barriers that it has not entered fail.
void leave_job() {
  if (model::rank_count(job()) == 1) return;
  Launcher& state = launcher.get();
  Member& self = state.members[this_rank()];
  if (std::exchange(self.excluded, true)) return;
  store(state.mark(self.round, this_rank()), Gone, Order::Release);
}

bool running() { return phase.get() == Phase::Running; }

/// A forked child shares its parent's connection, and they would take each other's replies.
void require_own_connection(std::string_view operation) {
  if (initialised_by.get() != this_process()) unsupported(text("{} in a forked child", operation));
}

int answer(int* destination, std::uint32_t value, std::string_view operation) {
  if (!running()) return PMI_ERR_INIT;
  if (destination == nullptr) return PMI_ERR_INVALID_ARG;
  write_object(destination, static_cast<int>(value), operation);
  return PMI_SUCCESS;
}

int answer_text(char* destination, int length, std::string_view answer, std::string_view operation) {
  if (destination == nullptr) return PMI_ERR_INVALID_ARG;
  if (length <= std::ssize(answer)) return PMI_ERR_INVALID_LENGTH;
  check_write(destination, answer.size() + 1, operation);
  destination[answer.copy(destination, answer.size())] = '\0';
  return PMI_SUCCESS;
}

int init(int* spawned) {
  if (spawned == nullptr) return PMI_ERR_INVALID_ARG;
  write_object(spawned, PMI_FALSE, "PMI_Init");
  if (phase.get() == Phase::Finalised) return PMI_FAIL;
  if (!running()) initialised_by.get() = this_process();
  phase.get() = Phase::Running;
  return PMI_SUCCESS;
}

int initialized(int* result) {
  if (result == nullptr) return PMI_ERR_INVALID_ARG;
  write_object(result, running() ? PMI_TRUE : PMI_FALSE, "PMI_Initialized");
  return PMI_SUCCESS;
}

int finalize() {
  if (!running()) return PMI_ERR_INIT;
  if (launcher.get().size > 1) require_own_connection("PMI_Finalize");
  phase.get() = Phase::Finalised;
  begin_call("PMI_Finalize", Visibility::Observes);
  leave_job();
  return PMI_SUCCESS;
}

int abort_job(int exit_code, const char* message_pointer) {
  const std::string_view message =
      message_pointer == nullptr ? "" : read_string(message_pointer, "PMI_Abort");
  begin_call("PMI_Abort", Visibility::Observes);
  describe("({}, \"{}\")", exit_code, message);
  capture_output(text("{}\n", message));
  if (fault_fired()) {
    assume("After a fault, PMI_Abort ends only the process that calls it.");
    die_by_signal(SIGKILL);
  }
  mpi::judge_abort(exit_code, message);
  end_with_finding(model::BugKind::ExitStatus, text("PMI_Abort with code {}: {}", exit_code, message));
}

int get_size(int* size) { return answer(size, launcher.get().size, "PMI_Get_size"); }
int get_rank(int* rank) { return answer(rank, this_rank(), "PMI_Get_rank"); }
int get_universe_size(int* size) { return answer(size, launcher.get().size, "PMI_Get_universe_size"); }

int get_appnum(int* appnum) {
  std::uint32_t index = 0;
  for (std::uint32_t rank = this_rank(); rank >= job().commands[index].ranks; ++index)
    rank -= job().commands[index].ranks;
  return answer(appnum, index, "PMI_Get_appnum");
}

int get_clique_size(int* size) {
  std::uint32_t count = 0;
  for (std::uint32_t rank = 0; rank < launcher.get().size; ++rank)
    count += node_of_rank(rank) == this_node() ? 1 : 0;
  return answer(size, count, "PMI_Get_clique_size");
}

int get_clique_ranks(int* ranks, int length) {
  if (!running()) return PMI_ERR_INIT;
  if (ranks == nullptr) return PMI_ERR_INVALID_ARG;
  int count = 0;
  for (std::uint32_t rank = 0; rank < launcher.get().size; ++rank) {
    if (node_of_rank(rank) != this_node()) continue;
    if (count >= length) return PMI_ERR_INVALID_LENGTH;
    write_object(&ranks[count++], static_cast<int>(rank), "PMI_Get_clique_ranks");
  }
  return PMI_SUCCESS;
}

/// Whether every rank has entered the caller's next round.
bool meet(Launcher& state, Member& self) {
  const std::uint32_t round = self.round;
  if (this_rank() != 0) {
    ++self.round;
    store(state.mark(round, this_rank()), Entered, Order::Release);
    // A crash here lets the barrier succeed for the others, even if they saw this rank dead before entering.
    crash_point();
    return await_once(state.mark(round, 0)) == Entered;
  }
  if (fault_enabled(model::Fault::Crash)) assume("Rank 0 is not killed while it waits in PMI_Barrier.");
  Value outcome = Entered;
  for (std::uint32_t rank = 1; rank < state.size && outcome == Entered; ++rank)
    outcome = await_once(state.mark(round, rank));
  ++self.round;
  store(state.mark(round, 0), outcome, Order::Release);
  return outcome == Entered;
}

int barrier() {
  if (!running()) return PMI_ERR_INIT;
  Launcher& state = launcher.get();
  if (state.size == 1) return PMI_SUCCESS;
  require_own_connection("PMI_Barrier");
  Member& self = state.members[this_rank()];
  begin_call("PMI_Barrier", Visibility::Changes, {self.round});
  if (!self.excluded && !meet(state, self)) self.excluded = true;
  if (self.excluded && state.size > 2)
    assume("PMI_Barrier notices a missing rank only once all lower ranks have entered it or left the job.");
  describe("() = {}", self.excluded ? "PMI_FAIL" : "PMI_SUCCESS");
  return self.excluded ? PMI_FAIL : PMI_SUCCESS;
}

int get_my_name(char* name, int length) {
  return running() ? answer_text(name, length, store_name, "PMI_KVS_Get_my_name") : PMI_ERR_INIT;
}

int get_name_length_max(int* length) { return answer(length, name_bytes, "PMI_KVS_Get_name_length_max"); }
int get_key_length_max(int* length) { return answer(length, key_bytes, "PMI_KVS_Get_key_length_max"); }
int get_value_length_max(int* length) { return answer(length, value_bytes, "PMI_KVS_Get_value_length_max"); }

int check_store(const char* name, std::string_view operation) {
  if (!running()) return PMI_ERR_INIT;
  return name != nullptr && read_string(name, operation) == store_name ? PMI_SUCCESS : PMI_ERR_INVALID_KVS;
}

int check_key(const char* name, const char* key_pointer, std::string_view operation) {
  if (const int code = check_store(name, operation)) return code;
  const std::string_view key = key_pointer == nullptr ? "" : read_string(key_pointer, operation);
  if (key.empty() || key.find_first_of(" \n=") != std::string_view::npos) return PMI_ERR_INVALID_KEY;
  return std::ssize(key) < key_bytes ? PMI_SUCCESS : PMI_ERR_INVALID_KEY_LENGTH;
}

std::uint64_t operand(std::string_view key) { return std::hash<std::string_view>{}(key); }

int put(const char* name, const char* key, const char* value_pointer) {
  if (const int code = check_key(name, key, "PMI_KVS_Put")) return code;
  if (value_pointer == nullptr) return PMI_ERR_INVALID_VAL;
  const std::string_view value = read_string(value_pointer, "PMI_KVS_Put");
  if (value.find_first_of(" \n") != std::string_view::npos) return PMI_ERR_INVALID_VAL;
  if (std::ssize(value) >= value_bytes) return PMI_ERR_INVALID_VAL_LENGTH;
  begin_call("PMI_KVS_Put", Visibility::Changes, {operand(key), operand(value)});
  describe("(\"{}\", \"{}\")", key, value);
  // With its terminating zero, so that an empty value differs from none.
  store(launcher.get().entry(key), intern(std::as_bytes(std::span(value_pointer, value.size() + 1))));
  return PMI_SUCCESS;
}

int commit(const char* name) { return check_store(name, "PMI_KVS_Commit"); }

/// Which host has which ranks, in MPICH's notation: a (host, hosts, ranks on each) block for each run.
std::string_view process_mapping() {
  std::string_view mapping = "(vector";
  for (std::uint32_t first = 0, end = 0; first < launcher.get().size; first = end) {
    while (end < launcher.get().size && node_of_rank(end) == node_of_rank(first)) ++end;
    mapping = text("{},({},1,{})", mapping, node_of_rank(first), end - first);
  }
  return text("{})", mapping);
}

int get(const char* name, const char* key, char* destination, int length) {
  if (const int code = check_key(name, key, "PMI_KVS_Get")) return code;
  if (std::string_view(key) == "PMI_process_mapping")
    return answer_text(destination, length, process_mapping(), "PMI_KVS_Get");
  begin_call("PMI_KVS_Get", Visibility::Observes, {operand(key)});
  const std::span<const std::byte> bytes = interned(load(launcher.get().entry(key)));
  if (bytes.empty()) {
    describe("(\"{}\") = PMI_FAIL", key);
    return PMI_FAIL;
  }
  const std::string_view value(reinterpret_cast<const char*>(bytes.data()), bytes.size() - 1);
  describe("(\"{}\") gives \"{}\"", key, value);
  return answer_text(destination, length, value, "PMI_KVS_Get");
}

}  // namespace

void add_pmi_imports(Imports& imports) {
  process_hooks.on_rank_end = leave_job;
  imports.model("PMI_Init", init);
  imports.model("PMI_Initialized", initialized);
  imports.model("PMI_Finalize", finalize);
  imports.model("PMI_Abort", abort_job);
  imports.model("PMI_Get_size", get_size);
  imports.model("PMI_Get_rank", get_rank);
  imports.model("PMI_Get_universe_size", get_universe_size);
  imports.model("PMI_Get_appnum", get_appnum);
  imports.model("PMI_Get_clique_size", get_clique_size);
  imports.model("PMI_Get_clique_ranks", get_clique_ranks);
  imports.model("PMI_Barrier", barrier);
  imports.model("PMI_KVS_Get_my_name", get_my_name);
  imports.model("PMI_KVS_Get_name_length_max", get_name_length_max);
  imports.model("PMI_KVS_Get_key_length_max", get_key_length_max);
  imports.model("PMI_KVS_Get_value_length_max", get_value_length_max);
  imports.model("PMI_KVS_Put", put);
  imports.model("PMI_KVS_Commit", commit);
  imports.model("PMI_KVS_Get", get);
}

}  // namespace shmcheck::sim
