// What the user asked the command to do, as data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/sim/check/check.hpp"
#include "shmcheck/sim/toolchain/compiler.hpp"

namespace shmcheck::cli {

/// One part of `A : B`.
struct Program {
  /// Its `program` may be a source file.
  model::Command command;
  /// The `-D` and `-I` flags for building a source file.
  std::vector<std::string> build_flags;
};

/// An empty `report`, `junit` or `coverage` is not written; an empty `trace` goes to the default path.
struct ResultPaths {
  std::string report;
  std::string junit;
  std::string trace;
  std::string coverage;
};

struct CheckRequest {
  std::vector<Program> programs;
  /// Without `commands`, which are made from `programs`.
  model::Job job;
  sim::CheckOptions options;
  ResultPaths results;
  std::optional<model::Verdict> required;
  std::vector<std::string> suppression_paths;
  static constexpr std::uint32_t default_memory_mib = 1024;
  /// 0 if it was not given.
  std::uint32_t memory_mib = 0;
  bool draws = true;
  /// `--shard auto`: all shards have this same command line, so their result paths need a suffix.
  bool is_launched = false;
};

struct OrdersRequest : CheckRequest {
  /// Empty if the patch is only printed.
  std::string patch_path;
};

struct RunRequest {
  std::vector<Program> programs;
  std::vector<std::string> environment;
  std::optional<std::uint32_t> kill_rank;
  std::uint32_t kill_within_ms = 10;
  std::uint64_t seed = 0;
};

struct ReplayRequest {
  std::string trace_path;
  std::vector<std::string> programs;
  ResultPaths results;
  bool start_gdb = false;
  bool under_gdb = false;
};

struct RenderRequest {
  std::string trace_path;
  std::string picture_path;
};

struct MergeRequest {
  std::vector<std::string> report_paths;
  std::optional<model::Verdict> required;
  ResultPaths results;
};

struct PrintRequest {
  std::string text;
};

using Request = std::variant<sim::Compilation, CheckRequest, OrdersRequest, RunRequest, ReplayRequest,
                             RenderRequest, MergeRequest, PrintRequest>;

/// Reads the words after the command's name. Throws `std::runtime_error` with one line for the user.
Request parse_request(const std::vector<std::string>& words);

}  // namespace shmcheck::cli
