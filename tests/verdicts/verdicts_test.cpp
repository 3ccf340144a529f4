// Runs the tables of this folder through the command, as a user would.
//
// A row holds: stage, source (under tests/programs), compiler flags, check flags, the expected result
// and, where it is fixed, the number of complete executions: without reductions, unless the row names them.
// The result is `clean` (any verdict without a finding), a verdict, a kind of bug (alternatives joined by |),
// or `native` (exits 0 on real processes). A bug must cite the program's own line, and replay. Among the
// compiler flags, a first `CC=clang` picks Clang, and `CC=both` runs the row with each compiler. In the check
// flags, `{programs}` stands for tests/programs.
//
// `./dev matrix` sets SHMCHECK_MATRIX_LEVEL to -O0 or -O2. Then every row but the native ones is built with
// the compiler in SHMCHECK_CC at that level, and only its verdict counts. A row that names a level keeps it.
#include <gtest/gtest.h>

#include <boost/algorithm/string.hpp>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/tests/support/true_traces.hpp"

namespace shmcheck::tests {
namespace {

using Words = std::vector<std::string>;

Words split(const std::string& text, const char* separators) {
  Words words;
  boost::split(words, text, boost::is_any_of(separators));
  return words;
}

Words words_of(const std::string& text) {
  Words words = split(text, " ");
  std::erase(words, "");
  return words;
}

struct Row {
  std::string check_flags;
  std::string expected;
  std::string executions;
};

/// Rows that can share one program.
struct Build {
  std::string source;
  std::string flags;
  bool uses_clang = false;
  bool is_native = false;

  auto operator<=>(const Build&) const = default;
};

class TableTest : public testing::Test {
 public:
  TableTest(Build build, std::vector<Row> rows) : build_(std::move(build)), rows_(std::move(rows)) {}

 private:
  void TestBody() override {
    Words command{build_.source.ends_with(".cpp") ? "c++" : "cc"};
    if (build_.is_native) command.emplace_back("--native");
    for (const std::string& flag : words_of(build_.flags)) command.push_back(flag);
    command.insert(command.end(), {program_source(build_.source), "-o", "program"});
    const Words compilers = build_.uses_clang ? Words{"SHMCHECK_CC=clang", "SHMCHECK_CXX=clang++"} : Words{};
    const Outcome built = run_shmcheck(command, {folder_.path(), compilers});
    // Debian lets only one version of Clang have its OpenMP library at a time.
    if (std::getenv("SHMCHECK_MATRIX_LEVEL") != nullptr &&
        built.err.find("'omp.h' file not found") != std::string::npos)
      GTEST_SKIP();
    ASSERT_EQ(built.exit_code, 0) << built;
    for (const Row& row : rows_) {
      SCOPED_TRACE(row.check_flags + ", expecting " + row.expected);
      build_.is_native ? run_natively(row) : check(row);
    }
  }

  Outcome run_with_program(Words command, const std::string& flags) const {
    Words words = words_of(flags);
    for (std::string& word : words) boost::replace_all(word, "{programs}", program_source(""));
    if (std::ranges::count(words, "./program") == 0)
      words.insert(std::ranges::find(words, "--"), "./program");
    command.insert(command.end(), words.begin(), words.end());
    return run_shmcheck(command, {folder_.path()});
  }

  void run_natively(const Row& row) const {
    const Outcome outcome = run_with_program({"run"}, row.check_flags);
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
  }

  nlohmann::json take_report() const {
    nlohmann::json report = nlohmann::json::parse(read_file(folder_ / "report.json"));
    std::filesystem::remove(folder_ / "report.json");
    return report;
  }

  /// That of the full search, unless the row names its reductions.
  std::string count_of(const Row& row, const nlohmann::json& report) const {
    const bool is_reduced = report["assumptions"].dump().find("--reductions") != std::string::npos;
    if (!is_reduced || row.check_flags.find("--reductions") != std::string::npos)
      return report["executions"].dump();
    run_with_program({"check", "--seed", "1", "--report", "report.json", "--reductions", "none"},
                     row.check_flags);
    const nlohmann::json full = take_report();
    EXPECT_EQ(full["verdict"], report["verdict"]);
    return full["executions"].dump();
  }

