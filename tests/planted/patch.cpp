// Patches a copy of impl/, and hands it to the properties' own program.
#include "shmcheck/tests/planted/patch.hpp"

#include <filesystem>
#include <stdexcept>

namespace shmcheck::tests {

std::size_t position_in_runtime(const std::string& file, const std::string& text) {
  const std::string content = read_file(SHMCHECK_SOURCE_DIR "/impl/" + file);
  const std::size_t at = content.find(text);
  if (at == std::string::npos || at != content.rfind(text)) {
    throw std::runtime_error("impl/" + file + " must hold exactly one `" + text + "`");
  }
  return at;
}

Outcome run_property(const std::string& property, const Patch& patch, std::vector<std::string> environment) {
  const std::size_t at = position_in_runtime(patch.file, patch.old_text);
  const TempFolder copy;
  std::filesystem::copy(SHMCHECK_SOURCE_DIR "/impl", copy.path(), std::filesystem::copy_options::recursive);
  copy.write(patch.file, read_file(copy / patch.file).replace(at, patch.old_text.size(), patch.new_text));
  // A few other cases might well miss the bug.
  environment.insert(environment.end(),
                     {"SHMCHECK_IMPL=" + copy.path(), "SHMCHECK_SEED=0", "SHMCHECK_CASES="});
  return run({SHMCHECK_PROPERTIES, "--gtest_filter=" + property}, {.environment = std::move(environment)});
}

testing::AssertionResult catches(const std::string& property, const Patch& patch) {
  const Outcome outcome = run_property(property, patch, {"SHMCHECK_BRIEF=1"});
  for (const std::string kind : {"data-race", "assertion", "hang", "bad-access", "exit-status", "leak",
                                 "rma-race", "mpi-usage", "not-linearizable"}) {
    if (outcome.exit_code == 1 && outcome.out.find(" failed (" + kind + "), ") != std::string::npos) {
      return testing::AssertionSuccess() << outcome.out;
    }
  }
  return testing::AssertionFailure() << property << " found no bug:\n" << outcome;
}

}  // namespace shmcheck::tests
