#include "shmcheck/sim/cli/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

namespace shmcheck::cli {

namespace fs = std::filesystem;

void fail_on_file(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

std::string output_folder(const std::string& below) {
  const fs::path folder = fs::path("shmcheck-out") / below;
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail_on_file(error.value(), "cannot create " + folder.string());
  return folder;
}

void require_readable(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) fail_on_file(errno, "cannot read " + path);
  if (fs::is_directory(path)) fail_on_file(EISDIR, "cannot read " + path);
}

void require_writable(const std::string& path) {
  const std::string what = "cannot write " + path;
  if (access(path.c_str(), W_OK) == 0) {
    if (fs::is_directory(path)) fail_on_file(EISDIR, what);
    return;
  }
  if (errno != ENOENT || path.empty()) fail_on_file(errno, what);
  if (access(fs::absolute(path).parent_path().c_str(), W_OK | X_OK) != 0) fail_on_file(errno, what);
}

bool is_same_file(const std::string& one, const std::string& other) {
  return fs::exists(one) || fs::exists(other)
             ? fs::exists(one) && fs::exists(other) && fs::equivalent(one, other)
             : fs::weakly_canonical(fs::absolute(one)) == fs::weakly_canonical(fs::absolute(other));
}

void require_distinct(const std::string& output, const std::string& other) {
  // A terminal or /dev/null loses nothing by being written twice.
  if (!is_device(output) && is_same_file(output, other)) {
    throw std::runtime_error(
        fmt::format("writing {} would overwrite {}, which is also in use", output, other));
  }
}

void discard_content(const std::string& path) {
  if (!fs::is_regular_file(path)) return;
  if (fs::is_symlink(path) || unlink(path.c_str()) != 0) fs::resize_file(path, 0);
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
