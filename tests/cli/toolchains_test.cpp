// Compilers other than the one that built shmcheck.
#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>

#include "shmcheck/sim/check/all_models.hpp"
#include "shmcheck/tests/cli/expectations.hpp"

namespace shmcheck::tests {
namespace {

/// Our own GCC under another version.
class AnotherGcc : public testing::Test {
 protected:
  /// `special_case` is a line of shell that may answer in the compiler's place.
  Outcome check_with(const std::string& special_case) const {
    const std::string compiler =
        folder.write("gcc", "#!/bin/sh\n[ \"$*\" != -v ] || exec echo 'gcc version 99.1.0'\n" + special_case +
                                "\nexec gcc \"$@\"\n");
    EXPECT_EQ(run({"chmod", "+x", compiler}).exit_code, 0);
    // Only the plugin gives the argument a hook.
    const std::string source = folder.write("argument.c", R"(#include <pthread.h>
      struct wide { long parts[4]; } shared;
      long take(struct wide copy) { return copy.parts[0]; }
      void* change(void* unused) { shared.parts[3] = 1; return unused; }
      int main(void) { pthread_t peer; pthread_create(&peer, 0, change, 0); take(shared); pthread_join(peer, 0); })");
    return run_shmcheck({"check", "--no-picture", source},
                        {folder.path(), {"SHMCHECK_CC=" + compiler, "XDG_CACHE_HOME=" + folder / "cache"}});
  }

  TempFolder folder;
};

const std::string no_plugin_builds = R"(case "$*" in *plugin.cc*) echo 'no such API' >&2; exit 1; esac)";

TEST_F(AnotherGcc, GetsThePluginBuiltOnce) {
  for (const std::string& special_case : {std::string(), no_plugin_builds}) {
    const Outcome outcome = check_with(special_case);
    EXPECT_TRUE(outcome.out.starts_with("data race on shared") && outcome.err.empty()) << outcome;
  }
}

TEST_F(AnotherGcc, WithoutPluginHeadersProvesNothingAndSaysWhatToInstall) {
  const Outcome outcome = check_with(R"([ "$*" != -print-file-name=plugin ] || exec echo plugin)");
  const std::string first_line = outcome.out.substr(0, outcome.out.find('\n'));
  EXPECT_TRUE(first_line.starts_with("bounded: ")) << outcome;
  const std::string version = run({"gcc", "-dumpversion"}).out;
  EXPECT_TRUE(
      contains(first_line, "in argument.c are not seen, so install GCC's plugin headers (on Debian gcc-" +
                               std::to_string(std::stoi(version)) + "-plugin-dev)"));
}

TEST_F(AnotherGcc, ThatCannotBuildThePluginProvesNothingAndKeepsTheLog) {
  const Outcome outcome = check_with(no_plugin_builds);
  EXPECT_TRUE(outcome.out.starts_with("bounded: ")) << outcome;
  EXPECT_TRUE(contains(outcome.err, "the plugin does not build"));
  const std::filesystem::path kept = *std::filesystem::directory_iterator(folder / "cache/shmcheck");
  EXPECT_EQ(read_file(kept / "failed.log"), "no such API\n");
}

TEST_F(AnotherGcc, NamesACacheThatItCannotMake) {
  folder.write("cache", "");
  EXPECT_TRUE(refused(check_with(""), "XDG_CACHE_HOME"));
}

/// The names with the sanitizer's prefix in the files that `listing` prints.
std::vector<std::string> hooks_named_in(const std::string& listing) {
  const Outcome found =
      run({"sh", "-c", "(" + listing + ") | sort -u | xargs grep -aoh '__tsan_[a-z][a-z0-9_]*' | sort -u"});
  std::istringstream names(found.out);
  return {std::istream_iterator<std::string>(names), {}};
}

bool has_model(const std::string& name) { return sim::all_models().imports.find(name) != nullptr; }

// `./dev matrix` names its compiler in SHMCHECK_CC.
TEST(Hooks, ThatGccCanEmitHaveModels) {
  const std::vector<std::string> hooks =
      hooks_named_in(R"(for gcc in gcc /usr/bin/gcc-[0-9]* "${SHMCHECK_CC:-gcc}"; do
      ls "$("$gcc" -print-file-name=plugin)/include/sanitizer.def"; done)");
  EXPECT_GT(hooks.size(), 70);
  for (const std::string& hook : hooks) EXPECT_TRUE(has_model(hook)) << hook;
}

// LLVM puts a size after most of these names.
TEST(Hooks, ThatClangCanEmitHaveModels) {
  const std::vector<std::string> hooks =
      hooks_named_in(R"(for clang in $(command -v clang) /usr/bin/clang-[0-9]*; do
      ldd "$clang" | grep -o '/.*libLLVM[^ ]*'; done)");
  EXPECT_GT(hooks.size(), 15);
  for (const std::string& hook : hooks) {
    if (has_model(hook)) continue;
    for (const int bytes : {1, 2, 4, 8, 16}) {
      const std::string suffix =
          hook == "__tsan_atomic" ? std::to_string(8 * bytes) + "_load" : std::to_string(bytes);
      EXPECT_TRUE(has_model(hook + suffix)) << hook + suffix;
    }
  }
}

}  // namespace
}  // namespace shmcheck::tests
