// Condition variables, for the models that are built on them.
#pragma once

#include "shmcheck/sim/models/pthread/mutex.hpp"

namespace shmcheck::sim {

/// A `pthread_condattr_t`.
struct ConditionAttributes {
  std::uint8_t shared;
  std::uint8_t clock;
  std::uint16_t unused;
};

/// A `pthread_cond_t`. Its waiters are in a `WaitQueue`.
struct Condition {
  struct Identity {
    ConditionAttributes attributes;
    std::uint32_t incarnation;
  };

  Identity identity;
  std::array<std::uint32_t, 10> unused;
};

enum class Audience : std::uint8_t { One, All };

void add_condition_imports(Imports& imports);

// These open their own step of the trace if they need one, and return 0 or an error number.
int init_condition(Condition* condition, ConditionAttributes attributes, std::string_view operation);
int destroy_condition(Condition* condition, std::string_view operation);
int signal_condition(Condition* condition, Audience audience, std::string_view operation);
/// `time` is null for no time-out. Without `clock`, it is on the condition variable's own clock.
int wait_for_condition(Condition* condition, Mutex* mutex, std::optional<clockid_t> clock,
                       const timespec* time, std::string_view operation);

}  // namespace shmcheck::sim
