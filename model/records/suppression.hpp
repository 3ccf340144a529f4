// Which findings a suppression stands for.
#pragma once

#include <string>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::model {

/// Whether a finding of the rule's kind at `site` is meant.
bool matches(const Suppression& rule, const Site& site);

/// Whether the trace's finding is meant: by its message, or by any of its offending steps.
bool matches(const Suppression& rule, const Trace& trace);

/// A rule for the trace's finding, and for as few others as can be.
Suppression suppression_for(const Trace& trace);

/// As a line of a suppression file, such as `data-race function count_*`.
std::string rule_text(const Suppression& rule);

}  // namespace shmcheck::model
