// Queues that outlive their job: their names, their one initialisation, and one reader per inbox.
#pragma once

#include <cstddef>
#include <string_view>

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/impl/queue/inboxes.hpp"

namespace shmcheck {

/// How the segment of a persistent queue is called in /dev/shm. The launcher leaves such names alone.
inline constexpr std::string_view persistent_queue_prefix = "shmcheck-queue.";

Result<SegmentName> persistent_segment_name(std::string_view queue_name);

/// Makes the queue unless it exists; true if this call did. Of rival calls, also from other jobs, one does.
/// It is built under `draft_name` and then linked, so that `name` never leads to half a queue.
Result<bool> ensure_persistent_queue(const SegmentName& name, const SegmentName& draft_name,
                                     const QueueShape& shape);

/// Makes the caller the inbox's only reader until the descriptor is closed, by a death too.
Result<UniqueFd> claim_inbox(const SegmentName& name, std::size_t inbox);

}  // namespace shmcheck
