// Makes a freshly recorded trace shorter and more uniform, without changing what it says.
#pragma once

#include <span>
#include <string_view>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::model {

/// The detail of a time-out that is no injected fault.
inline constexpr std::string_view quiet_time_out = "nothing else can run, so the wait times out";

/// Whether two steps on one object have the same bytes, and the first wrote what the second did not read.
bool has_other_value(const Step& write, const Step& read);

/// Puts each MPI call in place of its steps; `callers` has each step's call, or `none`.
/// Merges a lane's identical loads in a row into one step of several turns, and gives a place that has
/// no name the name that another step found for it. A write that a race stopped loses its value.
void tidy(Trace& trace, std::span<const std::uint32_t> callers);

}  // namespace shmcheck::model
