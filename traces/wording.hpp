// The phrases that text and pictures share. Every result is one line of printable UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::traces {

/// Any bytes, with control characters and invalid UTF-8 as C escapes.
std::string printable(std::string_view bytes);

/// Without their ends, LF or CRLF.
std::vector<std::string_view> lines_of(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The number of characters in valid UTF-8.
std::size_t length(std::string_view text);

/// Valid UTF-8 cut to at most `most` characters, with `...` at the end if any are lost.
std::string shortened(std::string_view text, std::size_t most);

/// `1 step`, `2 steps`.
std::string counted(std::uint64_t count, std::string_view noun);

/// `barrier.c:35`: without the folder, for tables and pictures. Empty if the line is unknown.
std::string short_site(const model::Site& site);

/// ` at src/barrier.c:35 in rank_main`, or nothing if the line is unknown.
std::string at_site(const model::Site& site);

/// `s->slot[0]`, or `segment /jobs+8` if the place has no name.
std::string place_name(const model::Place& place);

/// `acquire load`, `volatile store`, `memcpy`.
std::string operation_name(const model::Step& step);

/// All that a step did: `acq_rel fetch_add s->arrived: 0 -> 1`.
std::string step_text(const model::Step& step);

/// The epoch of a one-sided operation, such as `fence epoch`; empty for any other step.
std::string epoch_of(const model::Trace& trace, const model::Step& step);

std::string lane_name(const model::Trace& trace, std::uint32_t lane);

/// A step as part of a sentence: `rank 2's acquire load of s->phase (barrier.c:28)`.
std::string mention(const model::Trace& trace, std::uint32_t step);

}  // namespace shmcheck::traces
