// Implements api/locals.hpp, and the interning of byte strings for cells.
#include "shmcheck/sim/api/locals.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {
namespace {

constinit std::array<std::size_t, 2> reserved_bytes{};

struct Interned {
  std::pmr::unordered_map<std::uint64_t, std::span<const std::byte>> by_hash{arena()};
};
ExecutionLocal<Interned> interned_bytes;

/// Keeps a list of free blocks for each power of two.
class Pool final : public std::pmr::memory_resource {
  static constexpr std::size_t least_bytes = 16;

  struct FreeBlock {
    FreeBlock* next;
  };

  FreeBlock*& list_for(std::size_t bytes) {
    return free_[std::bit_width((std::max(bytes, least_bytes) - 1) / least_bytes)];
  }

  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    FreeBlock*& list = list_for(bytes);
    return list != nullptr ? std::exchange(list, list->next)
                           : arena()->allocate(least_bytes << (&list - free_.data()), least_bytes);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) override {
    FreeBlock*& list = list_for(bytes);
    list = new (block) FreeBlock{list};
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::array<FreeBlock*, 33> free_{};
};
ExecutionLocal<Pool> the_pool;

}  // namespace

std::pmr::memory_resource* arena() { return &engine().arena; }
std::pmr::memory_resource* pool() { return &the_pool.get(); }

void save_execution_number(std::uint64_t& number) {
  if (UndoLog* log = engine().checkpoints.changes()) log->save(number);
}

void forget_execution_locals() {
  ++execution_number;
  engine().arena.rewind();
}

std::size_t reserve_local(Scope scope, std::size_t size, std::size_t alignment) noexcept {
  std::size_t& reserved = reserved_bytes[static_cast<std::size_t>(scope)];
  const std::size_t offset = layout::round_up(reserved, alignment);
  reserved = offset + size;
  return offset;
}

std::size_t local_bytes(Scope scope) { return reserved_bytes[static_cast<std::size_t>(scope)]; }

Value intern(std::span<const std::byte> bytes) {
  if (bytes.empty()) return 0;
  const std::uint64_t hash = scramble(combine_bytes(bytes.size(), bytes)) | 1;
  const auto [entry, is_new] = interned_bytes.get().by_hash.try_emplace(hash);
  if (is_new) {
    auto* copy = static_cast<std::byte*>(arena()->allocate(bytes.size()));
    std::ranges::copy(bytes, copy);
    entry->second = {copy, bytes.size()};
  } else if (!std::ranges::equal(entry->second, bytes)) {
    unsupported("a pair of kernel states with the same hash");
  }
  return hash;
}

std::span<const std::byte> interned(Value value) {
  if (value == 0) return {};
  return interned_bytes.get().by_hash[static_cast<std::uint64_t>(value)];
}

}  // namespace shmcheck::sim
