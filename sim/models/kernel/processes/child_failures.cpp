// Finds forked children that fail without anybody noticing.
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <set>

#include "shmcheck/sim/models/kernel/processes/table.hpp"

namespace shmcheck::sim {
namespace {

struct ChildFailure {
  int status;
  std::uint32_t rank;
  StepMark step;
};

struct ChildFailures {
  std::pmr::map<ProcessId, ChildFailure> unnoticed{arena()};
  std::pmr::set<ProcessId> killed{arena()};
};

ExecutionLocal<ChildFailures> child_failures;

}  // namespace

void note_own_end(int status, bool is_killed) {
  const ProcessId parent = status == 0 ? model::none : parent_identity();
  if (parent == model::none) return;
  ChildFailures& failures = child_failures.get();
  // Giving up after a peer has been killed, or as an orphan, is a clean failure.
  const auto has_seen_end = [](ProcessId process) { return has_seen_beyond(process_task(process).ending); };
  // A process that sends itself a signal means to play dead. Only SIGPIPE comes unasked.
  if (is_killed || (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE)) {
    failures.killed.insert(process_identity());
  } else if (!has_seen_end(parent) && std::ranges::none_of(failures.killed, has_seen_end)) {
    failures.unnoticed[process_identity()] = {status, this_rank(), current_step()};
  }
}

void note_end_noticed(ProcessId child) { child_failures.get().unnoticed.erase(process_task(child).identity); }

void report_unnoticed_failures() {
  if (!child_failures.is_made()) return;
  const ChildFailures& failures = child_failures.get();
  const auto failure = std::ranges::find_if(failures.unnoticed, [&](const auto& entry) {
    return !failures.killed.contains(parent_identity(entry.first));
  });
  if (failure == failures.unnoticed.end() || fault_fired()) return;
  const auto [status, rank, step] = failure->second;
  const std::string_view how = WIFEXITED(status) ? text("exits with status {}", WEXITSTATUS(status))
                                                 : text("ends by SIG{}", sigabbrev_np(WTERMSIG(status)));
  end_with_finding(model::BugKind::ExitStatus,
                   text("a forked child of rank {} {}, and its parent never asks for the status", rank, how),
                   step);
}

}  // namespace shmcheck::sim
