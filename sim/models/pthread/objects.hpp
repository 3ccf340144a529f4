// What the models of mutexes, semaphores and their kin have in common.
#pragma once

#include <bit>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string_view>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/models/kernel/futexes/object_calls.hpp"
#include "shmcheck/sim/models/pthread/misuse.hpp"

namespace shmcheck::sim {

/// Empty if glibc rejects the clock or the time.
std::optional<Patience> patience_until(clockid_t clock, const timespec* time, std::string_view operation);

/// Repeats `attempt` until it succeeds. A call that frees the object must then `announce_release`: without
/// the process-shared attribute, only releases in a sleeper's own process wake it.
WaitEnd acquire(const void* object, bool process_shared, FunctionRef<bool()> attempt,
                const Patience& patience = {});
void announce_release(const void* object, bool process_shared);
/// Whether the object is in shared memory but not process-shared. Only then does `acquire` need a queue.
bool can_miss_releases(const void* object, bool process_shared);

/// Notes in the trace that no other process can wake this sleep, as the object is not process-shared.
void describe_private_sleep();

[[noreturn]] void sleep_for_ever();

/// The atomic word at the heart of an object. `State` is four bytes without padding.
template <class State>
class Word {
 public:
  constexpr Word() = default;
  explicit constexpr Word(State state) : bits_(std::bit_cast<std::uint32_t>(state)) {}

  Target target() const { return {&bits_, sizeof bits_}; }

  State load(Order order = Order::Relaxed) const { return decode(sim::load(target(), order)); }
  void store(State state, Order order) { sim::store(target(), std::bit_cast<std::uint32_t>(state), order); }

  /// An atomic RMW, which writes only if `edit` changes the state.
  void update(Order order, FunctionRef<void(State&)> edit) {
    sim::update(target(), order, [&](Value before) { return edited(before, edit); });
  }

  /// As `sim::update_when_free`. `edit` leaves a busy state as it is.
  void update_when_free(Order order, FunctionRef<bool(State)> is_busy, FunctionRef<void(State&)> edit) {
    sim::update_when_free(
        target(), order, [&](Value value) { return is_busy(decode(value)); },
        [&](Value before) { return edited(before, edit); });
  }

 private:
  static State decode(Value value) { return std::bit_cast<State>(static_cast<std::uint32_t>(value)); }
  static std::optional<Value> edited(Value before, FunctionRef<void(State&)> edit) {
    State state = decode(before);
    edit(state);
    const Value after = std::bit_cast<std::uint32_t>(state);
    return after == before ? std::nullopt : std::optional(after);
  }

  std::uint32_t bits_ = 0;
};

// The functions of attribute objects, whose fields take the values from 0 to `Highest`.

template <class Attributes>
int reset_attributes(Attributes* attributes) {
  write_object(attributes, Attributes{}, "write of attributes");
  return 0;
}

template <class Attributes, std::uint8_t Attributes::*Field, int Highest>
int set_attribute(Attributes* attributes, int value) {
  if (value < 0 || value > Highest) return EINVAL;
  write_object(&(attributes->*Field), static_cast<std::uint8_t>(value), "write of attributes");
  return 0;
}

template <class Attributes, std::uint8_t Attributes::*Field>
int get_attribute(const Attributes* attributes, int* value) {
  write_object<int>(value, read_object(&(attributes->*Field), "read of attributes"), "read of attributes");
  return 0;
}

/// glibc leaves the object as it is.
inline int destroy_attributes(void*) { return 0; }

/// Null stands for the defaults.
template <class Attributes>
Attributes read_attributes(const Attributes* attributes, std::string_view operation) {
  return attributes == nullptr ? Attributes{} : read_object(attributes, operation);
}

}  // namespace shmcheck::sim
