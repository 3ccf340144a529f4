// The names of the enumerations. Users' scripts and stored traces rely on them.
#include "shmcheck/traces/spelling.hpp"

namespace shmcheck::traces {

template <>
const Spellings<model::BugKind>& spellings() {
  using enum model::BugKind;
  static const Spellings<model::BugKind> table{
      {"data-race", DataRace},     {"assertion", Assertion},    {"hang", Hang},
      {"bad-access", BadAccess},   {"exit-status", ExitStatus}, {"leak", Leak},
      {"unsupported", Unsupported}};
  return table;
}

template <>
const Spellings<model::Fault>& spellings() {
  using enum model::Fault;
  static const Spellings<model::Fault> table{{"crash", Crash}, {"restart", Restart}, {"errors", Errors},
                                             {"eintr", Eintr}, {"space", Space},     {"timeouts", Timeouts}};
  return table;
}

template <>
const Spellings<model::LeakPolicy>& spellings() {
  using enum model::LeakPolicy;
  static const Spellings<model::LeakPolicy> table{
      {"no-crash", NoCrash}, {"always", Always}, {"never", Never}};
  return table;
}

template <>
const Spellings<model::MemoryModel>& spellings() {
  using enum model::MemoryModel;
  static const Spellings<model::MemoryModel> table{{"rc11", Rc11}, {"tso", Tso}, {"sc", Sc}};
  return table;
}

template <>
const Spellings<model::Order>& spellings() {
  using enum model::Order;
  static const Spellings<model::Order> table{{"relaxed", Relaxed},
                                             {"acquire", Acquire},
                                             {"release", Release},
                                             {"acq_rel", AcquireRelease},
                                             {"seq_cst", SeqCst}};
  return table;
}

template <>
const Spellings<model::StepKind>& spellings() {
  using enum model::StepKind;
  static const Spellings<model::StepKind> table{
      {"load", Load},   {"store", Store},          {"update", Update},
      {"fence", Fence}, {"plain-read", PlainRead}, {"plain-write", PlainWrite},
      {"call", Call},   {"fault", Fault},          {"failure", Failure}};
  return table;
}

template <>
const Spellings<model::Verdict>& spellings() {
  using enum model::Verdict;
  static const Spellings<model::Verdict> table{
      {"verified", Verified}, {"no-bug-found", NoBugFound}, {"bug", Bug}, {"unsupported", Unsupported}};
  return table;
}

}  // namespace shmcheck::traces
