// Assertions on what the command prints.
#pragma once

#include <gtest/gtest.h>

#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::tests {

inline testing::AssertionResult contains(const std::string& text, const std::string& part) {
  const bool found = text.find(part) != std::string::npos;
  return testing::AssertionResult(found) << "'" << part << (found ? "' is in:\n" : "' is not in:\n") << text;
}

/// Bad input gets exit code 2 and one line that names the cause.
inline testing::AssertionResult refused(const Outcome& outcome, const std::string& cause) {
  const bool one_line =
      outcome.err.starts_with("shmcheck: ") && outcome.err.find('\n') == outcome.err.size() - 1;
  return testing::AssertionResult(outcome.exit_code == 2 && outcome.out.empty() && one_line &&
                                  contains(outcome.err, cause))
         << "expected a refusal that names '" << cause << "', got " << outcome;
}

}  // namespace shmcheck::tests
