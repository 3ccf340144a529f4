// How a job's segments are named, so that the launcher can find those that a killed rank leaves.
#pragma once

#include <cstdlib>
#include <string_view>

#include "shmcheck/impl/base/fixed_string.hpp"

namespace shmcheck {

/// Where mapped-file segments go.
inline const char* segment_file_directory() {
  const char* directory = std::getenv("TMPDIR");
  return directory != nullptr && directory[0] == '/' ? directory : "/tmp";
}

inline FixedString<271> job_segment_prefix(std::string_view job_name) {
  return FixedString<271>::of("shmcheck-", job_name, "-");
}

}  // namespace shmcheck
