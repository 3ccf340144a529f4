#include "shmcheck/sim/check/assumptions.hpp"

#include <fmt/format.h>

#include "shmcheck/model/records/spelling.hpp"

namespace shmcheck::sim {
namespace {

std::string memory_model_of(const model::Job& job) {
  switch (job.memory_model) {
    case model::MemoryModel::Rc11: return rc11_sentence;
    case model::MemoryModel::Tso: return "The memory model is x86-TSO.";
    case model::MemoryModel::X86:
      return "The memory model is x86-TSO for plain accesses too, in this build's order and up to 8 bytes at "
             "a time.";
    case model::MemoryModel::Sc: break;
  }
  return "The memory model is sequential consistency.";
}

std::string faults_of(const model::Job& job) {
  if (job.faults.empty() || job.max_faults == 0) return "No process is killed and no call fails.";
  std::vector<std::string> chosen;
  chosen.reserve(job.faults.size());
  for (const model::Fault fault : job.faults) chosen.push_back(spelling(fault));
  return fmt::format("An execution has at most {} fault{}, of: {}.", job.max_faults,
                     job.max_faults == 1 ? "" : "s", fmt::join(chosen, ", "));
}

}  // namespace

std::vector<std::string> assumptions_of(const model::Job& job, const std::set<std::string>& met) {
  const std::uint32_t ranks = rank_count(job);
  std::vector<std::string> assumptions{
      fmt::format("The job is this build with these arguments: {} rank{} on {} host{} of {} processor{}.",
                  ranks, ranks == 1 ? "" : "s", job.nodes, job.nodes == 1 ? "" : "s", job.cpus,
                  job.cpus == 1 ? "" : "s"),
      memory_model_of(job), faults_of(job)};
  if (job.changed_orders && !job.changed_orders->empty())
    assumptions.emplace_back("The memory orders are those of `shmcheck orders`, and not those of the build.");
  if (job.leaks == model::LeakPolicy::Never) assumptions.emplace_back("Leaks are not looked for.");
  for (const std::string& glob : job.keep) {
    assumptions.push_back(
        fmt::format("An object whose name matches '{}' is meant to outlive the job.", glob));
  }
  assumptions.insert(assumptions.end(), met.begin(), met.end());
  return assumptions;
}

}  // namespace shmcheck::sim
