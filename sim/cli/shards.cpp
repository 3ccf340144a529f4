#include "shmcheck/sim/cli/shards.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/traces/trace_file.hpp"

namespace shmcheck::cli {
namespace {

constexpr std::uint32_t most_shards = 1 << 16;

struct LauncherVariables {
  const char* rank;
  const char* size;
  /// The variable that holds the first rank, if that is not 0.
  const char* first = nullptr;
};

/// The innermost launcher first: `mpiexec` or `srun` may run in a task of a Slurm job array.
constexpr std::array<LauncherVariables, 5> launchers{{
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
    {"SLURM_ARRAY_TASK_ID", "SLURM_ARRAY_TASK_COUNT", "SLURM_ARRAY_TASK_MIN"},
}};

std::optional<std::uint32_t> number_in(const char* variable) {
  const char* text = variable == nullptr ? nullptr : std::getenv(variable);
  if (text == nullptr) return std::nullopt;
  const auto number = parse_number<std::uint32_t>(text);
  if (!number)
    throw std::runtime_error(fmt::format("--shard auto: {} is '{}', which is no number", variable, text));
  return number;
}

/// sbatch gives its one script SLURM_PROCID=0 and the whole job's SLURM_NTASKS. Only srun starts a step.
bool is_outside_slurm_step() {
  return std::getenv("SLURM_JOB_ID") != nullptr && std::getenv("SLURM_STEP_NUM_TASKS") == nullptr;
}

model::Shard shard_from_launcher() {
  bool is_launched = is_outside_slurm_step();
  for (const LauncherVariables& launcher : launchers) {
    if (std::string_view(launcher.rank) == "SLURM_PROCID" && is_outside_slurm_step()) continue;
    const auto rank = number_in(launcher.rank);
    const auto size = number_in(launcher.size);
    if (!rank || !size) continue;
    const model::Shard shard{*rank - number_in(launcher.first).value_or(0), *size};
    if (shard.index >= shard.count || shard.count > most_shards) {
      throw std::runtime_error(fmt::format("--shard auto: {}={} and {}={} name no shard", launcher.rank,
                                           *rank, launcher.size, *size));
    }
    // A launcher with a single task may itself run under an outer launcher, so keep looking.
    if (shard.count > 1) return shard;
    is_launched = true;
  }
  if (is_launched) return {};
  throw std::runtime_error(
      "--shard auto needs the rank variables of srun, a Slurm job array, Hydra or Open MPI; give --shard I/N "
      "instead");
}

}  // namespace

model::Shard parse_shard(const std::string& text) {
  if (text == "auto") return shard_from_launcher();
  std::string_view rest = text;
  const auto index = parse_number<std::uint32_t>(take_field(rest, '/'));
  const auto count = parse_number<std::uint32_t>(rest);
  if (!index || !count || *count == 0 || *count > most_shards || *index > *count) {
    throw std::runtime_error(fmt::format(
        "--shard must be auto or I/N, with N from 1 to {} and I at most N, not '{}'", most_shards, text));
  }
  // N/N means shard 0, so that users may count from 0 or from 1.
  return {*index % *count, *count};
}

std::string path_of_shard(const std::string& path, const model::Shard& shard) {
  const std::string index = std::to_string(shard.index);
  const std::string stem = without_extension(path);
  const std::string number = stem.substr(stem.find_last_not_of("0123456789") + 1);
  if (path.empty() || is_device(path) || parse_number<std::uint32_t>(number) == shard.index) return path;
  return with_suffix(path, "." + index);
}

std::map<std::string, std::string> shard_settings(const model::Job& job, const sim::CheckOptions& options) {
  // Compare build ids, not paths: each machine may keep the same build elsewhere.
  model::Job anywhere = job;
  const std::vector<std::string> builds = sim::build_ids(job);
  for (std::size_t index = 0; index < builds.size(); ++index)
    anywhere.commands[index].program = builds[index];
  std::map<std::string, std::string> settings = traces::job_members(anywhere);
  settings["version"] = SHMCHECK_VERSION;
  settings["strategy"] = spelling(options.search);
  // Shards use no other reduction.
  settings["reductions"] = options.reductions.has(model::Reduction::Retries) ? "retries" : "none";
  settings["optional_marks"] = fmt::format("{}", fmt::join(options.optional_marks, ", "));
  // The budget decides which samples a shard takes. For an exhaustive search it may differ between shards.
  if (options.executions && options.search != sim::Search::Exhaustive)
    settings["executions"] = std::to_string(*options.executions);
  return settings;
}

}  // namespace shmcheck::cli
