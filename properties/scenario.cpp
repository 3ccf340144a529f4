// Builds scenarios. Of a changed copy of impl/, only the sub-folders that a change reaches are compiled;
// their objects come before the runtime's archive, and so replace its members.
#include "shmcheck/properties/scenario.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <vector>

#include "shmcheck/sim/compiler/compiler.hpp"

namespace shmcheck::properties {
namespace {

namespace fs = std::filesystem;

/// Contents by relative path.
using Files = std::map<fs::path, std::string>;

constexpr const char* own_runtime = SHMCHECK_SOURCE_DIR "/impl";
constexpr const char* scenario_folder = SHMCHECK_SOURCE_DIR "/properties/scenarios";
constexpr const char* cache_folder = SHMCHECK_BINARY_DIR "/scenarios";

std::string content_of(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

void write_content(const fs::path& path, const std::string& content) {
  if (!(std::ofstream(path, std::ios::binary) << content << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  }
}

Files files_under(const fs::path& folder) {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = content_of(entry.path());
  }
  return files;
}

bool is_source(const fs::path& path) { return path.extension() == ".cpp"; }

std::string fingerprint(const std::string& text) {
  return fmt::format("{:016x}", std::hash<std::string>{}(text));
}

/// The sub-folders with a source that differs from the project's, or that includes a file that does.
std::set<fs::path> changed_folders(const Files& runtime) {
  Files original = files_under(own_runtime);
  std::vector<fs::path> changed;
  for (const auto& [path, content] : runtime) {
    if (content != original[path]) changed.push_back(path);
  }
  std::set<fs::path> folders;
  for (std::size_t next = 0; next < changed.size(); ++next) {
    const fs::path file = changed[next];
    if (is_source(file)) folders.insert(file.parent_path());
    for (const auto& [path, content] : runtime) {
      const bool mentions = content.find(file.filename().string()) != std::string::npos;
      if (mentions && std::ranges::find(changed, path) == changed.end()) changed.push_back(path);
    }
  }
  return folders;
}

class Builder {
 public:
  Builder(const fs::path& runtime, World world)
      : runtime_(fs::canonical(runtime)), files_(files_under(runtime_)), native_(world == World::Real) {
    std::string headers = content_of(SHMCHECK_BINARY_DIR "/lib/shmcheck_prelude.h") +
                          content_of(SHMCHECK_BINARY_DIR "/lib/GNU.flags") +
                          content_of(SHMCHECK_BINARY_DIR "/lib/Clang.flags");
    for (const Files& files :
         {files_, files_under(SHMCHECK_SOURCE_DIR "/model"), files_under(scenario_folder)}) {
      for (const auto& [path, content] : files) headers += is_source(path) ? "" : content;
    }
    // With no input files, the command is the compiler's name alone.
    setting_ =
        fingerprint(fmt::format("{} {} {}", native_, sim::compiler_command(compilation({}))[0], headers));

    fs::create_directories(scratch_ / "shmcheck");
    fs::create_directory_symlink(runtime_, scratch_ / "shmcheck/impl");
  }
  Builder(const Builder&) = delete;
  ~Builder() {
    std::error_code ignored;
    fs::remove_all(scratch_, ignored);
  }

  std::string build(const std::string& name) const {
    const fs::path source = fs::path(scenario_folder) / (name + ".cpp");
    std::vector<std::string> objects{object(source, content_of(source))};
    for (const fs::path& folder : changed_folders(files_)) {
      // The simulator stands in for PMI, and no scenario holds the launcher.
      if (folder != "launcher" && (native_ || folder != "pmi")) objects.push_back(folder_object(folder));
    }
    const char* archive = native_ ? "libshmcheck_impl.a" : "libshmcheck_instrumented.a";
    const std::string inputs = content_of(fs::path(SHMCHECK_BINARY_DIR) / "lib" / archive);
    return cached(name, fmt::format("{}{}", fmt::join(objects, " "), inputs), objects);
  }

 private:
  sim::Compilation compilation(std::vector<std::string> arguments) const {
    return {.language = sim::Language::Cxx,
            .arguments = std::move(arguments),
            .native = native_,
            .home = SHMCHECK_BINARY_DIR};
  }

  std::string cached(const std::string& name, const std::string& inputs,
                     std::vector<std::string> arguments) const {
    const fs::path result = fs::path(cache_folder) / fingerprint(setting_ + inputs) / name;
    if (fs::exists(result)) return result;
    // Another test may be building the same file.
    const fs::path draft = scratch_ / name;
    arguments.insert(arguments.end(), {"-o", draft});
    if (sim::compile(compilation(arguments)) != 0) throw std::runtime_error("cannot build " + name);
    fs::create_directories(result.parent_path());
    fs::rename(draft, result);
    return result;
  }

  std::string object(const fs::path& source, const std::string& inputs) const {
    // The project's own headers keep their lasting paths in the debug information.
    const fs::path headers =
        runtime_ == fs::canonical(own_runtime) ? SHMCHECK_BINARY_DIR "/include/impl" : scratch_;
    return cached(source.stem().concat(".o"), inputs,
                  {"-c", "-O1", "-isystem", headers, "-isystem", runtime_ / "include", "-isystem",
                   fs::path(SHMCHECK_BINARY_DIR) / "include/model", source});
  }

  std::string folder_object(const fs::path& folder) const {
    std::string unit;
    std::string inputs;
    for (const auto& [path, content] : files_) {
      if (!is_source(path) || path.parent_path() != folder) continue;
      unit += fmt::format("#include \"{}\"\n", (runtime_ / path).string());
      inputs += content;
    }
    const fs::path source = scratch_ / folder.filename().concat(".cpp");
    write_content(source, unit);
    return object(source, inputs);
  }

  fs::path runtime_;
  Files files_;
  bool native_;
  /// Stands for all that every compilation depends on.
  std::string setting_;
  fs::path scratch_ = fs::path(cache_folder) / fmt::format("draft-{}", getpid());
};

}  // namespace

std::string runtime_under_test() {
  const char* named = std::getenv("SHMCHECK_IMPL");
  return named != nullptr && *named != '\0' ? named : own_runtime;
}

const std::string& Scenario::program(World world) const {
  std::string& program = programs_.at(static_cast<std::size_t>(world));
  if (program.empty()) program = Builder(runtime_, world).build(name_);
  return program;
}

PlantedBug::PlantedBug(const std::string& file, const std::string& old_text, const std::string& new_text)
    : runtime_(fs::temp_directory_path() / "shmcheck-planted-XXXXXX") {
  std::string content = content_of(fs::path(runtime_under_test()) / file);
  const std::size_t at = content.find(old_text);
  if (at == std::string::npos || at != content.rfind(old_text)) {
    throw std::runtime_error(fmt::format("{} must hold exactly one `{}`", file, old_text));
  }
  if (mkdtemp(runtime_.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + runtime_);
  }
  fs::copy(runtime_under_test(), runtime_, fs::copy_options::recursive);
  write_content(fs::path(runtime_) / file, content.replace(at, old_text.size(), new_text));
}

PlantedBug::~PlantedBug() {
  std::error_code ignored;
  fs::remove_all(runtime_, ignored);
}

}  // namespace shmcheck::properties
