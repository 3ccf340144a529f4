// What the running thread will do with the result of the call that it is in.
#pragma once

#include <cstdint>
#include <optional>

#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

/// Then all that the call does is in its result.
bool is_in_atomic_load();

bool is_result_dead();

/// As `arch::Trials::count_alike`.
std::uint32_t count_alike_results(std::uint64_t first, std::uint64_t step, std::uint64_t mask,
                                  std::uint32_t most);

/// As `arch::Trials::errno_reads_if_alike`.
std::optional<std::uint32_t> errno_reads_if_alike_to_success(int error);

/// As `arch::Trials::overwrites`.
bool overwrites_next(AddressRange bytes);

}  // namespace shmcheck::sim
