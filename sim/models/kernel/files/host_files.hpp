// The little that a simulated program sees of the real file system. Nothing here ever writes to it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "shmcheck/sim/models/kernel/files/inode.hpp"

namespace shmcheck::sim::files {

struct HostFile {
  /// Empty if nothing exists at the path when the job starts.
  std::optional<FileKind> kind;
  mode_t permissions = 0;
  std::uint64_t size = 0;
};

/// What an absolute, normal path is when the job starts. The real system is asked once.
HostFile host_file(std::string_view path);

/// Whether the program sees the real file at this path, if there is one.
bool is_on_real_disk(std::string_view path);
/// The paths in a real directory.
std::span<const std::string> host_entries(std::string_view directory);

/// The bytes of a real file.
std::string_view host_contents(std::string_view path);

/// The working directory with which every rank starts.
std::string_view first_directory();

/// Whether `path` is `directory` or lies below it.
constexpr bool is_within(std::string_view path, std::string_view directory) {
  return path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/');
}

inline constexpr std::string_view shm_directory = "/dev/shm";

}  // namespace shmcheck::sim::files
