#include "shmcheck/sim/engine/deferred.hpp"

#include <algorithm>

#include "shmcheck/sim/engine/events.hpp"
#include "shmcheck/sim/memory/regions.hpp"
#include "shmcheck/sim/os/process.hpp"

namespace shmcheck::sim {
namespace {

Deferred::Word note(const Target& target) { return {target.address, target.size, read_word(target)}; }
Target target_of(const Deferred::Word& word) { return {layout::pointer(word.address), word.size}; }

/// Of whole words, so that writes of different sizes can undo each other.
std::uint64_t hash_of_words(AddressRange bytes) {
  std::uint64_t sum = 0;
  for (std::uint64_t word = bytes.begin / sizeof word * sizeof word; word < bytes.end; word += sizeof word)
    sum += scramble(*layout::pointer<std::uint64_t>(word) ^ word * golden_gamma);
  return sum;
}

void note_compared_write() {
  const std::uint64_t difference = hash_of_words(deferred.compared) - deferred.hash_before;
  if (difference != 0)
    running().loops.history().changes().note_write(difference, may_be_shared(deferred.compared.begin));
}

}  // namespace

void defer_restore(const Target& target, Value value) {
  deferred.stale = note(target);
  if (deferred.stale.before == value) return;
  write_word(target, value);
  deferred.work |= Deferred::Restore;
}

void defer_store(const Target& target) {
  locate_word(target.address, target.size, Use::Write);
  deferred.stored = note(target);
  deferred.work |= Deferred::Store;
}

void defer_fence(Order order) {
  const bool adds_to_another = (deferred.work & Deferred::Fence) != 0 && deferred.fence != order;
  const bool is_full = order == Order::SeqCst || deferred.fence == Order::SeqCst;
  deferred.fence = !adds_to_another ? order : is_full ? Order::SeqCst : Order::AcquireRelease;
  deferred.work |= Deferred::Fence;
}

void defer_compare(AddressRange bytes) {
  deferred.compared = bytes;
  deferred.hash_before = hash_of_words(bytes);
  deferred.work |= Deferred::Compare;
}

void defer_tear(std::span<std::byte> lost) {
  auto* copy = static_cast<std::byte*>(arena()->allocate(lost.size()));
  std::ranges::copy(lost, copy);
  deferred.torn = lost.data();
  deferred.before_tear = {copy, lost.size()};
  deferred.work |= Deferred::Tear;
}

void restore_stale_value() {
  write_word(target_of(deferred.stale), deferred.stale.before);
  deferred.work &= static_cast<std::uint8_t>(~Deferred::Restore);
}

void do_deferred_work() {
  if ((deferred.work & Deferred::Restore) != 0) restore_stale_value();
  // Other threads may run, and defer work of their own, before we are through.
  const std::uint8_t work = std::exchange(deferred.work, 0);
  const Order fence = deferred.fence;
  if ((work & Deferred::Compare) != 0) note_compared_write();
  if ((work & Deferred::Tear) != 0) {
    std::ranges::copy(deferred.before_tear, deferred.torn);
    crash_process();
  }
  if ((work & Deferred::Store) != 0) {
    const Target target = target_of(deferred.stored);
    const Value value = read_word(target);
    write_word(target, deferred.stored.before);
    atomic_store(target, value, Order::Relaxed);
  }
  if ((work & Deferred::Fence) != 0) atomic_fence(fence);
}

}  // namespace shmcheck::sim
