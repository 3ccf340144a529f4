// This process's membership of a job: the calls of pmi.h, with errors as values.
#pragma once

#include <string_view>

#include "shmcheck/impl/base/fixed_string.hpp"
#include "shmcheck/impl/base/heap_array.hpp"
#include "shmcheck/impl/base/result.hpp"

namespace shmcheck {

class Session {
 public:
  using Key = FixedString<63>;
  using Value = FixedString<1023>;

  /// Initialises PMI and finalises it on destruction; does neither if the caller has initialised it.
  static Result<Session> join();

  Session(Session&& other) noexcept;
  Session& operator=(Session&&) = delete;
  ~Session();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  /// The name of the job's key-value store, which no other running job has.
  [[nodiscard]] std::string_view job_name() const { return job_name_.view(); }
  /// The ranks on this host, this one included, in ascending order.
  Result<HeapArray<int>> ranks_on_host() const;

  /// Peers can get the value after the next `job_barrier`.
  Result<void> put(const Key& key, const Value& value) const;
  Result<Value> get(const Key& key) const;

 private:
  Session() = default;

  int rank_ = 0;
  int size_ = 0;
  FixedString<255> job_name_;
  bool finalises_ = false;
};

/// Waits for every rank of the job, through the launcher. Needs a session.
Result<void> job_barrier();

}  // namespace shmcheck
