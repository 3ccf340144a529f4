// Runs a RapidCheck property inside a GoogleTest test, with a seed and a number of runs of its own.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace shmcheck::tests {

template <class Property>
void expect_to_hold(const Property& property, const rc::detail::TestParams& parameters) {
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace shmcheck::tests
