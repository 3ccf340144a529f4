// The hooks that stand in for atomic operations and fences.
#include <bit>
#include <cstring>

#include "shmcheck/sim/api/atomics.hpp"
#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/models/hooks/hooks.hpp"

namespace shmcheck::sim {
namespace {

/// An access to private memory needs no event.
bool is_eventless(const void* address) {
  if (!is_private(address)) return false;
  note_eventless_atomic();
  return true;
}

template <class T>
T load_hook(const T* address, int order) {
  if (is_eventless(address)) return read_object(address, "load");
  const Target target(address, sizeof(T));
  begin_atomic("load", Use::Read, target);
  return static_cast<T>(atomic_load(target, order_of(order)));
}

template <class T>
void store_hook(T* address, T value, int order) {
  if (is_eventless(address)) return write_object(address, value, "store");
  const Target target(address, sizeof(T));
  begin_atomic("store", Use::Write, target, value);
  atomic_store(target, value, order_of(order));
}

struct Operation {
  const char* name;
  Value (*apply)(Value old, Value operand);
  std::optional<UpdateFamily> family{};
};

constexpr Operation exchange{"exchange", [](Value, Value operand) { return operand; }};
constexpr Operation fetch_add{"fetch_add", [](Value old, Value operand) { return old + operand; },
                              UpdateFamily::Add};
constexpr Operation fetch_sub{"fetch_sub", [](Value old, Value operand) { return old - operand; },
                              UpdateFamily::Add};
constexpr Operation fetch_and{"fetch_and", [](Value old, Value operand) { return old & operand; },
                              UpdateFamily::And};
constexpr Operation fetch_or{"fetch_or", [](Value old, Value operand) { return old | operand; },
                             UpdateFamily::Or};
constexpr Operation fetch_xor{"fetch_xor", [](Value old, Value operand) { return old ^ operand; },
                              UpdateFamily::Xor};
constexpr Operation fetch_nand{"fetch_nand", [](Value old, Value operand) { return ~(old & operand); }};

template <class T, const Operation& What>
T update_hook(T* address, T operand, int order) {
  const auto modified = [operand](Value old) { return static_cast<T>(What.apply(old, operand)); };
  if (is_eventless(address)) {
    check_write(address, sizeof(T), What.name);
    check_object_set(address, What.name);
    return std::exchange(*address, modified(*address));
  }
  const Target target(address, sizeof(T));
  begin_atomic(What.name, Use::Write, target, operand);
  if constexpr (What.family.has_value()) {
    const Value change = *What.family == UpdateFamily::Add ? modified(0) : operand;
    if (const auto old = update_in_any_order(target, order_of(order), *What.family, change))
      return static_cast<T>(*old);
  }
  const Value old = atomic_update(target, order_of(order),
                                  [&](Value found) { return std::optional<Value>(modified(found)); });
  if (sizeof(T) >= sizeof(void*) && &What != &exchange) note_computed_from(old, operand);
  return static_cast<T>(old);
}

template <class T>
Exchanged compare_exchange(T* address, T expected, T desired, int success, int failure, bool is_weak) {
  // A weak CAS needs events even on private memory, or a retry after a spurious failure is no waiting turn.
  if (!is_weak && is_eventless(address)) {
    check_write(address, sizeof(T), "compare_exchange");
    check_object_set(address, "compare_exchange");
    const T found = *address;
    if (found == expected) *address = desired;
    return {found, found == expected};
  }
  const Target target(address, sizeof(T));
  begin_atomic("compare_exchange", Use::Write, target, expected, desired);
  return atomic_compare_exchange(target, expected, desired, order_of(success), order_of(failure), is_weak);
}

template <class T>
T exchange_if_equal(T* address, T expected, T desired, int success, int failure) {
  return static_cast<T>(compare_exchange(address, expected, desired, success, failure, false).found);
}

template <class T, bool Weak>
int compare_exchange_hook(T* address, T* expected, T desired, int success, int failure) {
  const T wanted = read_object(expected, "compare_exchange");
  const auto [found, has_succeeded] = compare_exchange(address, wanted, desired, success, failure, Weak);
  if (found != wanted) write_object(expected, static_cast<T>(found), "compare_exchange");
  return has_succeeded ? 1 : 0;
}

void fence_hook(int order) {
  order_of(order) == Order::Relaxed ? note_eventless_atomic() : atomic_fence(order_of(order));
}

// Clang passes atomic structs to libatomic, which for sizes other than a word's takes a process-private lock.
template <class Action>
auto with_word_type(std::size_t size, Action action) {
  if (size == 1) return action(std::uint8_t());
  if (size == 2) return action(std::uint16_t());
  if (size == 4) return action(std::uint32_t());
  if (size == 8) return action(std::uint64_t());
  if (size != sizeof(Value)) unsupported(text("an atomic object of {} bytes", size));
  return action(Value());
}

template <class T>
T take_operand(const void* address) {
  check_read(address, sizeof(T), own_read);
  T value = 0;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void give_result(void* address, T value) {
  check_write(address, sizeof value, own_write);
  std::memcpy(address, &value, sizeof value);
}

void generic_load(std::size_t size, void* address, void* result, int order) {
  with_word_type(size, [&]<class T>(T) { give_result(result, load_hook(static_cast<T*>(address), order)); });
}

void generic_store(std::size_t size, void* address, void* value, int order) {
  with_word_type(size,
                 [&]<class T>(T) { store_hook(static_cast<T*>(address), take_operand<T>(value), order); });
}

void generic_exchange(std::size_t size, void* address, void* value, void* result, int order) {
  with_word_type(size, [&]<class T>(T) {
    give_result(result, update_hook<T, exchange>(static_cast<T*>(address), take_operand<T>(value), order));
  });
}

bool generic_compare_exchange(std::size_t size, void* address, void* expected, void* desired, int success,
                              int failure) {
  return with_word_type(size, [&]<class T>(T) {
    const T wanted = take_operand<T>(expected);
    const T found =
        exchange_if_equal(static_cast<T*>(address), wanted, take_operand<T>(desired), success, failure);
    if (found != wanted) give_result(expected, found);
    return found == wanted;
  });
}

bool is_lock_free(std::size_t size, const void* /*address*/) {
  return size <= sizeof(std::uint64_t) && std::has_single_bit(size);
}

void raise_no_exception(int /*floating_point_flags*/) {}

}  // namespace

#define SHMCHECK_ADD_ATOMICS(BITS, TYPE)                                                               \
  imports.model("__tsan_atomic" #BITS "_load", load_hook<TYPE>);                                       \
  imports.model("__tsan_atomic" #BITS "_store", store_hook<TYPE>);                                     \
  imports.model("__tsan_atomic" #BITS "_exchange", update_hook<TYPE, exchange>);                       \
  imports.model("__tsan_atomic" #BITS "_fetch_add", update_hook<TYPE, fetch_add>);                     \
  imports.model("__tsan_atomic" #BITS "_fetch_sub", update_hook<TYPE, fetch_sub>);                     \
  imports.model("__tsan_atomic" #BITS "_fetch_and", update_hook<TYPE, fetch_and>);                     \
  imports.model("__tsan_atomic" #BITS "_fetch_or", update_hook<TYPE, fetch_or>);                       \
  imports.model("__tsan_atomic" #BITS "_fetch_xor", update_hook<TYPE, fetch_xor>);                     \
  imports.model("__tsan_atomic" #BITS "_fetch_nand", update_hook<TYPE, fetch_nand>);                   \
  imports.model("__tsan_atomic" #BITS "_compare_exchange_val", exchange_if_equal<TYPE>);               \
  imports.model("__tsan_atomic" #BITS "_compare_exchange_strong", compare_exchange_hook<TYPE, false>); \
  imports.model("__tsan_atomic" #BITS "_compare_exchange_weak", compare_exchange_hook<TYPE, true>)

void add_atomic_hooks(Imports& imports) {
  SHMCHECK_ADD_ATOMICS(8, std::uint8_t);
  SHMCHECK_ADD_ATOMICS(16, std::uint16_t);
  SHMCHECK_ADD_ATOMICS(32, std::uint32_t);
  SHMCHECK_ADD_ATOMICS(64, std::uint64_t);
  SHMCHECK_ADD_ATOMICS(128, Value);
  imports.model("__tsan_atomic_thread_fence", fence_hook);
  imports.model("__atomic_load", generic_load);
  imports.model("__atomic_store", generic_store);
  imports.model("__atomic_exchange", generic_exchange);
  imports.model("__atomic_compare_exchange", generic_compare_exchange);
  imports.host("__atomic_is_lock_free", is_lock_free);
  imports.host("__atomic_feraiseexcept", raise_no_exception);
}

}  // namespace shmcheck::sim
