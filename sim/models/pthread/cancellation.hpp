// `pthread_cancel`. A request is a cell, which its thread reads wherever it could be cancelled.
#pragma once

#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_cancellation_imports(Imports& imports);

void request_cancellation(ThreadId thread);
/// A forked child has the request that its parent had.
void bequeath_cancellation();
void inherit_cancellation();
/// The calling thread is on its way out, and cannot be cancelled any more.
void end_cancellation();
/// Whether the thread has acted on a request within the open call, and leaves once that returns.
bool is_call_cancelled();
/// Runs a part of the open call in which it is no cancellation point.
void without_cancellation(FunctionRef<void()> work);

// As their namesakes in `Models`.
bool can_be_cancelled();
bool is_cancelled();
Handled serve_cancellation();

}  // namespace shmcheck::sim
