// Implements api/locals.hpp, and the interning of byte strings for cells.
#include "shmcheck/sim/api/locals.hpp"

#include <algorithm>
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

}  // namespace

std::pmr::memory_resource* arena() { return &engine().arena; }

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
