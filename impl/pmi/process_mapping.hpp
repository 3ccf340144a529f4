// Reads `PMI_process_mapping`, the launcher's account of which rank runs on which host.
#pragma once

#include <optional>
#include <string_view>

namespace shmcheck::pmi {

/// `mapping` is `(vector,(FIRST_HOST,HOSTS,RANKS_PER_HOST),...)`; its blocks repeat until the ranks run out.
/// Returns the number of the rank's host, or nothing if the mapping is malformed.
std::optional<long> host_of_rank(std::string_view mapping, int rank);

}  // namespace shmcheck::pmi
