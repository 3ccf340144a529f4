// Implements pmi.h: checks the arguments, and leaves the rest to the back end that the environment asks for.
#include <pmi.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "shmcheck/impl/pmi/backend.hpp"

namespace shmcheck::pmi {
namespace {

constinit JobFacts job;
/// Null before PMI_Init and after PMI_Finalize.
constinit Backend* backend = nullptr;
constinit bool is_finalised = false;

/// The variables of PMIx itself do not give the job's size.
bool is_among_pmix_ranks() {
  if (const std::optional<int> size = number_variable("OMPI_COMM_WORLD_SIZE")) return *size != 1;
  return std::getenv("PMIX_RANK") != nullptr && number_variable("SLURM_STEP_NUM_TASKS") != 1;
}

Backend* start() {
  job = {};
  if (std::getenv("PMI_FD") != nullptr) return start_over_socket(job);
  if (is_among_pmix_ranks()) return start_through_pmix(job);
  // Ranks of a launcher that we cannot talk to must not each take themselves for the whole job.
  const bool has_peers = std::getenv("PMI_PORT") != nullptr || number_variable("PMI_SIZE").value_or(1) != 1;
  return has_peers ? nullptr : start_alone(job);
}

bool running() { return backend != nullptr; }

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

/// Answers with a number that the launcher knows, or `fallback` if it does not know.
int answer_from_launcher(int* destination, std::optional<int> (Backend::*ask)(), int fallback) {
  if (!running()) return PMI_ERR_INIT;
  const std::optional<int> number = (backend->*ask)();
  return number ? answer(destination, *number < 0 ? fallback : *number) : PMI_FAIL;
}

int check_store(const char* kvsname) {
  if (!running()) return PMI_ERR_INIT;
  return kvsname != nullptr && job.name.view() == kvsname ? PMI_SUCCESS : PMI_ERR_INVALID_KVS;
}

int check_key(const char* kvsname, const char* key) {
  if (const int code = check_store(kvsname)) return code;
  const std::string_view text = key == nullptr ? "" : key;
  if (text.empty() || text.find_first_of(" \n=") != std::string_view::npos) return PMI_ERR_INVALID_KEY;
  return std::ssize(text) < job.key_max ? PMI_SUCCESS : PMI_ERR_INVALID_KEY_LENGTH;
}

}  // namespace

std::optional<int> number_variable(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? std::nullopt : parse_number<int>(text);
}

// With C linkage these are the functions that pmi.h declares, whatever their namespace.
extern "C" {

int PMI_Init(int* spawned) {
  if (spawned == nullptr) return PMI_ERR_INVALID_ARG;
  *spawned = PMI_FALSE;
  if (!running() && !is_finalised) backend = start();
  return running() ? PMI_SUCCESS : PMI_FAIL;
}

int PMI_Initialized(PMI_BOOL* initialized) {
  if (initialized == nullptr) return PMI_ERR_INVALID_ARG;
  *initialized = running() ? PMI_TRUE : PMI_FALSE;
  return PMI_SUCCESS;
}

int PMI_Finalize() {
  if (!running()) return PMI_ERR_INIT;
  is_finalised = true;
  return std::exchange(backend, nullptr)->finalize();
}

int PMI_Abort(int exit_code, const char message[]) {
  if (message != nullptr) std::fprintf(stderr, "%s\n", message);
  std::fflush(nullptr);
  if (running()) backend->abort(exit_code);
  _exit(exit_code);
}

int PMI_Get_size(int* size) { return answer(size, job.size); }
int PMI_Get_rank(int* rank) { return answer(rank, job.rank); }
int PMI_Get_universe_size(int* size) { return answer_from_launcher(size, &Backend::universe_size, job.size); }
int PMI_Get_appnum(int* appnum) { return answer_from_launcher(appnum, &Backend::application_number, 0); }

int PMI_Get_clique_size(int* size) {
  if (!running()) return PMI_ERR_INIT;
  const std::optional<int> count = backend->list_clique({});
  return count ? answer(size, *count) : PMI_FAIL;
}

int PMI_Get_clique_ranks(int ranks[], int length) {
  if (!running()) return PMI_ERR_INIT;
  if (ranks == nullptr) return PMI_ERR_INVALID_ARG;
  const std::optional<int> count = backend->list_clique(std::span(ranks, std::max(length, 0)));
  if (!count) return PMI_FAIL;
  return *count <= length ? PMI_SUCCESS : PMI_ERR_INVALID_LENGTH;
}

int PMI_Barrier() { return running() ? backend->barrier() : PMI_ERR_INIT; }

int PMI_KVS_Get_my_name(char kvsname[], int length) {
  return running() ? answer_text(kvsname, length, job.name.view()) : PMI_ERR_INIT;
}

int PMI_KVS_Get_name_length_max(int* length) { return answer(length, name_bytes); }
int PMI_KVS_Get_key_length_max(int* length) { return answer(length, job.key_max); }
int PMI_KVS_Get_value_length_max(int* length) { return answer(length, job.value_max); }

int PMI_KVS_Put(const char kvsname[], const char key[], const char value[]) {
  if (const int code = check_key(kvsname, key)) return code;
  if (value == nullptr) return PMI_ERR_INVALID_VAL;
  const std::string_view text = value;
  if (text.find_first_of(" \n") != std::string_view::npos) return PMI_ERR_INVALID_VAL;
  return std::ssize(text) < job.value_max ? backend->put(key, text) : PMI_ERR_INVALID_VAL_LENGTH;
}

// The barrier does what is left to do.
int PMI_KVS_Commit(const char kvsname[]) { return check_store(kvsname); }

int PMI_KVS_Get(const char kvsname[], const char key[], char value[], int length) {
  if (const int code = check_key(kvsname, key)) return code;
  const std::optional<std::string_view> found = backend->get(key);
  return found ? answer_text(value, length, *found) : PMI_FAIL;
}

}  // extern "C"
}  // namespace shmcheck::pmi
