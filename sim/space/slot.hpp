// The host memory of one slot of the address space, kept between executions to save system calls.
#pragma once

#include <cstdint>

#include "shmcheck/sim/base/undo_log.hpp"
#include "shmcheck/sim/space/layout.hpp"
#include "shmcheck/sim/space/pages.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

inline constexpr std::uint64_t granule_bytes = 16;

class Slot {
 public:
  explicit Slot(ThreadId id);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  void reset() { rewind(empty()); }
  /// Saves how much has been handed out, not the contents.
  void save(UndoLog& log) {
    log.on_undo(*this, ends_, [](Slot& slot, Ends earlier) { slot.rewind(earlier); });
  }

  void use_thread_locals_up_to(std::uint64_t end) { locals_.reach(end); }

  /// Both return 0 when the area is used up.
  std::uint64_t take_heap(std::uint64_t bytes, std::uint64_t alignment);
  std::uint64_t take_addresses(std::uint64_t bytes, std::uint64_t alignment);

  /// What has been handed out of the area for mappings.
  AddressRange used_addresses() const { return {empty().mappings, ends_.mappings}; }
  /// What has been handed out of the heap so far, and the granules that describe it.
  AddressRange used_heap() const { return {heap_begin_, ends_.heap}; }
  AddressRange used_granules() const { return {granule_of(heap_begin_), granule_of(ends_.heap)}; }
  static std::uint64_t granule_of(std::uint64_t heap_address) {
    return layout::address_of(layout::slot_of(heap_address), layout::granules) +
           (layout::offset_of(heap_address) - layout::heap.begin) / granule_bytes;
  }

 private:
  struct Ends {
    std::uint64_t heap;
    std::uint64_t mappings;
  };

  Ends empty() const { return {heap_begin_, layout::address_of(id_, layout::mappings)}; }
  void rewind(Ends earlier);

  ThreadId id_;
  Pages locals_;
  Pages stack_;
  Pages granules_;
  Pages heap_;
  std::uint64_t heap_begin_;
  Ends ends_;
};

}  // namespace shmcheck::sim
