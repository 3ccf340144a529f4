// What the writer and the reader of trace files agree on.
#pragma once

namespace shmcheck::traces {

/// The value of the member `shmcheck`, which tells a trace from any other JSON.
inline constexpr const char* trace_marker = "trace";

}  // namespace shmcheck::traces
