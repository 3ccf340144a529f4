// Where a check's traces and pictures go, and which earlier ones it replaces.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "shmcheck/sim/cli/request.hpp"

namespace shmcheck::cli {

/// Without `--trace`, each trace in `shmcheck-out` belongs to the check that wrote it, and another check
/// takes another name. So a replay line stays true while other checks of the program run, at the same time or
/// later.
class TraceFiles {
 public:
  /// `chosen` is the path of `--trace`, or empty. The files `in_use` are never written or removed.
  TraceFiles(const CheckRequest& request, std::string chosen, std::vector<std::string> in_use);

  /// Removes what an earlier run of this check has left.
  void discard_earlier() const;

  /// The path for the trace of a finding, counted from 0. They must be asked for in order.
  std::string path_for(std::size_t finding);

 private:
  std::string default_name(std::size_t number) const;
  std::string claim_default_name() const;
  bool replaces(const std::string& trace) const;
  bool is_in_use(const std::string& path) const;
  void discard(const std::string& trace, bool with_picture, bool with_further_findings) const;

  const CheckRequest& request_;
  std::string path_;
  std::vector<std::string> in_use_;
  std::string identity_;
  std::string program_;
  std::string version_;
};

}  // namespace shmcheck::cli
