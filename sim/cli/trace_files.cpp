#include "shmcheck/sim/cli/trace_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/sim/cli/programs.hpp"
#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/trace_file.hpp"

namespace shmcheck::cli {
namespace {

namespace fs = std::filesystem;

/// Has a file for each trace, with a line for each of: its check's identity, and the version and the path of
/// that check's first program.
constexpr const char* owners_folder = "shmcheck-out/.owners";

std::string owner_file(const std::string& trace) { return owners_folder / fs::path(trace).filename(); }

/// Held while names are taken or given up. Where there are no locks, only checks that end at once can clash.
UniqueFd lock_owners() {
  UniqueFd lock(open((fs::path(owners_folder) / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock) flock(lock.get(), LOCK_EX);
  return lock;
}

std::string full_path(const std::string& path) { return fs::absolute(path).lexically_normal(); }

std::string version_of(const std::string& path) {
  std::error_code is_missing;
  return std::to_string(fs::last_write_time(path, is_missing).time_since_epoch().count());
}

/// Covers what decides which bug is found. With another budget or other result files it is the same check.
std::string identity_of(const CheckRequest& request) {
  model::Job job = request.job;
  std::vector<std::vector<std::string>> flags;
  for (const Program& program : request.programs) {
    job.commands.push_back(program.command);
    job.commands.back().program = full_path(program.command.program);
    flags.push_back(program.build_flags);
  }
  const std::string text =
      fmt::format("{} {} {} {} {}", traces::job_members(job), flags, request.suppression_paths,
                  spelling(request.options.search), request.options.keep_going);
  return fmt::format("{:016x}", std::hash<std::string>{}(text));
}

std::string trace_of_finding(const std::string& first, std::size_t finding) {
  return finding == 0 || is_device(first) ? first
                                          : with_suffix(first, fmt::format(".finding-{}", finding + 1));
}

}  // namespace

TraceFiles::TraceFiles(const CheckRequest& request, std::string chosen, std::vector<std::string> in_use)
    : request_(request),
      path_(std::move(chosen)),
      in_use_(std::move(in_use)),
      identity_(identity_of(request)),
      program_(full_path(request.programs.front().command.program)),
      version_(version_of(program_)) {}

void TraceFiles::discard_earlier() const {
  if (!path_.empty()) return discard(path_, request_.draws, request_.options.keep_going);
  const UniqueFd lock = lock_owners();
  // An owner's file outlives its trace, so that the numbers have no gaps.
  for (std::size_t number = 1; number == 1 || fs::exists(owner_file(default_name(number))); ++number) {
    if (replaces(default_name(number))) discard(default_name(number), true, true);
  }
}

std::string TraceFiles::path_for(std::size_t finding) {
  if (path_.empty()) path_ = claim_default_name();
  std::string trace = trace_of_finding(path_, finding);
  for (const std::string& other : in_use_) {
    require_distinct(trace, other);
    if (request_.draws) require_distinct(picture_path(trace), other);
  }
  return trace;
}

std::string TraceFiles::default_name(std::size_t number) const {
  const std::optional<model::Shard>& shard = request_.options.shard;
  return default_path(request_.programs.front(),
                      (number == 1 ? "" : fmt::format("-{}", number)) +
                          (shard ? fmt::format(".{}.json", shard->index) : ".json"));
}

std::string TraceFiles::claim_default_name() const {
  output_folder(fs::path(owners_folder).filename());
  const UniqueFd lock = lock_owners();
  for (std::size_t number = 1;; ++number) {
    std::string trace = default_name(number);
    if (!fs::exists(trace) && !is_in_use(trace)) {
      traces::write_file(owner_file(trace), fmt::format("{}\n{}\n{}", identity_, version_, program_));
      traces::write_file(trace, "");
      return trace;
    }
    // A name that the user has given to a file of theirs belongs to no check.
    if (!fs::exists(owner_file(trace))) traces::write_file(owner_file(trace), "");
  }
}

bool TraceFiles::replaces(const std::string& trace) const {
  std::ifstream owner(owner_file(trace));
  // Only the first name can lack an owner, and that name is known to be the check's.
  if (!owner) return true;
  std::string identity;
  std::string version;
  std::string program;
  std::getline(owner, identity);
  std::getline(owner, version);
  std::getline(owner, program, '\0');
  // Another check's trace is of no use once the program has changed.
  return identity == identity_ || (program == program_ && version != version_);
}

bool TraceFiles::is_in_use(const std::string& path) const {
  return std::ranges::any_of(in_use_, [&](const std::string& other) { return is_same_file(path, other); });
}

void TraceFiles::discard(const std::string& trace, bool with_picture, bool with_further_findings) const {
  for (std::size_t finding = 0;; ++finding) {
    const std::string path = trace_of_finding(trace, finding);
    if (is_device(path) || (finding != 0 && (!with_further_findings || !fs::exists(path)))) return;
    if (!is_in_use(path)) discard_content(path);
    if (with_picture && !is_in_use(picture_path(path))) discard_content(picture_path(path));
  }
}

}  // namespace shmcheck::cli
