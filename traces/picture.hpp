// An execution as a Graphviz picture: a lane per thread, with time running down.
#pragma once

#include <string>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::traces {

/// The finding and its cause, above the lanes.
enum class Title : std::uint8_t { Drawn, LeftOut };

/// The steps that bear on the trace's finding, in the DOT language.
std::string to_dot(const model::Trace& trace, Title title = Title::Drawn);

/// Writes the picture as `.dot`, `.svg`, `.png` or `.html`, by the extension of `path`. All but the first
/// need Graphviz's `dot` on the PATH. Throws `std::runtime_error` with one line for the user.
void render(const model::Trace& trace, const std::string& path);

}  // namespace shmcheck::traces
