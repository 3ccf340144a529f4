// Why an execution went wrong, derived from its steps.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/traces/history.hpp"
#include "shmcheck/traces/race_chain.hpp"

namespace shmcheck::traces {

struct Cause {
  std::string headline;
  /// What happened and why, in printable lines. One that continues a sentence is indented.
  std::vector<std::string> sentences;
  /// The steps that the sentences rest on.
  std::vector<StepIndex> evidence;
  /// For a race: the links that should have ordered it, and do not.
  std::vector<Link> weak_links;
  /// For a race: the ends of each stretch of the chain that is too long to show.
  std::vector<std::pair<StepIndex, StepIndex>> skipped_links;
};

/// Only a headline if the trace has no finding.
Cause explain(const History& history);

/// The part of `explain` for a race between two steps.
Cause explain_race(const History& history, StepIndex first, StepIndex second);

// The parts that are about shared objects and their names. Each adds to `cause`.
/// For SIGBUS.
void explain_size(const History& history, Cause& cause);
void explain_leak(const History& history, Cause& cause);
/// Says nothing unless two lanes opened one name and got different objects.
void explain_two_objects(const History& history, Cause& cause);

/// What marks a step whose order is too weak to prevent a race; empty for any other.
std::vector<std::string> weaknesses_of(const Cause& cause, StepIndex step);

/// What marks an offending step in a table or a picture, such as `DATA RACE`.
std::string offence_label(model::BugKind kind);

}  // namespace shmcheck::traces
