// shmcheck as a new user has it: installed outside the checkout, with the manual's commands typed in.
#include <gtest/gtest.h>

#include <sstream>

#include "shmcheck/tests/cli/expectations.hpp"

namespace shmcheck::tests {
namespace {

/// Runs a script in a home folder that has the example, the test programs, and `~/.local/bin` on its PATH.
testing::AssertionResult succeeds_at_home(const std::string& script) {
  const TempFolder home;
  const std::string start = R"(set -ex
    checkout=$1 build=$2
    mkdir docs tests && cp -r "$checkout/docs/example" docs && ln -s "$checkout/tests/programs" tests
    export PATH="$HOME/.local/bin:$PATH"
  )";
  const Outcome outcome =
      run({"bash", "-c", start + script, "bash", SHMCHECK_SOURCE_DIR, SHMCHECK_BINARY_DIR},
          {home.path(), {"HOME=" + home.path()}});
  return testing::AssertionResult(outcome.exit_code == 0) << outcome;
}

/// The lines of a page's `sh` blocks, less those that run `./dev`. Each must exit with 0, or with N if it has
/// the comment `# exits N`.
std::string commands_of(const std::string& page) {
  std::istringstream text(read_file(SHMCHECK_SOURCE_DIR "/" + page));
  std::string script;
  bool is_shell = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) is_shell = line == "```sh";
    if (!is_shell || line.starts_with("```") || line.starts_with("./dev ")) continue;
    constexpr std::string_view remark = "# exits ";
    const std::size_t at = line.find(remark);
    const int expected = at == std::string::npos ? 0 : std::stoi(line.substr(at + remark.size()));
    script += "code=0; { " + line + "\n} || code=$?; test $code = " + std::to_string(expected) + "\n";
  }
  return script;
}

class Manual : public testing::TestWithParam<const char*> {};

TEST_P(Manual, CommandsRun) {
  const std::string commands = commands_of(GetParam());
  ASSERT_NE(commands, "");
  EXPECT_TRUE(
      succeeds_at_home("cmake --install \"$build\" --prefix \"$HOME/.local\" >/dev/null\n" + commands));
}

INSTANTIATE_TEST_SUITE_P(Page, Manual,
                         testing::Values("README.md", "docs/your-library.md", "docs/options.md",
                                         "docs/test-api.md", "docs/ci.md", "docs/shards.md", "docs/faults.md",
                                         "docs/windows.md", "docs/memory-models.md", "docs/checking-mpi.md",
                                         "docs/openmp.md", "docs/coverage.md", "docs/orders.md",
                                         "docs/linearizability.md", "docs/long-executions.md"));

TEST(Package, FindsTheRaceFromWhereverItIsUnpacked) {
  EXPECT_TRUE(succeeds_at_home(R"(
    (cd "$build" && LC_ALL=C.UTF-8 cpack -B "$HOME/package" -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd)
    dpkg-deb --field package/*.deb Depends | grep libdw1
    dpkg-deb -x package/*.deb root && mv root/usr .local
    if grep -rIlF --exclude=shmcheck_gcc.version "$checkout" .local; then exit 1; fi
    grep -F -- '\-\-keep\-going' .local/share/man/man1/shmcheck.1

    mkdir project && cp docs/example/ring* "$checkout"/tests/cli/project/* project
    mv project/project.cmake project/CMakeLists.txt
    cmake -S project -B project/build -G Ninja -DCMAKE_BUILD_TYPE=Release && cmake --build project/build
    ctest --test-dir project/build -LE kept --output-on-failure --no-tests=error
    cp project/build/shmcheck-out/ring_race.json project/kept.json
    ctest --test-dir project/build -L kept --output-on-failure --no-tests=error

    CC=shmcheck-cc CXX=shmcheck-c++ cmake -S docs/example -B wrapped -G Ninja && cmake --build wrapped --target ring
    shmcheck-cc docs/example/ring_test.c -Lwrapped -lring -o wrapped/test
    shmcheck check -n 2 wrapped/test | grep 'data race on ring->slots'

    export PKG_CONFIG_PATH="$HOME/.local/lib/pkgconfig"
    pkg-config --cflags --libs shmcheck-runtime | LC_ALL=C xargs cc project/ranks.c -o ranks
    shmcheck run -n 2 ./ranks
  )"));
}

}  // namespace
}  // namespace shmcheck::tests
