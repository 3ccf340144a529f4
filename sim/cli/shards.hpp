// Which shard this command is, and how shards keep their files apart.
#pragma once

#include <map>
#include <string>

#include "shmcheck/sim/cli/request.hpp"

namespace shmcheck::cli {

/// Reads `I/N`, or for `auto` the launcher's variables. Throws `std::runtime_error` with one line.
model::Shard parse_shard(const std::string& text);

/// `report.json` becomes `report.2.json` for shard 2, unless the name already ends in that number.
std::string path_of_shard(const std::string& path, const model::Shard& shard);

/// The settings, by name, that must be equal in all shards of one check.
std::map<std::string, std::string> shard_settings(const model::Job& job, const sim::CheckOptions& options);

}  // namespace shmcheck::cli
