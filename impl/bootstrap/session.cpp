// Calls PMI and turns its codes into errors.
#include "shmcheck/impl/bootstrap/session.hpp"

#include <pmi.h>

#include <array>
#include <cerrno>
#include <utility>

namespace shmcheck {
namespace {

Error pmi_error(std::string_view call, std::string_view object, int pmi_code) {
  return make_error(call, object, pmi_code == PMI_ERR_NOMEM ? ENOMEM : EPROTO,
                    FixedString<31>::of("PMI error ", pmi_code).view());
}

}  // namespace

Result<Session> Session::join() {
  Session session;
  PMI_BOOL initialised = PMI_FALSE;
  if (const int code = PMI_Initialized(&initialised)) return pmi_error("PMI_Initialized", "job", code);
  if (initialised == PMI_FALSE) {
    int spawned = 0;
    if (PMI_Init(&spawned) != PMI_SUCCESS) {
      return make_error("PMI_Init", "job", ENOTCONN,
                        "PMI_FD, PMI_RANK and PMI_SIZE lead to no PMI-1 launcher");
    }
    session.finalises_ = true;
  }
  if (const int code = PMI_Get_rank(&session.rank_)) return pmi_error("PMI_Get_rank", "job", code);
  if (const int code = PMI_Get_size(&session.size_)) return pmi_error("PMI_Get_size", "job", code);
  std::array<char, 256> name{};
  if (const int code = PMI_KVS_Get_my_name(name.data(), name.size())) {
    return pmi_error("PMI_KVS_Get_my_name", "job", code);
  }
  session.job_name_.append(name.data());
  return session;
}

Session::Session(Session&& other) noexcept
    : rank_(other.rank_),
      size_(other.size_),
      job_name_(other.job_name_),
      finalises_(std::exchange(other.finalises_, false)) {}

Session::~Session() {
  if (finalises_) PMI_Finalize();
}

Result<HeapArray<int>> Session::ranks_on_host() const {
  int count = 0;
  if (const int code = PMI_Get_clique_size(&count)) return pmi_error("PMI_Get_clique_size", job_name(), code);
  auto ranks = HeapArray<int>::allocate(count, "the ranks on this host");
  if (!ranks) return ranks;
  if (const int code = PMI_Get_clique_ranks(ranks->data(), count)) {
    return pmi_error("PMI_Get_clique_ranks", job_name(), code);
  }
  return ranks;
}

Result<void> Session::put(const Key& key, const Value& value) const {
  if (key.truncated() || value.truncated()) return make_error("PMI_KVS_Put", key.view(), EMSGSIZE);
  if (const int code = PMI_KVS_Put(job_name_.c_str(), key.c_str(), value.c_str())) {
    return pmi_error("PMI_KVS_Put", key.view(), code);
  }
  if (const int code = PMI_KVS_Commit(job_name_.c_str()))
    return pmi_error("PMI_KVS_Commit", key.view(), code);
  return {};
}

Result<Session::Value> Session::get(const Key& key) const {
  if (key.truncated()) return make_error("PMI_KVS_Get", key.view(), EMSGSIZE);
  std::array<char, 1024> value{};
  if (const int code = PMI_KVS_Get(job_name_.c_str(), key.c_str(), value.data(), value.size())) {
    return pmi_error("PMI_KVS_Get", key.view(), code);
  }
  return Value::of(value.data());
}

Result<void> job_barrier() {
  if (PMI_Barrier() == PMI_SUCCESS) return {};
  return make_error("PMI_Barrier", "job", ECONNABORTED, "a rank or the launcher died or exited too early");
}

}  // namespace shmcheck
