#include "shmcheck/sim/cli/programs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include <filesystem>

#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/sim/base/library_table.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/sim/toolchain/loaded_libraries.hpp"

namespace shmcheck::cli {
namespace {

namespace fs = std::filesystem;

std::optional<sim::Language> source_language(const fs::path& path) {
  const fs::path extension = path.extension();
  if (extension == ".c") return sim::Language::C;
  if (extension == ".cpp" || extension == ".cc" || extension == ".cxx") return sim::Language::Cxx;
  return std::nullopt;
}

std::string build(const Program& program, sim::Language language, World world) {
  require_readable(program.command.program);
  const fs::path source = program.command.program;
  sim::Compilation compilation{
      .language = language, .arguments = program.build_flags, .native = world == World::Real};
  // Keep the user's spelling for reports, unless the compiler would take a leading @ for a response file.
  compilation.arguments.push_back(source.native().starts_with('@') ? "." / source : source);

  // Each way to build a source has its own folder, so that an earlier trace keeps its program.
  const std::string recipe = fmt::format("{}", sim::compiler_command(compilation));
  const fs::path folder =
      fs::absolute(output_folder(fmt::format("programs/{:016x}", std::hash<std::string>{}(recipe))));

  // Another shmcheck may be running the previous build, or building too. The draft's name is always the
  // same, since Clang records it, and shards must have equal builds.
  const UniqueFd lock(open((folder / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock || flock(lock.get(), LOCK_EX) != 0) fail_on_file(errno, "cannot lock " + folder.string());
  const fs::path result = folder / source.stem();
  const std::string draft = result.string() + ".draft";
  compilation.arguments.insert(compilation.arguments.end(), {"-o", draft});
  if (sim::compile(compilation) != 0) throw std::runtime_error("cannot build " + program.command.program);
  fs::rename(draft, result);
  return result;
}

std::string prepare(const Program& program, World world) {
  const std::string& path = program.command.program;
  if (const auto language = source_language(path)) return build(program, *language, world);
  if (!program.build_flags.empty()) {
    throw std::runtime_error(
        fmt::format("{} is for a .c or .cpp file, which {} is not", program.build_flags[0], path));
  }
  if (world == World::Simulated) {
    require_readable(path);
    return fs::canonical(path);
  }
  // Each rank of such a program would check itself. A name without a slash is left to the launcher.
  if (path.find('/') != std::string::npos && sim::has_program_mark(path)) {
    throw std::runtime_error(path +
                             " was built for the simulator: use `shmcheck check`, or build it with --native");
  }
  return path;
}

}  // namespace

bool OpenedLibraries::add_missing(const model::Report& report) {
  if (!report.trace) return false;
  const std::string& message = report.trace->finding->message;
  const std::size_t end = message.rfind(sim::missing_library_suffix);
  if (!message.starts_with(sim::missing_library_prefix) || end == std::string::npos) return false;
  const std::string path = message.substr(0, end).substr(sim::missing_library_prefix.size());
  if (std::ranges::count(paths_, path) != 0) return false;
  paths_.push_back(path);
  bool is_added = false;
  for (std::size_t index = 0; index < as_built_.size(); ++index) {
    const std::optional<std::string> linked = sim::link_with_libraries(as_built_[index].program, paths_);
    job_.commands[index].program = linked.value_or(job_.commands[index].program);
    is_added |= linked.has_value();
  }
  return is_added;
}

std::string default_path(const Program& program, const std::string& ending) {
  const fs::path path = program.command.program;
  const fs::path name = source_language(path) ? path.stem() : fs::weakly_canonical(path).filename();
  return "shmcheck-out/" + name.string() + ending;
}

std::vector<model::Command> prepare_commands(const std::vector<Program>& programs, World world) {
  std::vector<model::Command> commands;
  for (const Program& program : programs) {
    commands.push_back(program.command);
    commands.back().program = prepare(program, world);
  }
  return commands;
}

}  // namespace shmcheck::cli
