#include "shmcheck/sim/cli/start_command.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "shmcheck/sim/check/outside_effects.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"

namespace shmcheck::cli {
namespace {

constexpr const char* options_variable = "SHMCHECK_OPTIONS";

std::string rest_of(std::istream& stream) { return (std::ostringstream() << stream.rdbuf()).str(); }

/// Whether the file has the name as a C string, or its beginning, as GoogleTest has `gtest_`.
bool names_variable(std::string_view file, std::string_view name) {
  const auto has_string = [&](std::string_view text) {
    const std::string terminated = std::string(text) + '\0';
    return text.size() > 2 &&
           memmem(file.data(), file.size(), terminated.data(), terminated.size()) != nullptr;
  };
  const std::string prefix(name.substr(0, name.find('_') + 1));
  return has_string(name) || has_string(prefix) || has_string(CLI::detail::to_lower(prefix));
}

bool has_input() {
  struct stat input {};
  return fstat(STDIN_FILENO, &input) == 0 && (S_ISREG(input.st_mode) || S_ISFIFO(input.st_mode));
}

/// Empty unless the finding is that a rank exits with a status.
std::optional<int> exit_status_in(const model::Report& report) {
  constexpr std::string_view words = " exits with status ";
  if (report.findings.empty() || report.findings.front().kind != model::BugKind::ExitStatus)
    return std::nullopt;
  const std::string& message = report.findings.front().message;
  const std::size_t at = message.find(words);
  if (!message.starts_with("rank ") || at == std::string::npos) return std::nullopt;
  return std::stoi(message.substr(at + words.size()));
}

void leave_on_disk(const model::FileChange& change) {
  namespace fs = std::filesystem;
  if (change.mode == 0) return void(fs::remove(change.path));
  if (S_ISDIR(change.mode)) {
    fs::create_directory(change.path);
  } else if (!(std::ofstream(change.path, std::ios::binary) << change.bytes << std::flush)) {
    fail_on_file(errno, "cannot write " + change.path);
  }
  fs::permissions(change.path, static_cast<fs::perms>(change.mode & ALLPERMS));
}

void show(const model::OutsideEffects& effects) {
  for (const model::OutputPiece& piece : effects.output) {
    std::FILE* stream = piece.descriptor == STDERR_FILENO ? stderr : stdout;
    fmt::print(stream, "{}", piece.text);
    if (std::fflush(stream) != 0) fail_on_file(errno, "cannot write the program's output");
  }
  if (effects.is_sequential) std::ranges::for_each(effects.files, leave_on_disk);
}

}  // namespace

std::vector<std::string> words_of_start(const std::string& program) {
  const char* options = std::getenv(options_variable);
  std::vector<std::string> words = CLI::detail::split_up(options == nullptr ? "" : options);
  // Newer versions of CLI11 leave them on.
  for (std::string& word : words) CLI::detail::remove_quotes(word);
  std::erase(words, "");
  words.push_back(std::filesystem::absolute(program));
  return words;
}

void prepare_start(CheckRequest& request, std::vector<std::string> arguments) {
  model::Command& command = request.programs.back().command;
  if (request.programs.size() != 1 || !command.arguments.empty())
    throw std::runtime_error(fmt::format("{} may hold only options of `shmcheck check`", options_variable));
  command.arguments = std::move(arguments);
  request.job.is_in_build = true;

  std::ifstream stream(command.program, std::ios::binary);
  const std::string file = rest_of(stream);
  std::vector<std::string>& given = request.job.environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "="));
    const auto defines = [&](const std::string& other) { return other.starts_with(std::string(name) + '='); };
    if (!name.starts_with("PMI_") && std::ranges::none_of(given, defines) && names_variable(file, name))
      given.emplace_back(*entry);
  }
}

model::Report search_and_show(model::Job& job, const Searcher& search, int& status) {
  model::Report report = search(job);
  // A pipe may never end, so the input is read only for a program that has asked for it.
  if (std::ranges::count(report.assumptions, model::empty_input_sentence) != 0 && has_input() &&
      !(job.input = rest_of(std::cin)).empty())
    report = search(job);
  // A finding has the status 1 as well, and a failure among threads is worth its trace.
  if (const std::optional<int> first = exit_status_in(report);
      first && (first != 1 || report.trace->lanes.size() == 1)) {
    model::Job rest = job;
    rest.suppressions.push_back({model::BugKind::ExitStatus, model::MatchBy::Message,
                                 fmt::format("rank * exits with status {}", *first)});
    model::Report others = search(rest);
    if (others.trace) return exit_status_in(others) ? report : others;
    if (std::ranges::count(others.assumptions, model::always_ended_sentence) == 0) return report;
    report = std::move(others);
    status = *first;
  }
  if (report.trace || report.executions == 0) return report;

  traces::DwarfSymbols symbols;
  const model::OutsideEffects effects = report.effects ? *report.effects : sim::run_for_effects(job, symbols);
  show(effects);
  // A probe's or a generator's output must be its own, and so must that of a test that skips or fails by
  // itself.
  const bool is_quiet = (effects.is_sequential || status != 0) && report.unfinished.empty();
  if (is_quiet ? std::freopen("/dev/null", "w", stdout) == nullptr : dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    fail_on_file(errno, "cannot redirect the standard output");
  return report;
}

}  // namespace shmcheck::cli
