// An execution as one self-contained HTML page, in which the reader steps through it.
#pragma once

#include <string>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::traces {

/// `svg` is the trace's picture. Source lines are taken from the files as they are now, if they are found.
std::string to_html(const model::Trace& trace, const std::string& svg);

}  // namespace shmcheck::traces
