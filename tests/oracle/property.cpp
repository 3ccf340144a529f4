// RapidCheck's own settings are for all its properties at once, so this goes through its inner interface.
#include "shmcheck/tests/oracle/property.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <charconv>
#include <climits>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <unordered_map>

namespace shmcheck::oracle {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* found = std::getenv(name);
  if (found == nullptr) return otherwise;
  const std::string_view text = found;
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) {
    throw std::runtime_error(std::string(name) + " must be a whole number, not '" + found + "'");
  }
  return number;
}

}  // namespace

int program_count(int usual) {
  return static_cast<int>(std::min<std::uint64_t>(setting("SHMCHECK_ORACLE_PROGRAMS", usual), INT_MAX));
}

void check_generated(int count, const std::function<States()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = setting("SHMCHECK_ORACLE_SEED", 1);
  parameters.maxSuccess = count;
  std::map<std::string, int> reached;
  int drawn = 0;
  const auto counting = [&] {
    ++drawn;
    States states = property();
    RC_PRE(!states[too_large]);
    states.erase(too_large);
    for (const auto& [state, holds] : states) reached[state] += holds ? 1 : 0;
  };
  rc::detail::TestListenerAdapter listener;
  const std::unordered_map<std::string, rc::detail::Reproduce> nothing_to_reproduce;
  const rc::detail::TestResult result = rc::detail::checkTestable(counting, rc::detail::TestMetadata(),
                                                                  parameters, listener, nothing_to_reproduce);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  ASSERT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();

  std::cout << count << " programs agree; " << drawn - count << " more were too large\n";
  EXPECT_LE(drawn - count, count / 5 + 5) << "too many programs were too large";
  for (const auto& [state, programs] : reached) {
    std::cout << "  " << state << ": " << programs << '\n';
    EXPECT_GE(programs, count / 200) << "too few programs with " << state;
  }
}

std::uint32_t draw_seed() {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>()).as("seed");
}

}  // namespace shmcheck::oracle
