// The source lines around the steps of a trace.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::traces {

/// By the file's name in the trace, and by line number.
using Excerpts = std::map<std::string, std::map<std::uint32_t, std::string>>;

/// Leaves out the files that cannot be read.
Excerpts source_excerpts(const model::Trace& trace);

}  // namespace shmcheck::traces
