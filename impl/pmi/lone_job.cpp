// A process without a launcher is a job of one.
#include <pmi.h>
#include <unistd.h>

#include <ctime>
#include <map>
#include <new>
#include <string>
#include <utility>

#include "shmcheck/impl/pmi/backend.hpp"

namespace shmcheck::pmi {
namespace {

class LoneJob final : public Backend {
 public:
  int finalize() override {
    delete std::exchange(store_, nullptr);
    return PMI_SUCCESS;
  }

  void abort(int /*exit_code*/) override {}
  int barrier() override { return PMI_SUCCESS; }

  int put(std::string_view key, std::string_view value) override {
    try {
      if (store_ == nullptr) store_ = new Store;
      store_->insert_or_assign(std::string(key), std::string(value));
      return PMI_SUCCESS;
    } catch (const std::bad_alloc&) {
      return PMI_ERR_NOMEM;
    }
  }

  std::optional<std::string_view> get(std::string_view key) override {
    if (key == process_mapping_key) return "(vector,(0,1,1))";
    if (store_ == nullptr) return std::nullopt;
    const auto entry = store_->find(key);
    if (entry == store_->end()) return std::nullopt;
    return entry->second;
  }

  std::optional<int> universe_size() override { return 1; }
  std::optional<int> application_number() override { return 0; }

  std::optional<int> list_clique(std::span<int> ranks) override {
    if (!ranks.empty()) ranks[0] = 0;
    return 1;
  }

 private:
  using Store = std::map<std::string, std::string, std::less<>>;

  /// Made by the first put.
  Store* store_ = nullptr;
};

constinit LoneJob lone_job;

}  // namespace

Backend* start_alone(JobFacts& job) {
  job.name = decltype(job.name)::of("lone-", getpid(), '-', std::time(nullptr));
  return &lone_job;
}

}  // namespace shmcheck::pmi
