#include "shmcheck/sim/toolchain/gcc_plugin_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "shmcheck/traces/host/subprocess.hpp"

namespace shmcheck::sim {
namespace {

namespace fs = std::filesystem;

std::string text_of(const fs::path& file) {
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

/// The lines that tell one build of GCC from another. They are the same for `gcc` and `g++`.
std::string identity_in(const std::string& description) {
  std::string identity;
  std::istringstream lines(description);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("Configured with: ") || line.starts_with("gcc version ")) identity += line + "\n";
  }
  return identity;
}

/// As the XDG Base Directory Specification has it.
fs::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && fs::path(cache).is_absolute()) return fs::path(cache) / "shmcheck";
  const char* home = std::getenv("HOME");
  if (home == nullptr)
    throw std::runtime_error("set HOME or XDG_CACHE_HOME, as the plugin for this GCC needs a folder");
  return fs::path(home) / ".cache/shmcheck";
}

fs::path plugin_headers(const std::string& compiler) {
  const host::MemoryFile output;
  host::run_subprocess({compiler, "-print-file-name=plugin"}, {{output, STDOUT_FILENO}});
  const std::string printed = output.content();
  return fs::path(printed.substr(0, printed.find('\n'))) / "include";
}

/// Makes `folder`, and keeps other builds out of it for as long as it lives.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder) {
    std::error_code error;
    fs::create_directories(folder, error);
    descriptor_ = open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
      throw std::system_error(error ? error : std::error_code(errno, std::generic_category()),
                              "cannot keep the plugin for this GCC in " + folder.string() +
                                  ", so let XDG_CACHE_HOME name another folder");
    }
    // Some cluster file systems have no locks. Builds then only repeat each other's work.
    flock(descriptor_, LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(descriptor_); }

 private:
  int descriptor_;
};

void build_plugin(const std::string& compiler, const fs::path& sources, const fs::path& headers,
                  const fs::path& plugin, const fs::path& log) {
  const std::string draft = fmt::format("{}.{}", plugin.string(), getpid());
  const host::MemoryFile output;
  // The compiler's own C++ library may be newer than the one that the system would load.
  const int status =
      host::run_subprocess({compiler, "-x", "c++", "-std=gnu++20", "-O1", "-w", "-fno-rtti", "-shared",
                            "-fPIC", "-I", sources, "-isystem", headers, sources / "plugin.cc", "-o", draft,
                            "-Wl,--exclude-libs,ALL,-Bstatic", "-lstdc++", "-Wl,-Bdynamic"},
                           {{output, STDOUT_FILENO}, {output, STDERR_FILENO}});
  if (status == 0) return fs::rename(draft, plugin);
  // A compiler that was killed says nothing about the next try.
  if (status > 1) throw std::runtime_error("the build of the plugin for " + compiler + " was ended");
  std::ofstream(log) << output.content();
  fmt::print(stderr,
             "shmcheck: the plugin does not build for {}; see {}, and delete that file to try again\n",
             compiler, log.string());
}

}  // namespace

std::optional<std::string> gcc_plugin_for(const std::string& compiler, const std::string& description,
                                          const std::string& toolchain) {
  const std::string identity = identity_in(description);
  const fs::path installed = fs::path(toolchain) / "shmcheck_gcc.so";
  if (identity == identity_in(text_of(fs::path(toolchain) / "shmcheck_gcc.version"))) return installed;

  // The unit starts with a hash of all the sources.
  const fs::path sources = fs::path(toolchain) / "plugin";
  const std::size_t key = std::hash<std::string>()(identity + text_of(sources / "plugin.cc"));
  const fs::path folder = cache_folder() / fmt::format("gcc-plugin-{:016x}", key);
  const fs::path plugin = folder / installed.filename();
  const fs::path log = folder / "failed.log";
  if (fs::exists(plugin)) return plugin;
  const fs::path headers = plugin_headers(compiler);
  if (!fs::exists(headers / "gcc-plugin.h")) return std::nullopt;

  const FolderLock lock(folder);
  if (!fs::exists(plugin) && !fs::exists(log)) build_plugin(compiler, sources, headers, plugin, log);
  return fs::exists(plugin) ? std::optional(plugin.string()) : std::nullopt;
}

}  // namespace shmcheck::sim
