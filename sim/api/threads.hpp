// Who is running, and how threads come and go.
#pragma once

#include <cstdint>

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {

/// A process is known by the number of its first thread.
using ProcessId = model::ThreadId;

const model::Job& job();
/// It tells the thread apart from those that started alike, so a search can no longer swap them.
ThreadId this_thread();
/// The same number, for bookkeeping that the program learns nothing from.
ThreadId thread_key();
ProcessId this_process();
/// A forked child has its parent's rank.
std::uint32_t this_rank();
std::uint32_t node_of_rank(std::uint32_t rank);
inline std::uint32_t this_node() { return node_of_rank(this_rank()); }

/// Whether the calling process has ever had a second thread.
bool process_is_threaded();

/// Starts a thread, ordered after all the caller has done. `body` runs as a model, and ends by `end_thread`.
ThreadId spawn_thread(void (*body)(void*), void* argument);

[[noreturn]] void end_thread();

/// Whether the thread or its process has begun to end, or there is no such thread. It is no event, so only
/// a finding may depend on it.
bool is_ending(ThreadId thread);

}  // namespace shmcheck::sim
