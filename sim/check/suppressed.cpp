#include "shmcheck/sim/check/suppressed.hpp"

#include <algorithm>

#include "shmcheck/model/records/suppression.hpp"
#include "shmcheck/sim/check/long_trace.hpp"

namespace shmcheck::sim {
namespace {

/// Resolves source lines but no variable names, which cost far more and which no suppression uses.
class LinesOnly final : public model::Symbols {
 public:
  explicit LinesOnly(model::Symbols& symbols) : symbols_(symbols) {}

  model::Site site(const model::StoppedThread& thread) override { return symbols_.site(thread); }
  std::string name(const model::StoppedThread&, std::uint64_t, std::uint64_t) override { return {}; }

 private:
  model::Symbols& symbols_;
};

}  // namespace

std::optional<std::uint32_t> suppression_of_finding(Simulator& simulator, const model::Job& job,
                                                    model::Symbols& symbols,
                                                    const std::optional<LongExecution>& long_execution) {
  const model::BugKind kind = simulator.finding().kind;
  if (std::ranges::count(job.suppressions, kind, &model::Suppression::kind) == 0) return std::nullopt;
  LinesOnly lines(symbols);
  const model::Trace trace = long_execution ? record_long(simulator, job, *long_execution, lines)
                                            : simulator.record(simulator.script(), kind, lines);
  for (std::uint32_t index = 0; index < job.suppressions.size(); ++index) {
    if (job.suppressions[index].kind == kind && matches(job.suppressions[index], trace)) return index;
  }
  return std::nullopt;
}

}  // namespace shmcheck::sim
