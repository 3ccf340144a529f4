// What stands behind pmi.h: a launcher that speaks PMI-1 or PMIx, or nobody.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "shmcheck/impl/pmi/wire.hpp"

namespace shmcheck::pmi {

struct JobFacts {
  int rank = 0;
  int size = 1;
  int key_max = key_bytes;
  int value_max = value_bytes;
  FixedString<name_bytes - 1> name;
};

/// Each is a static without a destructor, so that PMI still works in the destructors of the program's
/// statics. The results that are `int` are codes of pmi.h.
class Backend {
 public:
  virtual int finalize() = 0;
  /// Asks the launcher to end the job.
  virtual void abort(int exit_code) = 0;
  virtual int barrier() = 0;
  virtual int put(std::string_view key, std::string_view value) = 0;
  /// The value lasts until the next call.
  virtual std::optional<std::string_view> get(std::string_view key) = 0;

  /// Both are negative if the launcher does not know, and none if it cannot be asked.
  virtual std::optional<int> universe_size() = 0;
  virtual std::optional<int> application_number() = 0;
  /// Counts the ranks on this host, and stores as many of them as fit, in order.
  virtual std::optional<int> list_clique(std::span<int> ranks) = 0;

 protected:
  ~Backend() = default;
};

/// Each fills in `job`, and returns null if it cannot start.
Backend* start_alone(JobFacts& job);
/// Over the socket in PMI_FD.
Backend* start_over_socket(JobFacts& job);
/// Through libpmix. It says on standard error why it cannot.
Backend* start_through_pmix(JobFacts& job);

/// The number in an environment variable.
std::optional<int> number_variable(const char* name);

}  // namespace shmcheck::pmi
