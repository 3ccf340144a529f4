// How each enumeration is spelt in files, in reports and on the command line. Users' scripts and stored
// traces rely on these names.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "shmcheck/model/records/reductions.hpp"
#include "shmcheck/model/records/summary.hpp"

namespace shmcheck::model {

// Each list is in the order of its enumeration. The argument only picks the list.

constexpr auto names_of(BugKind) {
  return std::array{"data-race",   "assertion", "hang",      "bad-access", "exit-status",     "leak",
                    "unsupported", "rma-race",  "mpi-usage", "bad-usage",  "not-linearizable"};
}
constexpr auto names_of(Fault) {
  return std::array{"crash", "restart", "errors", "eintr", "space", "timeouts"};
}
constexpr auto names_of(LeakPolicy) { return std::array{"no-crash", "always", "never"}; }
constexpr auto names_of(MatchBy) { return std::array{"function", "file", "line", "message"}; }
constexpr auto names_of(MemoryModel) { return std::array{"rc11", "tso", "sc", "x86"}; }
constexpr auto names_of(Order) { return std::array{"relaxed", "acquire", "release", "acq_rel", "seq_cst"}; }
constexpr auto names_of(Reduction) {
  return std::array{"locks", "updates", "symmetry", "sleeps", "barriers", "retries"};
}
constexpr auto names_of(Search) {
  return std::array{"auto", "random", "pct", "exhaustive", "pos", "places", "portfolio"};
}
constexpr auto names_of(StepKind) {
  return std::array{"load",        "store", "update", "fence",  "plain-read",
                    "plain-write", "call",  "fault",  "failure"};
}
constexpr auto names_of(Verdict) {
  return std::array{"verified", "no-bug-found", "bug", "unsupported", "bounded"};
}

template <class Enum>
std::string spelling(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <class Enum>
std::optional<Enum> from_spelling(std::string_view text) {
  constexpr auto names = names_of(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (text == names[index]) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

/// Such as `rc11, tso, sc`.
template <class Enum>
std::string all_spellings(const char* separator) {
  std::string text;
  for (const char* name : names_of(Enum{})) text.append(text.empty() ? "" : separator).append(name);
  return text;
}

}  // namespace shmcheck::model
