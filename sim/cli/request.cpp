// The command line's grammar, which docs/options.md describes.
#include "shmcheck/sim/cli/request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/sim/cli/option_kinds.hpp"
#include "shmcheck/sim/cli/shards.hpp"
#include "shmcheck/sim/cli/start_command.hpp"

namespace shmcheck::cli {
namespace {

void add_environment(CLI::App& app, std::vector<std::string>& environment) {
  add(app, "-e,--env", "NAME=value", "Sets a variable in every rank", [&](const std::string& entry) {
    const std::size_t equals = entry.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw std::runtime_error(fmt::format("--env must be NAME=value, not '{}'", entry));
    }
    const std::string prefix = entry.substr(0, equals + 1);
    std::erase_if(environment, [&](const std::string& earlier) { return earlier.starts_with(prefix); });
    environment.push_back(entry);
  });
}

void add_faults(CLI::App& app, std::vector<model::Fault>& faults) {
  add(app, "--faults", "LIST", "Faults to inject: all, or some of " + model::all_spellings<model::Fault>("|"),
      [&](const std::string& name) {
        if (name == "all") {
          for (const char* each : names_of(model::Fault{}))
            faults.push_back(to_enum<model::Fault>("--faults", each));
        } else {
          faults.push_back(to_enum<model::Fault>("--faults", name));
        }
        std::ranges::sort(faults);
        faults.erase(std::unique(faults.begin(), faults.end()), faults.end());
      })
      ->delimiter(',');
}

void add_reductions(CLI::App& app, model::Reductions& reductions) {
  const std::string names = model::all_spellings<model::Reduction>("|");
  add(app, "--reductions", "LIST",
      "Leaves out executions that are like another: all, none, or some of " + names + " (all)",
      [&](const std::string& list) {
        reductions = list == "all" ? model::Reductions(model::all_reductions) : model::Reductions();
        if (list == "all" || list == "none") return;
        for (const std::string& name : CLI::detail::split(list, ','))
          reductions.add(to_enum<model::Reduction>("--reductions", name));
      });
}

void add_result_files(CLI::App& app, ResultPaths& paths) {
  add(app, "--report", "FILE", "Writes the outcome as JSON",
      [&](const std::string& path) { paths.report = path; });
  add(app, "--junit", "FILE", "Writes the outcome as JUnit XML",
      [&](const std::string& path) { paths.junit = path; });
}

void add_coverage_file(CLI::App& app, ResultPaths& paths) {
  add(app, "--coverage", "FILE",
      "Writes the atomic and synchronising lines that were reached, in lcov's format",
      [&](const std::string& path) { paths.coverage = path; });
}

void add_requirement(CLI::App& app, std::optional<model::Verdict>& required) {
  add(app, "--require", "verified|bounded", "Exits 3 on a weaker verdict", [&](const std::string& name) {
    required = model::from_spelling<model::Verdict>(name);
    if (required != model::Verdict::Verified && required != model::Verdict::Bounded)
      throw std::runtime_error(fmt::format("--require must be verified or bounded, not '{}'", name));
  });
}

void add_trace(CLI::App& app, std::string& path) {
  app.add_option("TRACE", path, "A trace that `check` wrote")->required()->type_name("");
}

void add_check_options(CLI::App& app, CheckRequest& request) {
  model::Job& job = request.job;
  sim::CheckOptions& options = request.options;
  add_enum(app, "--strategy", options.search, "How to explore (auto)");
  add_reductions(app, options.reductions);
  add_enum(app, "--memory-model", job.memory_model, "Which values a load may see (rc11)");
  add_number(app, "--time", options.seconds, "Budget in seconds (10, but none for exhaustive)", 0.001, 1e9)
      ->type_name("SECONDS");
  add_number<std::uint64_t>(app, "--executions", options.executions, "Budget in executions", 1);
  add_number<std::uint64_t>(app, "--seed", job.seed,
                            "Seeds the sampling and the program's random numbers (0)", 0);
  add_number(app, "--jobs", options.jobs, "Worker processes (one per processor)", 1U, 1024U);
  add_faults(app, job.faults);
  add_number(app, "--max-faults", job.max_faults, "Faults in one execution (1)", 0U);
  add_enum(app, "--leaks", job.leaks, "When a named object that outlives the job is a bug (no-crash)");
  add(app, "--keep", "GLOB", "Names that are meant to outlive the job, and so are no leaks",
      [&job](const std::string& glob) { job.keep.push_back(glob); });
  add_switch(app, "--strict-rma", job.strict_rma, true, "Loads and stores in MPI windows need MPI_Win_sync");
  add_number(app, "--nodes", job.nodes, "Simulated hosts to spread the ranks over (1)", 1U, model::max_ranks);
  add_number(app, "--cpus", job.cpus,
             fmt::format("Processors that the program is told of ({})", model::Job{}.cpus), 1U, 1024U);
  add_environment(app, job.environment);

  const model::Limits defaults;
  add_number(app, "--loop-turns", job.limits.loop_turns,
             "The bound on a loop's turns deepens no further than this (as far as the budget allows)", 1U);
  add(app, "--max-events", "N",
      fmt::format("Events in one execution ({} in a search, {} in a sample)", defaults.events,
                  options.long_events),
      [&](const std::string& text) {
        options.long_events = job.limits.events = to_number("--max-events", text, 1U, UINT32_MAX);
      });
  add_number(app, "--silence-ms", job.limits.silence_ms,
             fmt::format("Processor time that a thread may spend on its own ({})", defaults.silence_ms), 1U);
  add_number(app, "--memory-mib", request.memory_mib,
             fmt::format("Private memory that each worker may use ({})", CheckRequest::default_memory_mib),
             16U);

  add(app, "--shard", "I/N|auto", "Explores one part of a check that is spread over machines",
      [&](const std::string& text) {
        options.shard = parse_shard(text);
        request.is_launched = text == "auto";
      });
  add(app, "--suppressions", "FILE", "Known findings, which do not fail the check",
      [&](const std::string& path) { request.suppression_paths.push_back(path); });
  add_switch(app, "--keep-going", options.keep_going, true,
             "Goes on after a finding, and lists the distinct ones");
  add(app, "--allow-unreached", "GLOB", "Names of SHMCHECK_MUST_REACH marks that this job need not reach",
      [&](const std::string& glob) { options.optional_marks.push_back(glob); });
  add_requirement(app, request.required);
  add_result_files(app, request.results);
  add_coverage_file(app, request.results);
  add(app, "--trace", "FILE", "Where a failing execution goes (shmcheck-out/PROGRAM.json)",
      [&](const std::string& path) { request.results.trace = path; });
  add_switch(app, "--no-picture", request.draws, false, "Leaves only the trace of a failing execution");
}

void add_orders_options(CLI::App& app, OrdersRequest& request) {
  add_check_options(app, request);
  // Each trial is a whole check, which ends at its first finding.
  for (const char* name : {"--shard", "--keep-going"}) app.remove_option(app.get_option(name));
  add(app, "--patch", "FILE", "Writes the changes as a unified diff",
      [&](const std::string& path) { request.patch_path = path; });
}

void add_run_options(CLI::App& app, RunRequest& request) {
  add_environment(app, request.environment);
  add_number(app, "--kill", request.kill_rank, "Sends SIGKILL to this rank, at a moment that the seed picks",
             0U, model::max_ranks - 1)
      ->type_name("RANK");
  add_number(app, "--kill-within-ms", request.kill_within_ms,
             fmt::format("That moment is this soon after the start ({})", RunRequest{}.kill_within_ms), 1U);
  add_number<std::uint64_t>(app, "--seed", request.seed, "Seeds that moment (0)", 0);
}

/// Reads `[options] PROGRAM [ARGS] [-- ARGS]`.
Program parse_program(CLI::App& app, Words words) {
  Program program;
  model::Command& command = program.command;
  app.add_option("PROGRAM", command.program, "A program, or a .c or .cpp file to build first")
      ->required()
      ->type_name("");
  add_number(app, "-n", command.ranks, "Ranks that run PROGRAM (1)", 1U, model::max_ranks);
  add(app, "-D", "NAME[=value]", "Defines a macro for building PROGRAM", [&](const std::string& macro) {
    program.build_flags.insert(program.build_flags.end(), {"-D", macro});
  });
  add(app, "-I", "FOLDER", "Adds a folder of headers for building PROGRAM", [&](const std::string& folder) {
    program.build_flags.insert(program.build_flags.end(), {"-I", folder});
  });
  app.footer("PROGRAM's own arguments follow `--`. Several programs make one job: -n 1 server : -n 2 client");
  app.allow_extras();

  const auto dashes = std::ranges::find(words, "--");
  parse(app, {words.begin(), dashes});
  command.arguments = app.remaining();
  for (const std::string& word : command.arguments) {
    if (word.starts_with('-')) {
      throw std::runtime_error(
          fmt::format("unknown option {}; if it is for the program, put it after `--`", word));
    }
  }
  if (dashes != words.end()) command.arguments.insert(command.arguments.end(), dashes + 1, words.end());
  return program;
}

/// Reads `A : B`. The options of the whole job may stand in any part.
template <class JobRequest>
JobRequest parse_job(const std::string& name, const std::string& description, Words words,
                     void (*add_options)(CLI::App&, JobRequest&)) {
  JobRequest request;
  std::uint32_t ranks = 0;
  while (true) {
    const auto colon = std::ranges::find(words, ":");
    CLI::App app(description, name);
    add_options(app, request);
    request.programs.push_back(parse_program(app, {words.begin(), colon}));
    ranks += request.programs.back().command.ranks;
    if (colon == words.end()) break;
    words = {colon + 1, words.end()};
  }
  if (ranks > model::max_ranks) {
    throw std::runtime_error(
        fmt::format("the job has {} ranks, but the limit is {}", ranks, model::max_ranks));
  }
  return request;
}

ReplayRequest parse_replay(Words words) {
  ReplayRequest request;
  CLI::App app("Runs one recorded execution again and prints it.", "shmcheck replay");
  add_trace(app, request.trace_path);
  app.add_flag("--gdb", request.start_gdb, "Runs it in gdb, which stops at the failure");
  add(app, "--program", "FILE",
      "Tries the trace's schedule on another build; once for each program of the job",
      [&](const std::string& path) { request.programs.push_back(path); });
  add_result_files(app, request.results);
  // The empty group hides it from the help.
  app.add_flag("--under-gdb", request.under_gdb)->group("");
  parse(app, words);
  return request;
}

RenderRequest parse_render(Words words) {
  RenderRequest request;
  CLI::App app("Draws a recorded execution.", "shmcheck render");
  add_trace(app, request.trace_path);
  app.add_option("-o", request.picture_path, "A .dot, .svg, .png or .html file")
      ->required()
      ->type_name("FILE");
  parse(app, words);
  return request;
}

MergeRequest parse_merge(Words words) {
  MergeRequest request;
  CLI::App app("Gives one verdict from the reports of shards.", "shmcheck merge");
  app.add_option("REPORT", request.report_paths, "The report of each shard")->required()->type_name("");
  add_requirement(app, request.required);
  add_result_files(app, request.results);
  add_coverage_file(app, request.results);
  parse(app, words);
  return request;
}

/// Every word but `--native` and a leading `--compiler PATH` is the compiler's, so CLI11 must not see them.
sim::Compilation parse_compilation(sim::Language language, Words words) {
  sim::Compilation compilation{.language = language};
  if (words.size() >= 2 && words[0] == "--compiler") {
    compilation.compiler = words[1];
    words = words.subspan(2);
  }
  compilation.arguments.assign(words.begin(), words.end());
  compilation.native = std::erase(compilation.arguments, "--native") > 0;
  return compilation;
}

constexpr const char* overview =
    R"(Finds races and hangs in C and C++ programs that share memory between processes.
Usage: shmcheck COMMAND ...

