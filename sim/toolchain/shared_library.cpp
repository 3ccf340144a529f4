#include "shmcheck/sim/toolchain/shared_library.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "shmcheck/traces/host/subprocess.hpp"

namespace shmcheck::sim {
namespace {

namespace fs = std::filesystem;

bool names_shared_library(const std::string& word) {
  return !word.starts_with('-') &&
         (word.ends_with(".so") || fs::path(word).filename().string().find(".so.") != std::string::npos) &&
         !word.ends_with(".o");
}

/// Arguments left to the program's own link: among them system libraries, which libtool names by path.
bool is_for_linking(const std::string& word) {
  const auto begins = [&](const char* prefix) { return word.starts_with(prefix); };
  const auto prefixes = {"-o", "-l", "-Wl,", "-Xlinker", "-z", "-shared", "--shared", "/usr/lib/", "/lib/"};
  return (std::ranges::any_of(prefixes, begins) && !word.ends_with("whole-archive")) ||
         names_shared_library(word);
}

}  // namespace

bool is_archive(const std::string& path) {
  std::string line;
  return std::getline(std::ifstream(path), line) && line == "!<arch>";
}

bool may_use_own_library(const CompilerArguments& arguments) {
  // Those that every program may name are the system's.
  const std::set<std::string> of_system{"-lpthread", "-lm", "-lrt", "-ldl", "-latomic"};
  return std::ranges::any_of(arguments.for_simulator, [&](const std::string& word) {
    return names_shared_library(word) || (word.starts_with("-l") && !of_system.contains(word));
  });
}

std::vector<std::string> library_arguments(const CompilerArguments& arguments) {
  std::vector<std::string> kept;
  if (arguments.has_openmp) kept.emplace_back("-fopenmp");
  for (auto word = arguments.for_simulator.begin(); word != arguments.for_simulator.end(); ++word) {
    const std::string whole = takes_value(*word) ? *word + word[1] : *word;
    if (takes_value(*word)) ++word;
    if (whole.starts_with("-l")) kept.push_back(whole);
    if (whole.starts_with("-L")) kept.push_back("-L" + fs::absolute(whole.substr(2)).string());
    if (!whole.starts_with('-') && is_for_linking(whole)) kept.push_back(fs::absolute(whole));
  }
  return kept;
}

std::vector<std::string> joining_arguments(const CompilerArguments& arguments) {
  std::vector<std::string> kept{"-r", "-nostdlib"};
  for (auto word = arguments.for_simulator.begin(); word != arguments.for_simulator.end();) {
    const auto next = word + (takes_value(*word) ? 2 : 1);
    if (!is_for_linking(*word)) kept.insert(kept.end(), word, next);
    word = next;
  }
  return kept;
}

int make_shared_library(std::vector<std::string> join, const CompilerArguments& arguments,
                        FunctionRef<int(const std::vector<std::string>&)> run_compiler) {
  const fs::path members = fs::absolute(arguments.output + ".members");
  fs::remove_all(members);
  fs::remove(arguments.output);
  fs::create_directory(members);
  const fs::path own = members / fs::path(arguments.output).filename().concat(".o");
  const std::size_t number = std::hash<std::string>{}(own);
  join.insert(join.end(),
              {"-Wl,--defsym=" + std::string(library_mark) + std::to_string(number) + "=0", "-o", own});
  int status = run_compiler(join);
  for (const std::string& word : arguments.for_simulator) {
    if (status == 0 && names_shared_library(word) && is_archive(word))
      status = host::run_subprocess({"ar", "x", "--output", members, fs::absolute(word)});
  }
  std::vector<std::string> archive{"ar", "rcs", fs::absolute(arguments.output), own};
  std::set<fs::path> sorted(fs::directory_iterator{members}, fs::directory_iterator{});
  sorted.erase(own);
  archive.insert(archive.end(), sorted.begin(), sorted.end());
  if (status == 0) status = host::run_subprocess(archive);
  fs::remove_all(members);
  return status;
}

}  // namespace shmcheck::sim
