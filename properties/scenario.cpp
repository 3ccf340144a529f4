// Builds scenarios. Of a changed copy of impl/, only the sources that a change reaches are compiled;
// their objects come before the runtime's archive, and so replace its members.
#include "shmcheck/properties/scenario.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <functional>
#include <set>
#include <sstream>
#include <vector>

#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/sim/toolchain/compiler.hpp"
#include "shmcheck/traces/host/subprocess.hpp"

namespace shmcheck::properties {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;

constexpr const char* own_runtime = SHMCHECK_SOURCE_DIR "/impl";
constexpr const char* scenario_folder = SHMCHECK_SOURCE_DIR "/properties/scenarios";
constexpr const char* cache_folder = SHMCHECK_BINARY_DIR "/scenarios";
constexpr const char* toolchain_folder = SHMCHECK_BINARY_DIR "/lib/shmcheck";

/// Parsing these is most of what a small source costs, so they are precompiled.
constexpr std::array standard_headers{"algorithm", "array",   "atomic",   "charconv", "chrono",
                                      "cstring",   "memory",  "optional", "span",     "string",
                                      "tuple",     "utility", "variant",  "vector"};

std::string content_of(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

std::string fingerprint(const std::string& text) {
  return fmt::format("{:016x}", std::hash<std::string>{}(text));
}

/// The text of `source` and of the project's headers that it leads to, with impl/ taken from `runtime`.
std::string with_headers(const fs::path& source, const fs::path& runtime) {
  constexpr std::string_view directive = "#include \"";
  std::string text;
  std::set<fs::path> seen;
  for (std::vector<fs::path> unread{source}; !unread.empty();) {
    const fs::path file = unread.back();
    unread.pop_back();
    if (!seen.insert(file).second) continue;
    const std::string content = content_of(file);
    text += content;
    for (std::size_t at = 0; (at = content.find(directive, at)) != std::string::npos;) {
      at += directive.size();
      const std::string name = content.substr(at, content.find('"', at) - at);
      if (name.starts_with("shmcheck/impl/")) {
        unread.push_back(runtime / fs::path(name).lexically_relative("shmcheck/impl"));
      } else if (name.starts_with("shmcheck/")) {
        unread.push_back(SHMCHECK_SOURCE_DIR / fs::path(name).lexically_relative("shmcheck"));
      } else {
        unread.push_back(file.parent_path() / name);
      }
    }
  }
  return text;
}

class Builder {
 public:
  Builder(const fs::path& runtime, World world)
      : runtime_(fs::canonical(runtime)), native_(world == World::Real) {
    setting_ = fmt::format("{}", fmt::join(compile_command({"-c", "any.cpp"}), " "));
    for (const char* part : {"shmcheck_prelude.h", "GNU.flags", "Clang.flags", "shmcheck_gcc.so",
                             "shims/bits/atomic_wait.h", "shims/bits/gthr.h"}) {
      setting_ += fingerprint(content_of(fs::path(toolchain_folder) / part));
    }
  }

  [[nodiscard]] std::string build(const std::string& name) const {
    const fs::path source = fs::path(scenario_folder) / (name + ".cpp");
    const bool is_changed = with_headers(source, runtime_) != with_headers(source, own_runtime);
    Words objects{object(source, is_changed ? runtime_ : own_runtime)};
    for (const fs::path& changed : changed_sources(name.starts_with("window")))
      objects.push_back(object(changed, runtime_));
    const char* archive = native_ ? "../libshmcheck_runtime.a" : "libshmcheck_instrumented.a";
    const std::string library = fingerprint(content_of(fs::path(toolchain_folder) / archive));
    return cached(name, fmt::format("{}{}", fmt::join(objects, " "), library),
                  [&](const fs::path&) { return command(objects); });
  }

 private:
  [[nodiscard]] std::set<fs::path> changed_sources(bool uses_windows) const {
    std::set<fs::path> changed;
    if (runtime_ == fs::canonical(own_runtime)) return changed;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(runtime_)) {
      const fs::path& source = entry.path();
      const fs::path folder = source.parent_path().filename();
      // The simulator stands in for PMI, and no scenario holds the launcher.
      const bool is_used = folder != "launcher" && folder != "windows" && (native_ || folder != "pmi");
      if (source.extension() != ".cpp" || !is_used) continue;
      if (!uses_windows && (folder == "window" || folder == "mpi")) continue;
      const fs::path original = own_runtime / source.lexically_relative(runtime_);
      if (!fs::exists(original) || with_headers(source, runtime_) != with_headers(original, own_runtime))
        changed.insert(source);
    }
    // In the archive these are one member, which can only be replaced as a whole.
    const fs::path mpi = runtime_ / "mpi";
    if (std::ranges::any_of(changed, [&](const fs::path& source) { return source.parent_path() == mpi; })) {
      for (const fs::directory_entry& entry : fs::directory_iterator(mpi)) {
        if (entry.path().extension() == ".cpp") changed.insert(entry.path());
      }
    }
    return changed;
  }

  [[nodiscard]] Words command(Words arguments) const {
    return sim::compiler_command({.language = sim::Language::Cxx,
                                  .arguments = std::move(arguments),
                                  .native = native_,
                                  .home = SHMCHECK_BINARY_DIR});
  }

  /// Optimised like the archive, so that a changed source differs from it by the change alone.
  [[nodiscard]] Words compile_command(Words arguments) const {
    arguments.emplace_back("-O1");
    return command(std::move(arguments));
  }

  /// Makes the file unless it is there. `recipe` gets the file's folder, and gives the command less its
  /// output.
  std::string cached(const std::string& name, const std::string& inputs,
                     const std::function<Words(const fs::path&)>& recipe) const {
    const fs::path folder = fs::path(cache_folder) / fingerprint(setting_ + inputs);
    fs::create_directories(folder);
    // Another test may be building the same file.
    const UniqueFd lock(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
    if (!lock || flock(lock.get(), LOCK_EX) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot lock " + folder.string());
    }
    if (fs::exists(folder / name)) return folder / name;
    Words words = recipe(folder);
    words.insert(words.end(), {"-o", folder / "draft"});
    if (host::run_subprocess(words) != 0) throw std::runtime_error("cannot build " + name);
    fs::rename(folder / "draft", folder / name);
    return folder / name;
  }

  /// Both compilers take `NAME.gch` in place of a header that is the first to be included.
  [[nodiscard]] fs::path precompiled_header() const {
    const std::string text = fmt::format("#include <{}>\n", fmt::join(standard_headers, ">\n#include <"));
    fs::path compiled = cached("standard.hpp.gch", text, [&](const fs::path& folder) {
      std::ofstream(folder / "standard.hpp") << text;
      return compile_command({"-c", "-x", "c++-header", folder / "standard.hpp"});
    });
    return compiled.replace_extension();
  }

  [[nodiscard]] std::string object(const fs::path& source, const fs::path& runtime) const {
    return cached(source.stem().concat(".o"), with_headers(source, runtime), [&](const fs::path& folder) {
      fs::path headers = SHMCHECK_BINARY_DIR "/layers/impl";
      if (!fs::equivalent(runtime, own_runtime)) {
        headers = folder;
        fs::create_directories(folder / "shmcheck");
        fs::remove(folder / "shmcheck/impl");
        fs::create_directory_symlink(runtime, folder / "shmcheck/impl");
      }
      Words words = compile_command({"-c", "-isystem", headers, "-isystem", runtime / "include", source});
      words.insert(words.begin() + 1, {"-include", precompiled_header()});
      return words;
    });
  }

  fs::path runtime_;
  bool native_;
  /// Stands for all that every compilation depends on.
  std::string setting_;
};

}  // namespace

const std::string& Scenario::program(World world) const {
  std::string& program = programs_.at(static_cast<std::size_t>(world));
  if (program.empty()) {
    const char* copy = std::getenv("SHMCHECK_IMPL");
    program = Builder(copy != nullptr && *copy != '\0' ? copy : own_runtime, world).build(name_);
  }
  return program;
}

}  // namespace shmcheck::properties