  cc, c++ [--native] ARGS      Compiles and links for the simulator, or for real processes
  check -n N PROGRAM           Explores N simulated processes of PROGRAM
  orders -n N PROGRAM          Repairs the memory orders of a failing program, or weakens those of a passing one
  run -n N PROGRAM             Starts N real processes and serves them PMI-1
  replay TRACE [--gdb]         Runs one recorded execution again
  render TRACE -o FILE         Draws it, or makes a page to step through it
  merge REPORT...              Gives one verdict from the reports of shards

`shmcheck COMMAND --help` lists a command's options; `shmcheck --version` prints the version.
)";

}  // namespace

Request parse_request(const std::vector<std::string>& words) try {
  if (words.empty()) throw std::runtime_error("no command given (see `shmcheck --help`)");
  const std::string& command = words.front();
  const Words rest = Words(words).subspan(1);
  if (command == "cc") return parse_compilation(sim::Language::C, rest);
  if (command == "c++") return parse_compilation(sim::Language::Cxx, rest);
  if (command == "check") {
    return parse_job("shmcheck check", "Explores the executions of simulated processes.", rest,
                     add_check_options);
  }
  if (command == "start" && !rest.empty()) {
    CheckRequest request =
        parse_job("shmcheck check", "A program that is run directly takes these from SHMCHECK_OPTIONS.",
                  words_of_start(rest.front()), add_check_options);
    prepare_start(request, {rest.begin() + 1, rest.end()});
    return request;
  }
  if (command == "orders") {
    return parse_job("shmcheck orders", "Finds the memory orders that a check needs.", rest,
                     add_orders_options);
  }
  if (command == "run") {
    return parse_job("shmcheck run", "Starts real processes and serves them PMI-1.", rest, add_run_options);
  }
  if (command == "replay") return parse_replay(rest);
  if (command == "render") return parse_render(rest);
  if (command == "merge") return parse_merge(rest);
  if (command == "--help" || command == "-h" || command == "help") return PrintRequest{overview};
  if (command == "--version") return PrintRequest{"shmcheck " SHMCHECK_VERSION "\n"};
  throw std::runtime_error(fmt::format("unknown command '{}' (see `shmcheck --help`)", command));
} catch (const HelpWanted& help) {
  return PrintRequest{help.what()};
}

}  // namespace shmcheck::cli
