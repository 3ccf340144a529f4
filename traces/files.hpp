// Whole files in and out, with errors that name the file and the cause.
#pragma once

#include <string>
#include <string_view>

namespace shmcheck::traces {

/// Both throw `std::runtime_error` with one line for the user.
std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view content);

}  // namespace shmcheck::traces
