#include "shmcheck/sim/toolchain/clang_driver.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <system_error>

#include "shmcheck/sim/toolchain/arguments.hpp"
#include "shmcheck/sim/toolchain/clang/expose.hpp"
#include "shmcheck/sim/toolchain/scratch_folder.hpp"
#include "shmcheck/traces/host/subprocess.hpp"

namespace shmcheck::sim {
namespace {

using Job = std::vector<std::string>;

/// What the driver prints under `-###`.
struct Plan {
  std::vector<Job> jobs;
  std::string warnings;
  bool has_error = false;
};

Plan read_plan(const std::string& printed) {
  Plan plan;
  std::istringstream lines(printed);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(" \"")) {
      // A job ends with a quote; otherwise an argument has a line break.
      for (std::string more; !line.ends_with('"') && std::getline(lines, more);) line += "\n" + more;
      std::istringstream words(line);
      plan.jobs.push_back(split_response_file(words));
    } else if (line.find("warning: ") != std::string::npos) {
      plan.warnings += line + "\n";
    } else {
      plan.has_error |= line.find("error: ") != std::string::npos;
    }
  }
  return plan;
}

bool is_code_action(const std::string& word) { return word == "-emit-obj" || word == "-S"; }

/// Such a job ends with `-o OUTPUT -x LANGUAGE INPUT`.
bool generates_code(const Job& job) {
  return job.size() > 7 && job[1] == "-cc1" && job.end()[-5] == "-o" && job.end()[-3] == "-x" &&
         std::ranges::any_of(job, is_code_action);
}

/// Runs the job in two halves, as `-save-temps` would.
int compile_in_halves(Job job, const ScratchFolder& scratch, bool has_x86_barriers) {
  // Names tell what a value is for.
  std::erase(job, "-discard-value-names");
  Job front = job;
  std::ranges::replace_if(front, is_code_action, "-emit-llvm");
  front.end()[-4] = "-";
  front.emplace_back("-disable-llvm-passes");
  const host::MemoryFile module;
  if (const int status = host::run_subprocess(front, {{module, STDOUT_FILENO}})) return status;

  Job back = job;
  back.end()[-2] = "ir";
  back.back() = scratch / "unit.ll";
  // The first half has printed all that this has to say.
  std::erase(back, "-v");
  if (!(std::ofstream(back.back()) << ir::expose_accesses(module.content(), has_x86_barriers) << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + back.back());
  return host::run_subprocess(back);
}

}  // namespace

int run_clang(const std::vector<std::string>& command, bool has_x86_barriers) {
  const auto has = [&](const char* option) { return std::ranges::count(command, option) != 0; };
  if (has("-###")) return host::run_subprocess(command);
  // The jobs hand files on to each other in this folder.
  const ScratchFolder scratch;
  Job question = command;
  question.emplace_back("-###");
  const host::MemoryFile printed;
  const int status = host::run_subprocess(question, {{printed, STDERR_FILENO}}, "TMPDIR=" + scratch.path());
  const Plan plan = read_plan(printed.content());
  if (status != 0 || plan.has_error || plan.jobs.empty()) return host::run_subprocess(command);

  // Build tools read the libraries' folders from the link command that `-v` prints.
  std::cerr << (has("-v") ? printed.content() : plan.warnings);
  for (const Job& job : plan.jobs) {
    const int code =
        generates_code(job) ? compile_in_halves(job, scratch, has_x86_barriers) : host::run_subprocess(job);
    if (code != 0) return code;
  }
  return 0;
}

}  // namespace shmcheck::sim
