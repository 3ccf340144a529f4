// The files that the command reads and writes on the user's behalf.
#include "shmcheck/sim/cli/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "shmcheck/impl/base/unique_fd.hpp"

namespace shmcheck::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* output_folder = "shmcheck-out";

[[noreturn]] void fail(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

void require_readable(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) fail(errno, "cannot read " + path);
  if (fs::is_directory(path)) fail(EISDIR, "cannot read " + path);
}

void create_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail(error.value(), "cannot create " + folder.string());
}

std::optional<sim::Language> source_language(const fs::path& path) {
  const fs::path extension = path.extension();
  if (extension == ".c") return sim::Language::C;
  if (extension == ".cpp" || extension == ".cc" || extension == ".cxx") return sim::Language::Cxx;
  return std::nullopt;
}

std::string build(const Program& program, sim::Language language, World world) {
  require_readable(program.command.program);
  const fs::path source = fs::absolute(program.command.program).lexically_normal();
  sim::Compilation compilation{
      .language = language, .arguments = program.build_flags, .native = world == World::Real};
  compilation.arguments.push_back(source);

  // Each way to build a source has its own folder, so that an earlier trace keeps its program.
  const std::string recipe = fmt::format("{}", sim::compiler_command(compilation));
  const fs::path folder =
      fs::absolute(output_folder) / "programs" / fmt::format("{:016x}", std::hash<std::string>{}(recipe));
  create_folder(folder);

  // Another shmcheck may be running the previous build, or building too. The draft's name is always the
  // same, since Clang records it, and shards must have equal builds.
  const UniqueFd lock(open((folder / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock || flock(lock.get(), LOCK_EX) != 0) fail(errno, "cannot lock " + folder.string());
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
  // Linux would start it, and it would crash. A name without a slash is left to the launcher's search.
  if (path.find('/') != std::string::npos && sim::has_program_mark(path)) {
    throw std::runtime_error(path +
                             " was built for the simulator: use `shmcheck check`, or build it with --native");
  }
  return path;
}

}  // namespace

void require_writable(const std::string& path) {
  const std::string what = "cannot write " + path;
  if (access(path.c_str(), W_OK) == 0) {
    if (fs::is_directory(path)) fail(EISDIR, what);
    return;
  }
  if (errno != ENOENT || path.empty()) fail(errno, what);
  if (access(fs::absolute(path).parent_path().c_str(), W_OK | X_OK) != 0) fail(errno, what);
}

void require_distinct(const std::string& output, const std::string& other) {
  // A terminal or /dev/null loses nothing by being written twice.
  if (is_device(output)) return;
  const bool is_same =
      fs::exists(output) || fs::exists(other)
          ? fs::exists(output) && fs::exists(other) && fs::equivalent(output, other)
          : fs::weakly_canonical(fs::absolute(output)) == fs::weakly_canonical(fs::absolute(other));
  if (is_same) {
    throw std::runtime_error(
        fmt::format("writing {} would overwrite {}, which is also in use", output, other));
  }
}

std::vector<model::Command> prepare_commands(const std::vector<Program>& programs, World world) {
  std::vector<model::Command> commands;
  for (const Program& program : programs) {
    commands.push_back(program.command);
    commands.back().program = prepare(program, world);
  }
  return commands;
}

std::string default_path(const std::string& program, const std::string& ending) {
  create_folder(output_folder);
  return fs::path(output_folder) / fs::path(program).filename().concat(ending);
}

std::string without_extension(const std::string& path) { return fs::path(path).replace_extension(); }

std::string with_suffix(const std::string& path, const std::string& suffix) {
  return without_extension(path) + suffix + fs::path(path).extension().string();
}

bool is_device(const std::string& path) {
  return fs::exists(path) && !fs::is_regular_file(path) && !fs::is_directory(path);
}

std::string picture_path(const std::string& trace_path) {
  fs::path path = trace_path;
  if (path.extension() == ".json") path.replace_extension();
  return path.concat(".svg");
}

std::string own_executable() { return fs::read_symlink("/proc/self/exe"); }

}  // namespace shmcheck::cli
