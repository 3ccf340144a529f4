// PMI-1 on top of PMIx, which is all that Open MPI's `mpirun` and `srun --mpi=pmix` speak.
#include <dlfcn.h>
#include <pmi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "shmcheck/impl/pmi/backend.hpp"
#include "shmcheck/impl/pmi/pmix_library.hpp"

namespace shmcheck::pmi {
namespace {

struct FreeValue {
  void operator()(pmix::Value* value) const {
    if (value->type == pmix::Type::Text) std::free(const_cast<char*>(value->text));
    std::free(value);
  }
};

using FoundValue = std::unique_ptr<pmix::Value, FreeValue>;

pmix::Info option(std::string_view name) {
  pmix::Info info{.value = {.type = pmix::Type::Flag, .flag = true}};
  name.copy(info.key.data(), name.size());
  return info;
}

/// PMIx keeps the keys that begin with `pmix` to itself.
auto own_key(std::string_view key) { return FixedString<key_bytes + 8>::of("pmi1.", key); }

int code_of(int status) { return status == pmix::success ? PMI_SUCCESS : PMI_FAIL; }

class PmixClient final : public Backend {
 public:
  /// Returns the reason if it fails.
  const char* start(JobFacts& job) {
    // Its plugins need its symbols.
    void* library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);
    const auto find = [library]<class Function>(Function*& function, const char* name) {
      return (function = reinterpret_cast<Function*>(dlsym(library, name))) != nullptr;
    };
    if (library == nullptr || !find(call_.init, "PMIx_Init") || !find(call_.finalize, "PMIx_Finalize") ||
        !find(call_.abort, "PMIx_Abort") || !find(call_.put, "PMIx_Put") ||
        !find(call_.commit, "PMIx_Commit") || !find(call_.fence, "PMIx_Fence") ||
        !find(call_.get, "PMIx_Get"))
      return dlerror();
    if (call_.init(&self_, nullptr, 0) != pmix::success) return "libpmix cannot reach it";
    job.rank = static_cast<int>(self_.rank);
    job.size = size_ = number(pmix::whole_job, "pmix.job.size");
    job.name = decltype(job.name)::of(self_.job.data());
    return job.rank < job.size ? nullptr : "it does not tell the job's size";
  }

  int finalize() override { return code_of(call_.finalize(nullptr, 0)); }
  void abort(int exit_code) override { call_.abort(exit_code, "PMI_Abort", nullptr, 0); }

  // A key does not say whose it is, so each rank needs all of them.
  int barrier() override {
    const pmix::Info collects = option("pmix.collect");
    const int status = call_.commit();
    return code_of(status != pmix::success ? status : call_.fence(nullptr, 0, &collects, 1));
  }

  int put(std::string_view key, std::string_view value) override {
    text_ = Line::of(value);
    const pmix::Value text{.type = pmix::Type::Text, .text = text_.c_str()};
    return code_of(call_.put(pmix::global_scope, own_key(key).c_str(), &text));
  }

  // PMIx wants the rank that has put the key. Keys are mostly asked for in the order of their ranks, so the
  // search starts where the last one ended.
  std::optional<std::string_view> get(std::string_view key) override {
    for (int tries = 0; tries < size_; ++tries, last_owner_ = (last_owner_ + 1) % size_) {
      if (const FoundValue found = find(last_owner_, own_key(key).c_str(), pmix::Type::Text)) {
        text_ = Line::of(text_of(*found));
        return text_.view();
      }
    }
    return std::nullopt;
  }

  std::optional<int> universe_size() override { return number(pmix::whole_job, "pmix.univ.size"); }
  std::optional<int> application_number() override { return number(self_.rank, "pmix.appnum"); }

  std::optional<int> list_clique(std::span<int> ranks) override {
    const FoundValue found = find(pmix::whole_job, "pmix.lpeers", pmix::Type::Text);
    if (!found) return std::nullopt;
    std::size_t count = 0;
    for (std::string_view peers = text_of(*found); !peers.empty(); ++count) {
      const std::optional<int> rank = parse_number<int>(take_field(peers, ','));
      if (!rank) return std::nullopt;
      if (count < ranks.size()) ranks[count] = *rank;
    }
    std::ranges::sort(ranks.first(std::min(count, ranks.size())));
    return static_cast<int>(count);
  }

 private:
  /// An empty text may arrive as a null pointer.
  static std::string_view text_of(const pmix::Value& value) {
    return value.text == nullptr ? "" : value.text;
  }

  FoundValue find(std::uint32_t rank, const char* key, pmix::Type type) const {
    const pmix::Process owner{self_.job, rank};
    // Or it would wait for a key that nobody has put.
    const pmix::Info does_not_wait = option("pmix.immediate");
    pmix::Value* value = nullptr;
    if (call_.get(&owner, key, &does_not_wait, 1, &value) != pmix::success) return nullptr;
    FoundValue found(value);
    return found && found->type == type ? std::move(found) : nullptr;
  }

  int number(std::uint32_t rank, const char* key) const {
    const FoundValue found = find(rank, key, pmix::Type::Number);
    return found ? static_cast<int>(found->number) : -1;
  }

  pmix::Functions call_{};
  pmix::Process self_{};
  int size_ = 0;
  int last_owner_ = 0;
  Line text_;
};

constinit PmixClient pmix_client;

}  // namespace

Backend* start_through_pmix(JobFacts& job) {
  const char* reason = pmix_client.start(job);
  if (reason == nullptr) return &pmix_client;
  std::fprintf(
      stderr,
      "PMI_Init: the launcher speaks PMIx, but %s; install the launcher's libpmix, or use `shmcheck run`, "
      "`mpiexec.hydra` or `srun --mpi=pmi2`\n",
      reason);
  return nullptr;
}

}  // namespace shmcheck::pmi
