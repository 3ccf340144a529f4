// The paths that the command reads and writes, and what may be wrong with them.
#pragma once

#include <string>

namespace shmcheck::cli {

/// Throws one line for the user: `what`, and the meaning of the error number.
[[noreturn]] void fail_on_file(int error, const std::string& what);

/// `shmcheck-out`, or a folder below it. Creates it.
std::string output_folder(const std::string& below);

void require_readable(const std::string& path);

/// Throws unless a file could be written at `path`. Changes nothing.
void require_writable(const std::string& path);

bool is_same_file(const std::string& one, const std::string& other);
/// Throws if writing `output` would destroy `other`.
void require_distinct(const std::string& output, const std::string& other);
/// Removes a regular file, or empties it if it is behind a link or cannot be removed.
void discard_content(const std::string& path);

std::string without_extension(const std::string& path);

/// `path` with `suffix` inserted before the extension.
std::string with_suffix(const std::string& path, const std::string& suffix);

/// Whether `path` exists and is neither a regular file nor a folder: a terminal, a pipe or /dev/null.
bool is_device(const std::string& path);

std::string picture_path(const std::string& trace_path);

std::string own_executable();

}  // namespace shmcheck::cli