  void check(const Row& row) const {
    const Outcome outcome =
        run_with_program({"check", "--seed", "1", "--report", "report.json"}, row.check_flags);
    ASSERT_TRUE(file_exists(folder_ / "report.json")) << outcome;
    const nlohmann::json report = take_report();
    const std::string verdict = report["verdict"];
    const std::string answer = verdict == "bug" ? report["kind"].get<std::string>() : verdict;
    const Words allowed =
        split(row.expected == "clean" ? "verified|bounded|no-bug-found" : row.expected, "|");
    ASSERT_NE(std::ranges::count(allowed, answer), 0) << outcome;
    EXPECT_EQ(outcome.exit_code, verdict == "bug" ? 1 : verdict == "unsupported" ? 2 : 0) << outcome;
    if (!row.executions.empty()) {
      EXPECT_EQ(count_of(row, report), row.executions);
    }
    if (verdict != "bug") return;

    const auto is_own = [](const std::string& place) { return place.starts_with(SHMCHECK_SOURCE_DIR); };
    const bool needs_line = answer != "leak" && answer != "exit-status";
    EXPECT_TRUE(!needs_line || std::ranges::any_of(report["locations"].get<Words>(), is_own)) << outcome;
    EXPECT_EQ(falsehoods_in(std::filesystem::path(folder_.path()) / report["trace"].get<std::string>()),
              Words());
    const Outcome replayed =
        run_shmcheck({"replay", "--report", "report.json", report["trace"]}, {folder_.path()});
    ASSERT_EQ(replayed.exit_code, 1) << replayed;
    EXPECT_EQ(take_report()["kind"], answer);
  }

  Build build_;
  std::vector<Row> rows_;
  TempFolder folder_;
};

/// Gives the row the level of the matrix. False if it has no part in this one.
bool fit_to_matrix(Words& flags, Words& columns, const std::string& level) {
  columns[5].clear();
  const auto own =
      std::ranges::find_if(flags, [](const std::string& flag) { return flag.starts_with("-O"); });
  const bool is_at_level = own == flags.end() || (*own == "-O0") == (level == "-O0");
  if (own == flags.end()) flags.push_back(level);
  return is_at_level && columns[4] != "native";
}

std::map<Build, std::vector<Row>> read_table(const std::string& path) {
  std::map<Build, std::vector<Row>> builds;
  for (const std::string& line : split(read_file(path), "\n")) {
    if (line.empty() || line.starts_with('#')) continue;
    Words columns = split(line, "\t");
    columns.resize(6);
    Words flags = words_of(columns[2]);
    std::string compiler;
    if (!flags.empty() && flags.front().starts_with("CC=")) {
      compiler = flags.front();
      flags.erase(flags.begin());
    }
    // An optimiser may unroll a loop or merge accesses, so such counts are those of Debian 12's compilers.
    if (__GNUC__ != 12 && std::ranges::count(flags, "-O2") != 0) columns[5].clear();
    if (const char* level = std::getenv("SHMCHECK_MATRIX_LEVEL")) {
      if (!fit_to_matrix(flags, columns, level)) continue;
      compiler.clear();
    }
    for (const bool uses_clang : {false, true}) {
      if (compiler != "CC=both" && uses_clang != (compiler == "CC=clang")) continue;
      const Build build{columns[1], boost::join(flags, " "), uses_clang, columns[4] == "native"};
      builds[build].push_back({columns[3], columns[4], columns[5]});
    }
  }
  return builds;
}

std::string test_name(const Build& build) {
  std::string name = std::filesystem::path(build.source).stem().string() + build.flags +
                     (build.uses_clang ? "_clang" : "") + (build.is_native ? "_native" : "");
  std::ranges::replace_if(
      name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

[[maybe_unused]] const bool registered = [] {
  std::set<std::filesystem::path> tables;
  for (const auto& entry : std::filesystem::directory_iterator(SHMCHECK_SOURCE_DIR "/tests/verdicts")) {
    if (entry.path().extension() == ".tsv") tables.insert(entry.path());
  }
  for (const std::filesystem::path& table : tables) {
    for (const auto& entry : read_table(table)) {
      testing::RegisterTest(("Verdicts_" + table.stem().string()).c_str(), test_name(entry.first).c_str(),
                            nullptr, nullptr, __FILE__, __LINE__,
                            [entry] { return new TableTest(entry.first, entry.second); });
    }
  }
  return true;
}();

}  // namespace
}  // namespace shmcheck::tests
