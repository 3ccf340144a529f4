// Memory for one execution: handed out in order, and taken back all at once.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory_resource>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/base/undo_log.hpp"
#include "shmcheck/sim/space/layout.hpp"
#include "shmcheck/sim/space/pages.hpp"

namespace shmcheck::sim {

/// One range of addresses, so that a checkpoint copies it in one piece.
class Arena final : public std::pmr::memory_resource {
 public:
  void rewind() { end_ = layout::arena; }

  std::uint64_t used_bytes() const { return end_ - layout::arena; }

  void save(UndoLog& log) {
    log.save(end_);
    log.save_bytes(layout::pointer(layout::arena), used_bytes());
  }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    // The last GiB is kept for small allocations, such as the text of the message below.
    constexpr std::uint64_t most_bytes = layout::arena_bytes - layout::gib;
    if (bytes > layout::kib && bytes + used_bytes() > most_bytes)
      unsupported("an execution whose kernel and library state is more than 63 GiB");
    const std::uint64_t begin = layout::round_up(end_, alignment);
    end_ = begin + bytes;
    pages_.reach(end_);
    return layout::pointer(begin);
  }
  void do_deallocate(void* /*block*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Pages pages_{layout::arena, page_bytes, PROT_READ | PROT_WRITE};
  std::uint64_t end_ = layout::arena;
};

}  // namespace shmcheck::sim
