// Mutexes, for the models that are built on them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "shmcheck/sim/load/imports.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"

namespace shmcheck::sim {

/// A `pthread_mutexattr_t`.
struct MutexAttributes {
  std::uint8_t type;
  std::uint8_t shared;
  std::uint8_t robust;
  std::uint8_t protocol;
};

struct MutexState {
  static constexpr int depth_bits = owner_shift - 2;

  /// How many more times the owner has locked a recursive mutex.
  std::uint32_t depth : depth_bits;
  /// An owner has died, and nobody has called `pthread_mutex_consistent` since.
  std::uint32_t inconsistent : 1;
  std::uint32_t unrecoverable : 1;
  std::uint32_t owner : owner_bits;
  std::uint32_t unused : 1;
};

/// A `pthread_mutex_t`, with the type where glibc's static initialisers put it.
struct Mutex {
  Word<MutexState> state;
  std::array<std::uint32_t, 3> unused_before;
  MutexAttributes attributes;
  std::array<std::uint32_t, 5> unused_after;
};

void add_mutex_imports(Imports& imports);

/// Whether a thread that waits for the mutex is in a `WaitQueue`.
bool queues_waiters(const Mutex* mutex, std::string_view operation);

/// For the calls that are undefined with a mutex that the caller does not hold, whatever its type.
void require_held(const Mutex* mutex, std::string_view operation);

// These need a `begin_use` first, and return 0 or an error number.
int try_mutex(Mutex* mutex, std::string_view operation);
int lock_mutex(Mutex* mutex, std::string_view operation, const Patience& patience = {});
int unlock_mutex(Mutex* mutex, std::string_view operation);

// These need no `begin_use` first.
int init_mutex(Mutex* mutex, MutexAttributes attributes, std::string_view operation);
int destroy_mutex(Mutex* mutex, std::string_view operation);
int lock_mutex_until(Mutex* mutex, clockid_t clock, const timespec* time, std::string_view operation);

/// The calling thread is ending: the next thread to lock one of its robust mutexes gets `EOWNERDEAD`.
void abandon_robust_mutexes();

}  // namespace shmcheck::sim
