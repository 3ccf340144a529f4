// Small tools for keeping the file system's state in a form that the search can run again.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/locals.hpp"
#include "shmcheck/sim/api/threads.hpp"

namespace shmcheck::sim::files {

/// Names a kernel object in a cell, the same in every re-execution. 0 is no object.
using Id = std::uint64_t;

/// A new id, which fits a positive `int`.
Id fresh_id();

/// `fresh_id` skips each thread's first ids, which `reserved_id` numbers from 1.
inline constexpr Id reserved_ids = 4;
constexpr Id reserved_id(ThreadId thread, Id number) { return number * max_threads + thread; }

/// An ordered map, so that iteration does not depend on the order of insertion.
template <class Key, class Mapped>
struct ArenaMap : std::pmr::map<Key, Mapped> {
  ArenaMap() : std::pmr::map<Key, Mapped>(arena()) {}
};

/// Uninitialised, and lasts for the execution.
template <class T>
std::span<T> arena_array(std::size_t count) {
  return {static_cast<T*>(arena()->allocate(count * sizeof(T) + 1, alignof(T))), count};
}

/// A cell that adds no events until a second thread can reach it. Once `shared` is true, it must stay true.
class LazyCell {
 public:
  std::uint64_t get(bool shared) { return static_cast<std::uint64_t>(shared ? load(cell_) : cell_.initial); }

  void set(bool shared, std::uint64_t value) {
    if (shared) {
      store(cell_, value);
    } else {
      cell_.initial = value;
    }
  }

  /// As `update` in api/cells.hpp: returns the old value.
  std::uint64_t change(bool shared, Modification modification, Order order = Order::Relaxed) {
    if (shared) return static_cast<std::uint64_t>(update(cell_, order, modification));
    const Value old = cell_.initial;
    cell_.initial = modification(old).value_or(old);
    return static_cast<std::uint64_t>(old);
  }

 private:
  Cell cell_;
};

/// `interned`, as an array of `T`.
template <class T>
std::span<const T> interned_as(Value value) {
  const std::span<const std::byte> bytes = interned(value);
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// The result of a `Modification` that writes `value` only if `condition` holds.
inline std::optional<Value> write_if(bool condition, Value value) {
  return condition ? std::optional(value) : std::nullopt;
}

/// One cell for each rank, so that different ranks' changes commute.
std::span<Cell> cells_by_rank();

}  // namespace shmcheck::sim::files
