#include "shmcheck/model/records/suppression.hpp"

#include <algorithm>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/model/text/glob.hpp"

namespace shmcheck::model {
namespace {

/// Folders differ from one checkout to the next, so the glob may leave out the first of them.
bool fits_path(const std::string& glob, const std::string& path) {
  return fits_glob(glob, path) || fits_glob("*/" + glob, path);
}

}  // namespace

bool matches(const Suppression& rule, const Site& site) {
  if (site.file.empty()) return false;
  switch (rule.by) {
    case MatchBy::Function: return fits_glob(rule.pattern, site.function);
    case MatchBy::File: return fits_path(rule.pattern, site.file);
    case MatchBy::Line: return fits_path(rule.pattern, location_of(site));
    case MatchBy::Message: break;
  }
  return false;
}

bool matches(const Suppression& rule, const Trace& trace) {
  if (!trace.finding || trace.finding->kind != rule.kind) return false;
  if (rule.by == MatchBy::Message) return fits_glob(rule.pattern, trace.finding->message);
  return std::ranges::any_of(trace.finding->steps,
                             [&](std::uint32_t step) { return matches(rule, trace.steps[step].site); });
}

Suppression suppression_for(const Trace& trace) {
  const Finding& finding = trace.finding.value();
  const Step* chosen = nullptr;
  for (const std::uint32_t index : finding.steps) {
    const Step& step = trace.steps[index];
    // Of a write and a read, the read: the write's other readers are then findings of their own.
    const bool has_read = chosen != nullptr && chosen->kind == StepKind::PlainRead;
    if (!step.site.file.empty() && !has_read) chosen = &step;
  }
  if (chosen == nullptr) return {finding.kind, MatchBy::Message, glob_for(finding.message)};
  return {finding.kind, MatchBy::Line, glob_for(location_of(chosen->site))};
}

std::string rule_text(const Suppression& rule) {
  return spelling(rule.kind) + " " + spelling(rule.by) + " " + rule.pattern;
}

}  // namespace shmcheck::model
