// The monitor's containers. They live in the arena, and reuse what they free, so polling costs no memory.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "shmcheck/sim/api/locals.hpp"

namespace shmcheck::sim::mpi {

/// An allocator for `pool()`. Unlike a polymorphic one, it is not lost by default construction or a copy.
template <class T>
struct Pooled {
  using value_type = T;

  Pooled() = default;
  template <class Other>
  Pooled(const Pooled<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(pool()->allocate(count * sizeof(T), alignof(T))); }
  void deallocate(T* block, std::size_t count) { pool()->deallocate(block, count * sizeof(T), alignof(T)); }
  bool operator==(const Pooled&) const = default;
};

template <class T>
using Vector = std::vector<T, Pooled<T>>;
template <class Key, class T>
using Map = std::map<Key, T, std::less<>, Pooled<std::pair<const Key, T>>>;
template <class T>
using Set = std::set<T, std::less<>, Pooled<T>>;

template <class T, class... Arguments>
std::shared_ptr<T> share(Arguments&&... arguments) {
  return std::allocate_shared<T>(Pooled<T>(), std::forward<Arguments>(arguments)...);
}

template <class Key, class T>
T* lookup(Map<Key, T>& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace shmcheck::sim::mpi
