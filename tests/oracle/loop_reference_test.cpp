// Holds the oracle for loops against programs whose answers are known. The simulator plays no part.
#include "shmcheck/tests/oracle/loop_reference.hpp"

#include <gtest/gtest.h>

#include <sstream>

#include "shmcheck/tests/oracle/known_loops.hpp"

namespace shmcheck::oracle::loops {
namespace {

std::string summary_of(const Outcomes& outcomes) {
  std::string text = std::to_string(outcomes.complete.size());
  if (!outcomes.failures.empty()) text += " fails";
  if (!outcomes.hangs.empty()) text += " hangs";
  if (!outcomes.livelocks.empty()) text += " livelocks";
  return text;
}

TEST(LoopReference, GivesTheKnownAnswers) {
  for (const KnownLoop& known : known_loops) {
    SCOPED_TRACE(known.name);
    const Expected expected = expect(Program::parse(known.line), 100'000).value();
    EXPECT_EQ(summary_of(expected.must), known.must);
    EXPECT_EQ(summary_of(expected.may), known.may == nullptr ? known.must : known.may);
  }
}

TEST(LoopReference, WritesAProgramAsItWasRead) {
  for (const KnownLoop& known : known_loops) {
    std::ostringstream line;
    line << Program::parse(known.line);
    EXPECT_EQ(line.str(), known.line);
  }
  EXPECT_THROW(Program::parse("threads sc none | lod x"), std::runtime_error);
  EXPECT_THROW(Program::parse("threads sc none | load x ==one ->0"), std::runtime_error);
  EXPECT_THROW(Program::parse("threads sc none"), std::runtime_error);
}

TEST(LoopReference, GivesUpOnTooManyStates) {
  EXPECT_FALSE(expect(Program::parse("threads sc none | increment z <20 ->0 | increment z <20 ->0"), 10));
}

}  // namespace
}  // namespace shmcheck::oracle::loops
