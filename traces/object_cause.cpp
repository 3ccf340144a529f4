// Says what the calls that create, size and remove shared objects have to do with a finding.
#include <fmt/format.h>

#include <map>

#include "shmcheck/traces/cause.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

bool is_call_like(const model::Step& step, std::string_view part) {
  return step.kind == model::StepKind::Call && contains(step.operation, part);
}

/// The first argument, with its quotes, of a call that has succeeded; empty if that is no string.
std::string_view name_given_to(const model::Step& step) {
  const std::string_view detail = step.detail;
  if (!detail.starts_with("(\"") || has_failed(step)) return {};
  return detail.substr(1, detail.find('"', 2));
}

}  // namespace

void explain_size(const History& history, Cause& cause) {
  const auto sized = history.latest(history.size(), [](const model::Step& step) {
    return is_call_like(step, "truncate") || is_call_like(step, "fallocate");
  });
  if (sized) cause.evidence.push_back(*sized);
  cause.sentences.push_back(
      sized ? "the last call to set a size was " + mention(history.trace(), *sized)
            : "no process had called ftruncate yet: a new object is empty until then, though mmap succeeds");
}

void explain_leak(const History& history, Cause& cause) {
  const auto removal = history.latest(history.size(), [](const model::Step& step) {
    return is_call_like(step, "unlink") || (is_call_like(step, "ctl") && contains(step.detail, "IPC_RMID"));
  });
  cause.sentences.emplace_back(removal
                                   ? "no later call removed it, so it stays after the last process has ended"
                                   : "no process unlinked it, so it stays after the last one has ended");
  cause.sentences.emplace_back("if it is meant to stay, name it with --keep");
}

void explain_two_objects(const History& history, Cause& cause) {
  // By name and process. One that has opened the name again has left the old object behind.
  std::map<std::pair<std::string_view, std::uint32_t>, StepIndex> last_opens;
  const model::Trace& trace = history.trace();
  for (StepIndex index = 0; index < history.size(); ++index) {
    const model::Step& step = history[index];
    if (is_call_like(step, "open") && !name_given_to(step).empty())
      last_opens[{name_given_to(step), trace.lanes[step.lane].process}] = index;
  }
  for (StepIndex removal = history.size(); removal-- > 0;) {
    const std::string_view name = name_given_to(history[removal]);
    if (name.empty() || !is_call_like(history[removal], "unlink")) continue;
    std::optional<StepIndex> before;
    std::optional<StepIndex> after;
    for (auto open = last_opens.lower_bound({name, 0}); open != last_opens.end() && open->first.first == name;
         ++open)
      (open->second < removal ? before : after) = open->second;
    if (!before || !after) continue;
    cause.sentences.push_back(
        fmt::format("{} and {} got different objects:", mention(trace, *before), mention(trace, *after)));
    cause.sentences.push_back(
        fmt::format("  {} removed the name {} between them", mention(trace, removal), printable(name)));
    cause.evidence.insert(cause.evidence.end(), {*before, removal, *after});
    return;
  }
}

}  // namespace shmcheck::traces
