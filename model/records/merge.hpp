// One verdict from the reports of shards.
#pragma once

#include <span>
#include <string>

#include "shmcheck/model/records/summary.hpp"

namespace shmcheck::model {

struct ShardReport {
  /// For messages.
  std::string path;
  Summary summary;
};

/// `Verified` only if every shard is there and has searched all of its part. Throws `std::runtime_error`
/// with one line for the user if a report is no shard's, repeats one, or is of another check.
Summary merge(std::span<const ShardReport> reports);

}  // namespace shmcheck::model
