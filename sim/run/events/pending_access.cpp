// Finishes the work that a hook left pending, and turns volatile accesses into relaxed atomic ones.
#include "shmcheck/sim/run/core/pending_access.hpp"

#include <algorithm>

#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

/// Hashes whole 8-byte words, so that writes of different sizes can undo each other.
std::uint64_t hash_of_words(AddressRange bytes) {
  std::uint64_t sum = 0;
  for (std::uint64_t word = bytes.begin / sizeof word * sizeof word; word < bytes.end; word += sizeof word)
    sum += scramble(*layout::pointer<std::uint64_t>(word) ^ word * golden_gamma);
  return sum;
}

void note_compared_write() {
  const std::uint64_t difference = hash_of_words(pending_access.compared) - pending_access.hash_before;
  if (difference != 0)
    running().loops.history().changes().note_write(pending_access.compared, difference,
                                                   may_be_shared(pending_access.compared.begin));
}

/// `store.before` holds the values written.
void run_store_events(const PendingStore& store) {
  store.before.for_each_word(store.is_plain ? largest_plain_word : sizeof(Value), [&](const Target& word) {
    const Value value = store.before.value_of(word);
    if (!engine().sites.are_followed) return atomic_store(word, value, Order::Relaxed);
    if (recording() && word.size != store.before.size)
      engine().recorder->narrow_call(word.address, word.size);
    running().is_inside_call = false;
    if (word.address != store.before.address && is_in_shared_mapping(word.address)) crash_point();
    relaxed_store({word, store.site, store.is_plain}, value);
  });
}

}  // namespace

OtherBytes::OtherBytes(std::uint64_t first, std::uint64_t bytes) : address(first), size(bytes) {
  if (size > few_.size()) many_ = static_cast<std::byte*>(arena()->allocate(size));
  std::memcpy(data(), layout::pointer(address), size);
}

void OtherBytes::swap_with_memory() {
  // The memory may be read-only, if this is a load's.
  if (!is_as_memory()) std::swap_ranges(data(), data() + size, layout::pointer(address));
}

Value OtherBytes::value_of(const Target& word) const {
  Value value = 0;
  std::memcpy(&value, data() + (word.address - address), word.size);
  return value;
}

void OtherBytes::set(const Target& word, Value value) {
  std::memcpy(data() + (word.address - address), &value, word.size);
}

void finish_pending_access() {
  if (rarely(pending_access.work != 0)) run_pending_work();
}

// The program makes the load itself, so a stale value is put in memory until the next hook.
void announce_volatile_load(const Target& target) {
  ++running().gate.contacts;
  begin_atomic("volatile load", Use::Read, target);
  const Value value = atomic_load(target, Order::Relaxed);
  if (read_word(target) == value) return;
  pending_access.hidden = {OtherBytes(), OtherBytes(target.address, target.size)};
  write_word(target, value);
  pending_access.work |= PendingAccess::Restore;
}

void announce_volatile_store(const Target& target) {
  begin_atomic("volatile store", Use::Write, target);
  locate_word(target.address, target.size, Use::Write);
  const AccessSite site =
      engine().sites.are_followed ? current_site(running().is_on_stack(target.address)) : 0;
  pending_access.store = {{target.address, target.size}, site, false, false, running().gate.registers.rip};
  pending_access.work |= PendingAccess::Store;
  begin_store_of_words(target.address, target.size);
}

void defer_fence(Order order) {
  const bool adds_to_another =
      (pending_access.work & PendingAccess::Fence) != 0 && pending_access.fence != order;
  const bool is_full = order == Order::SeqCst || pending_access.fence == Order::SeqCst;
  pending_access.fence = !adds_to_another ? order : is_full ? Order::SeqCst : Order::AcquireRelease;
  pending_access.work |= PendingAccess::Fence;
}

void defer_compare(AddressRange bytes) {
  pending_access.compared = bytes;
  pending_access.hash_before = hash_of_words(bytes);
  pending_access.work |= PendingAccess::Compare;
}

std::optional<AddressRange> set_unmade_write_aside() {
  if ((pending_access.work & PendingAccess::Compare) == 0 ||
      hash_of_words(pending_access.compared) != pending_access.hash_before)
    return std::nullopt;
  pending_access.work &= static_cast<std::uint8_t>(~PendingAccess::Compare);
  return pending_access.compared;
}

void defer_tear(std::span<std::byte> lost) {
  auto* copy = static_cast<std::byte*>(arena()->allocate(lost.size()));
  std::ranges::copy(lost, copy);
  pending_access.torn = lost.data();
  pending_access.before_tear = {copy, lost.size()};
  pending_access.work |= PendingAccess::Tear;
}

void restore_stale_values() {
  pending_access.hidden[1].swap_with_memory();
  pending_access.hidden[0].swap_with_memory();
  pending_access.work &= static_cast<std::uint8_t>(~PendingAccess::Restore);
}

void run_pending_work() {
  if ((pending_access.work & PendingAccess::Store) != 0) {
    end_store_of_words(pending_access.store.before.address);
    pending_access.store.before.swap_with_memory();
  }
  if ((pending_access.work & PendingAccess::Restore) != 0) restore_stale_values();
  // Take the work out first: other threads may run before it is done, and leave pending work of their own.
  const std::uint8_t work = std::exchange(pending_access.work, 0);
  const Order fence = pending_access.fence;
  if ((work & PendingAccess::Compare) != 0) note_compared_write();
  if ((work & PendingAccess::Tear) != 0) {
    std::ranges::copy(pending_access.before_tear, pending_access.torn);
    engine().models.crash_process();
  }
  if ((work & PendingAccess::Store) != 0) run_store_events(PendingStore(pending_access.store));
  if ((work & PendingAccess::Fence) != 0) atomic_fence(fence);
}

}  // namespace shmcheck::sim
