// What the writer and the reader of trace files agree on.
#pragma once

#include <cstdint>

namespace shmcheck::traces {

/// The value of the member `shmcheck`, which tells a trace from any other JSON.
inline constexpr const char* trace_marker = "trace";
inline constexpr std::uint32_t trace_format = 1;

}  // namespace shmcheck::traces
