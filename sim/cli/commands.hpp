// What each command does. All return the exit code, or throw with one line for the user.
#pragma once

#include <string_view>

#include "shmcheck/sim/cli/request.hpp"

namespace shmcheck::cli {

inline constexpr int exit_bug = 1;
/// Also for a program that does what the simulator does not model.
inline constexpr int exit_usage = 2;
inline constexpr int exit_unfinished = 3;

int execute(const CheckRequest& request);
int execute(const OrdersRequest& request);
int execute(const RunRequest& request);
int execute(const ReplayRequest& request);
int execute(const MergeRequest& request);

/// Prints one line on standard error.
void complain(std::string_view message);

}  // namespace shmcheck::cli
