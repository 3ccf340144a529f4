// Ending an execution that has reached the job's limit of events.
#pragma once

namespace shmcheck::sim {

/// Names the running thread's line among the assumptions. That is most likely in the hottest loop.
[[noreturn]] void end_at_event_limit();

}  // namespace shmcheck::sim
