// Removes what a job leaves behind. Nothing here throws, since it also runs when memory has run out.
#pragma once

#include <string_view>

namespace shmcheck::launcher {

/// Kills and reaps every descendant of this process, which must be a subreaper.
void end_descendants();

/// Removes this user's POSIX objects whose name contains the job's, and the runtime's mapped files.
void remove_segments(std::string_view job_name);

}  // namespace shmcheck::launcher
