// Loops, sections and `single`. Where the standard leaves open which member gets a piece, each is explored.
#pragma once

#include "shmcheck/sim/models/openmp/team.hpp"

namespace shmcheck::sim::openmp {

/// How many values a variable takes on its way to `distance` away from its first.
inline std::uint64_t iterations_in(std::uint64_t distance, std::uint64_t stride) {
  return distance == 0 ? 0 : (distance - 1) / stride + 1;
}

/// The piece that a static loop gives the member after it has had `taken` others.
std::optional<Chunk> static_chunk(const Loop& loop, const Member& member, std::uint64_t taken);

void begin_loop(const Loop& loop);
std::optional<Chunk> next_chunk(std::string_view operation);

/// For `count` sections, of which each member asks once for a range.
Chunk take_sections(std::uint64_t count);

void begin_ordered();
void end_ordered();

/// True in one member of the team.
bool begin_single();
/// For `copyprivate`: the member that has run the latest `single` gives the others an address.
void broadcast(std::uint64_t address);
std::uint64_t await_broadcast();

}  // namespace shmcheck::sim::openmp
