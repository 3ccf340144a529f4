// One step of a collective start-up: every rank publishes a value, or why it has none.
// A rank that has failed still takes part, so that its peers get its error instead of waiting for it.
#pragma once

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/bootstrap/session.hpp"

namespace shmcheck {

class Exchange {
 public:
  /// Collective over the job. Fails if `offer` is an error or the job's barrier fails.
  static Result<Exchange> run(const Session& session, const Result<Session::Value>& offer);

  /// What `rank` offered. If that was an error, so is this, with the same call and code.
  Result<Session::Value> from(int rank) const;

 private:
  Exchange(const Session& session, unsigned serial) : session_(&session), serial_(serial) {}
  [[nodiscard]] Session::Key key_of(int rank) const;

  const Session* session_;
  unsigned serial_;
};

}  // namespace shmcheck
