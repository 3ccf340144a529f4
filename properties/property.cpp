// Drives RapidCheck, and keeps account of the states that a property must reach.
#include "shmcheck/properties/property.hpp"

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <random>
#include <sstream>

#include "shmcheck/impl/base/parse.hpp"

namespace shmcheck::properties {
namespace {

template <class Number>
Number number_from_environment(const char* name, Number otherwise) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return otherwise;
  const std::optional<Number> number = parse_number<Number>(text);
  if (!number) throw std::runtime_error(std::string(name) + " must be a number, not '" + text + "'");
  return *number;
}

std::uint64_t seed_of_cases() {
  const char* text = std::getenv("SHMCHECK_SEED");
  if (text != nullptr && std::string_view(text) == "fresh") return std::random_device()();
  return number_from_environment<std::uint64_t>("SHMCHECK_SEED", 0);
}

std::string current_test_name() {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  std::string name = std::string(test.test_suite_name()) + "." + test.name();
  std::ranges::replace(name, '/', '.');
  return name;
}

}  // namespace

ScenarioResult Trial::run(const Scenario& scenario, World world, const RunOptions& run) {
  RunOptions options = run;
  if (is_brief_ && world == World::Simulated) options.flags.emplace_back("--no-picture");
  ScenarioResult result = execute(scenario, world, options, current_test_name());
  if (!result.passed) {
    failure_ = result;
    RC_FAIL("the run failed");
  }
  for (const std::string& state : result.reached) reach(state);
  return result;
}

testing::AssertionResult holds(const Property& property, const std::function<void(Trial&)>& body) {
  const bool is_brief = number_from_environment("SHMCHECK_BRIEF", 0) != 0;
  const rc::detail::TestParams parameters{
      .seed = seed_of_cases(),
      .maxSuccess = number_from_environment("SHMCHECK_CASES", property.cases),
      .disableShrinking = is_brief};
  Trial trial;
  trial.is_brief_ = is_brief;
  if (!is_brief) trial.unreached_ = property.must_reach;
  // RapidCheck would take a scenario that does not build for a failing case, and shrink it.
  std::exception_ptr accident;
  const auto try_case = [&] {
    try {
      if (!accident) body(trial);
    } catch (const std::runtime_error&) {
      accident = std::current_exception();
    }
  };
  rc::detail::TestListenerAdapter silent;
  const std::unordered_map<std::string, rc::detail::Reproduce> no_reproductions;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(try_case, rc::detail::TestMetadata(), parameters, silent, no_reproductions);
  if (accident) std::rethrow_exception(accident);

  std::ostringstream why;
  if (!result.is<rc::detail::SuccessResult>()) {
    rc::detail::FailureResult failure;
    if (trial.failure_ && result.match(failure)) {
      why << "case " << failure.numSuccess + 1 << " failed"
          << (trial.failure_->kind ? " (" + spelling(*trial.failure_->kind) + ")" : "") << ", and was shrunk "
          << failure.reproduce.shrinkPath.size() << " times\n"
          << *trial.failure_;
    } else {
      rc::detail::printResultMessage(result, why);
      why << "\n";
    }
  } else if (trial.unreached_.empty()) {
    return testing::AssertionSuccess();
  } else {
    for (const std::string& state : trial.unreached_) why << "no case reached the state: " << state << "\n";
  }
  return testing::AssertionFailure() << "\n"
                                     << why.str() << "the cases came from SHMCHECK_SEED=" << parameters.seed;
}

std::uint64_t up_to(std::uint64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(0, most + 1));
}

std::uint64_t any_seed() {
  return *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>()));
}

}  // namespace shmcheck::properties
