// Explicit tasks, and the seats on which they stand in for a member of their team.
#pragma once

#include <span>

#include "shmcheck/sim/models/openmp/team.hpp"

namespace shmcheck::sim::openmp {

/// Runs `body` on another thread, or at once if the task cannot be deferred.
void create_task(const Body& body, std::span<const Dependence> dependences, bool is_final);

void run_undeferred_task(const Body& body, std::span<const Dependence> dependences, bool is_final);
/// These enclose an undeferred task that the program calls itself.
void begin_undeferred_task(bool is_final);
void end_undeferred_task();

// `taskwait` with and without a `depend` clause, `taskyield` and `taskgroup`.
void await_dependences(std::span<const Dependence> dependences);
void await_children();
void yield_to_tasks();
void begin_task_group();
void end_task_group();

/// In an open call: waits for all tasks below the current one.
void await_all_tasks();

/// The member that the current task runs as, for a program that is about to depend on which one that is.
const Member& reveal_member();

/// Which tasks may run as a member while its current task is suspended.
enum class Takers : std::uint8_t { All, Descendants };

// These enclose a task scheduling point.
void offer_seat(Takers takers);
void take_seat_back(Takers takers);

/// Enclose a deferred task's body. The first returns what the second needs.
Value take_any_seat(Task& task);
void leave_seat(const Task& task, Value found);

}  // namespace shmcheck::sim::openmp
