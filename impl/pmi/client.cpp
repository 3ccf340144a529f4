// Implements pmi.h: over the socket in PMI_FD, or as a job of one if there is no launcher.
#include <fcntl.h>
#include <pmi.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <new>
#include <span>
#include <string>

#include "shmcheck/impl/pmi/connection.hpp"
#include "shmcheck/impl/pmi/process_mapping.hpp"
#include "shmcheck/impl/pmi/wire.hpp"

namespace shmcheck::pmi {
namespace {

enum class Phase : std::uint8_t { Fresh, Running, Finalised };

/// Needs no destructor, so that PMI still works in the destructors of the program's statics.
struct Client {
  Phase phase = Phase::Fresh;
  std::optional<Connection> launcher;
  int rank = 0;
  int size = 1;
  int key_max = key_bytes;
  int value_max = value_bytes;
  FixedString<name_bytes - 1> name;
  /// The store of a job of one, made by its first put.
  std::map<std::string, std::string, std::less<>>* lone_store = nullptr;
};

constinit Client client;

std::optional<int> number_variable(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? std::nullopt : parse_number<int>(text);
}

/// Open MPI's `mpirun` and `srun --mpi=pmix` speak only PMIx, whose variables do not give the job's size.
bool is_among_pmix_ranks() {
  if (const std::optional<int> size = number_variable("OMPI_COMM_WORLD_SIZE")) return *size != 1;
  return std::getenv("PMIX_RANK") != nullptr && number_variable("SLURM_STEP_NUM_TASKS") != 1;
}

bool start_alone() {
  // Ranks of a launcher that we cannot talk to must not each take themselves for the whole job.
  if (std::getenv("PMI_PORT") != nullptr || number_variable("PMI_SIZE").value_or(1) != 1) return false;
  if (is_among_pmix_ranks()) {
    static_cast<void>(
        std::fputs("PMI_Init: the launcher speaks PMIx, not PMI-1; use `shmcheck run`, `mpiexec.hydra` or "
                   "`srun --mpi=pmi2`\n",
                   stderr));
    return false;
  }
  client.name = decltype(client.name)::of("lone-", getpid(), '-', std::time(nullptr));
  return true;
}

bool start_with_launcher() {
  const int socket = number_variable("PMI_FD").value_or(-1);
  client.rank = number_variable("PMI_RANK").value_or(-1);
  client.size = number_variable("PMI_SIZE").value_or(0);
  if (client.rank < 0 || client.rank >= client.size || fcntl(socket, F_SETFD, FD_CLOEXEC) != 0) return false;

  Connection& launcher = client.launcher.emplace(socket);
  if (!launcher.ask(Line::of("cmd=init pmi_version=1 pmi_subversion=1"), "response_to_init")) return false;
  const auto maxes = launcher.ask(Line::of("cmd=get_maxes"), "maxes");
  if (!maxes) return false;
  client.key_max = std::min(key_bytes, number_field(*maxes, "keylen_max").value_or(key_bytes));
  client.value_max = std::min(value_bytes, number_field(*maxes, "vallen_max").value_or(value_bytes));
  const auto name = launcher.ask(Line::of("cmd=get_my_kvsname"), "my_kvsname");
  if (!name) return false;
  client.name = decltype(client.name)::of(field(*name, "kvsname"));
  return !client.name.truncated();
}

bool running() { return client.phase == Phase::Running; }

int answer(int* destination, int value) {
  if (!running()) return PMI_ERR_INIT;
  if (destination == nullptr) return PMI_ERR_INVALID_ARG;
  *destination = value;
  return PMI_SUCCESS;
}

int answer_text(char* destination, int length, std::string_view text) {
  if (destination == nullptr) return PMI_ERR_INVALID_ARG;
  if (length <= static_cast<int>(text.size())) return PMI_ERR_INVALID_LENGTH;
  destination[text.copy(destination, text.size())] = '\0';
  return PMI_SUCCESS;
}

/// Answers with a number that the launcher knows, or `fallback` if there is none or it does not know.
int answer_from_launcher(int* destination, std::string_view command, std::string_view key, int fallback) {
  if (!running() || !client.launcher) return answer(destination, fallback);
  const auto reply = client.launcher->ask(Line::of("cmd=get_", command), command);
  if (!reply) return PMI_FAIL;
  const int number = number_field(*reply, key).value_or(-1);
  return answer(destination, number < 0 ? fallback : number);
}

int check_store(const char* kvsname) {
  if (!running()) return PMI_ERR_INIT;
  return kvsname != nullptr && client.name.view() == kvsname ? PMI_SUCCESS : PMI_ERR_INVALID_KVS;
}

int check_key(const char* kvsname, const char* key) {
  if (const int code = check_store(kvsname)) return code;
  const std::string_view text = key == nullptr ? "" : key;
  if (text.empty() || text.find_first_of(" \n=") != std::string_view::npos) return PMI_ERR_INVALID_KEY;
  return std::ssize(text) < client.key_max ? PMI_SUCCESS : PMI_ERR_INVALID_KEY_LENGTH;
}

int put(std::string_view key, std::string_view value) {
  if (client.launcher) {
    const Line request = Line::of("cmd=put kvsname=", client.name, " key=", key, " value=", value);
    return client.launcher->ask(request, "put_result") ? PMI_SUCCESS : PMI_FAIL;
  }
  try {
    if (client.lone_store == nullptr) client.lone_store = new std::map<std::string, std::string, std::less<>>;
    client.lone_store->insert_or_assign(std::string(key), std::string(value));
    return PMI_SUCCESS;
  } catch (const std::bad_alloc&) {
    return PMI_ERR_NOMEM;
  }
}

/// The value lasts until the next call.
std::optional<std::string_view> get(std::string_view key) {
  if (client.launcher) {
    const auto reply =
        client.launcher->ask(Line::of("cmd=get kvsname=", client.name, " key=", key), "get_result");
    return reply ? std::optional(field(*reply, "value")) : std::nullopt;
  }
  if (key == process_mapping_key) return "(vector,(0,1,1))";
  if (client.lone_store == nullptr) return std::nullopt;
  const auto entry = client.lone_store->find(key);
  if (entry == client.lone_store->end()) return std::nullopt;
  return entry->second;
}

/// Counts the ranks on this host, and stores as many of them as fit.
std::optional<int> list_clique(std::span<int> ranks) {
  const std::optional<std::string_view> mapping = get(process_mapping_key);
  if (!mapping) return std::nullopt;
  const std::optional<long> own_host = host_of_rank(*mapping, client.rank);
  int count = 0;
  for (int rank = 0; rank < client.size; ++rank) {
    const std::optional<long> host = host_of_rank(*mapping, rank);
    if (!host) return std::nullopt;
    if (host != own_host) continue;
    if (count < std::ssize(ranks)) ranks[count] = rank;
    ++count;
  }
  return count;
}

}  // namespace

// With C linkage these are the functions that pmi.h declares, whatever their namespace.
extern "C" {

int PMI_Init(int* spawned) {
  if (spawned == nullptr) return PMI_ERR_INVALID_ARG;
  *spawned = PMI_FALSE;
  if (client.phase != Phase::Fresh) return running() ? PMI_SUCCESS : PMI_FAIL;
  if (!(std::getenv("PMI_FD") == nullptr ? start_alone() : start_with_launcher())) {
    client = {};
    return PMI_FAIL;
  }
  client.phase = Phase::Running;
  return PMI_SUCCESS;
}

int PMI_Initialized(PMI_BOOL* initialized) {
  if (initialized == nullptr) return PMI_ERR_INVALID_ARG;
  *initialized = running() ? PMI_TRUE : PMI_FALSE;
  return PMI_SUCCESS;
}

int PMI_Finalize() {
  if (!running()) return PMI_ERR_INIT;
  bool acknowledged = true;
  if (client.launcher) {
    acknowledged = client.launcher->ask(Line::of("cmd=finalize"), "finalize_ack").has_value();
    close(client.launcher->socket());
  }
  delete client.lone_store;
  client = {.phase = Phase::Finalised};
  return acknowledged ? PMI_SUCCESS : PMI_FAIL;
}

int PMI_Abort(int exit_code, const char message[]) {
  if (message != nullptr) std::fprintf(stderr, "%s\n", message);
  std::fflush(nullptr);
  if (client.launcher) static_cast<void>(client.launcher->send(Line::of("cmd=abort exitcode=", exit_code)));
  _exit(exit_code);
}

int PMI_Get_size(int* size) { return answer(size, client.size); }
int PMI_Get_rank(int* rank) { return answer(rank, client.rank); }
int PMI_Get_universe_size(int* size) {
  return answer_from_launcher(size, "universe_size", "size", client.size);
}
int PMI_Get_appnum(int* appnum) { return answer_from_launcher(appnum, "appnum", "appnum", 0); }

int PMI_Get_clique_size(int* size) {
  if (!running()) return PMI_ERR_INIT;
  const std::optional<int> count = list_clique({});
  return count ? answer(size, *count) : PMI_FAIL;
}

int PMI_Get_clique_ranks(int ranks[], int length) {
  if (!running()) return PMI_ERR_INIT;
  if (ranks == nullptr) return PMI_ERR_INVALID_ARG;
  const std::optional<int> count = list_clique(std::span(ranks, std::max(length, 0)));
  if (!count) return PMI_FAIL;
  return *count <= length ? PMI_SUCCESS : PMI_ERR_INVALID_LENGTH;
}

int PMI_Barrier() {
  if (!running()) return PMI_ERR_INIT;
  return !client.launcher || client.launcher->ask(Line::of("cmd=barrier_in"), "barrier_out") ? PMI_SUCCESS
                                                                                             : PMI_FAIL;
}

int PMI_KVS_Get_my_name(char kvsname[], int length) {
  return running() ? answer_text(kvsname, length, client.name.view()) : PMI_ERR_INIT;
}

int PMI_KVS_Get_name_length_max(int* length) { return answer(length, name_bytes); }
int PMI_KVS_Get_key_length_max(int* length) { return answer(length, client.key_max); }
int PMI_KVS_Get_value_length_max(int* length) { return answer(length, client.value_max); }

int PMI_KVS_Put(const char kvsname[], const char key[], const char value[]) {
  if (const int code = check_key(kvsname, key)) return code;
  if (value == nullptr) return PMI_ERR_INVALID_VAL;
  const std::string_view text = value;
  if (text.find_first_of(" \n") != std::string_view::npos) return PMI_ERR_INVALID_VAL;
  return std::ssize(text) < client.value_max ? put(key, text) : PMI_ERR_INVALID_VAL_LENGTH;
}

// Each put has already been sent.
int PMI_KVS_Commit(const char kvsname[]) { return check_store(kvsname); }

int PMI_KVS_Get(const char kvsname[], const char key[], char value[], int length) {
  if (const int code = check_key(kvsname, key)) return code;
  const std::optional<std::string_view> found = get(key);
  return found ? answer_text(value, length, *found) : PMI_FAIL;
}

}  // extern "C"
}  // namespace shmcheck::pmi
