#include "shmcheck/sim/models/kernel/files/host_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "shmcheck/sim/models/kernel/file_system.hpp"

namespace shmcheck::sim {
namespace files {
namespace {

struct RealFile {
  struct stat status {};
  std::optional<std::string> contents;
  std::optional<std::vector<std::string>> entries;
};

/// Cached for the life of the checker, so that all executions agree. `st_mode` is 0 for a missing file.
RealFile& real_file(std::string_view path) {
  static std::map<std::string, RealFile, std::less<>> files;
  if (const auto known = files.find(path); known != files.end()) return known->second;
  auto& [name, file] = *files.emplace(path, RealFile{}).first;
  const int saved_errno = errno;
  if (stat(name.c_str(), &file.status) != 0) file.status = {};
  errno = saved_errno;
  return file;
}

bool read_real_file(std::string_view path, RealFile& file) {
  std::ifstream stream{std::string(path), std::ios::binary};
  std::string contents(file.status.st_size, '\0');
  if (!stream.read(contents.data(), file.status.st_size)) return false;
  file.contents = std::move(contents);
  return true;
}

/// Whether the user pointed the job at this path, so that it is no leftover of a real run.
bool is_given_to_job(std::string_view path) {
  const auto mentions = [&](const std::string& word) { return word.find(path) != std::string::npos; };
  const auto has_argument = [&](const model::Command& command) {
    return std::ranges::any_of(command.arguments, mentions);
  };
  return is_within(first_directory(), path) || std::ranges::any_of(job().environment, mentions) ||
         std::ranges::any_of(job().commands, has_argument);
}

/// Whether the path, which is below /tmp, is in the same folder there as the working directory or the
/// program.
bool is_in_build_tree(std::string_view path) {
  const std::string_view folder = path.substr(0, path.find('/', std::string_view("/tmp/").size()));
  return job().is_in_build && (first_directory() == "/tmp" || is_within(first_directory(), folder) ||
                               is_within(job().commands.front().program, folder) || is_given_to_job(folder));
}

/// Of /sys there is only what counts the processors: a folder for each, and three lists.
constexpr std::string_view processors_folder = "/sys/devices/system/cpu";

bool lists_processors(std::string_view path) {
  if (!path.starts_with(processors_folder)) return false;
  path.remove_prefix(processors_folder.size());
  return path == "/possible" || path == "/present" || path == "/online";
}

std::vector<std::string> processor_folders() {
  std::vector<std::string> paths;
  for (std::uint32_t number = 0; number < job().cpus; ++number)
    paths.push_back(fmt::format("{}/cpu{}", processors_folder, number));
  return paths;
}

std::string_view processor_list() { return job().cpus == 1 ? "0\n" : text("0-{}\n", job().cpus - 1); }

}  // namespace

bool is_on_real_disk(std::string_view path) {
  return path.starts_with('/') && !is_within(path, "/dev") &&
         (!is_within(path, "/tmp") || is_in_build_tree(path));
}

std::span<const std::string> host_entries(std::string_view directory) {
  std::optional<std::vector<std::string>>& entries = real_file(directory).entries;
  if (entries) return *entries;
  if (directory == processors_folder) return entries.emplace(processor_folders());
  if (is_within(directory, "/sys")) unsupported(text("listing {}", directory));
  entries.emplace();
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(directory, error))
    entries->push_back(entry.path());
  return *entries;
}

HostFile host_file(std::string_view path) {
  constexpr mode_t open_directory = 01777;
  constexpr mode_t open_device = 0666;
  if (path == shm_directory || path == "/tmp") return {FileKind::HostDirectory, open_directory};
  if (is_within(path, shm_directory)) return {};
  if (path == "/dev") return {FileKind::HostDirectory, S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH};
  if (path == "/dev/null") return {FileKind::Null, open_device};
  if (path == "/dev/zero") return {FileKind::Zero, open_device};
  if (path == "/dev/urandom" || path == "/dev/random") return {FileKind::Random, open_device};
  if (is_within(path, processors_folder) &&
      (path == processors_folder || std::ranges::count(processor_folders(), path) != 0))
    return {FileKind::HostDirectory, ACCESSPERMS & ~(S_IWUSR | S_IWGRP | S_IWOTH)};
  if (lists_processors(path)) return {FileKind::Host, S_IRUSR | S_IRGRP | S_IROTH, processor_list().size()};
  if (is_within(path, "/proc") || is_within(path, "/sys") || is_within(path, "/dev")) {
    unsupported(text("the path {}", path));
  }

  const bool temporary = !is_on_real_disk(path);
  if (temporary && !is_given_to_job(path)) return {};
  const struct stat& status = real_file(path).status;
  if (S_ISDIR(status.st_mode)) return {FileKind::HostDirectory, status.st_mode & ALLPERMS};
  if (temporary || status.st_mode == 0) return {};
  if (!S_ISREG(status.st_mode)) unsupported(text("the special file {}", path));
  return {job().is_in_build ? FileKind::Regular : FileKind::Host, status.st_mode & ALLPERMS,
          static_cast<std::uint64_t>(status.st_size)};
}

std::string_view host_contents(std::string_view path) {
  if (lists_processors(path)) return processor_list();
  RealFile& file = real_file(path);
  if (!file.contents && !read_real_file(path, file)) unsupported(text("the unreadable file {}", path));
  return *file.contents;
}

std::string_view first_directory() {
  static const std::string directory = [] {
    std::array<char, PATH_MAX> buffer{};
    return std::string(getcwd(buffer.data(), buffer.size()) != nullptr ? buffer.data() : "/");
  }();
  return directory;
}

}  // namespace files

// A program is no leftover of a run, so it counts even below /tmp.
int check_executable(std::string_view path) {
  const mode_t mode = files::real_file(host_path(path)).status.st_mode;
  if (mode == 0) return ENOENT;
  return S_ISREG(mode) && (mode & S_IXUSR) != 0 ? 0 : EACCES;
}

}  // namespace shmcheck::sim
