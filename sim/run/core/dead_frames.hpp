// The stack frames in which other threads have used locals. Each such use must come before the frame's
// return.
#pragma once

#include <cstdint>
#include <string_view>

#include "shmcheck/sim/space/layout.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

struct LentFrame {
  /// A frame, or the thread-locals.
  AddressRange extent;
  /// The frame pointer, and the return address above it. Both are 0 if the frame could not be found.
  std::uint64_t frame;
  std::uint64_t return_address;
  ThreadId owner;
  ThreadId borrower;
  /// The borrower's latest access: its address, and the index of the event that followed.
  std::uint64_t address = 0;
  std::uint32_t next_event = 0;
};

/// For an access of the running thread to a stack that is not its own.
void check_frame_of_peer(std::uint64_t address, std::uint64_t size, std::string_view operation);

void check_thread_local_of_peer(std::uint64_t address);

/// For the first call after the running thread may have returned from functions.
void check_returned_frames();
/// When the running thread ends, so do its remaining frames and its thread-locals.
void check_frames_at_end();

}  // namespace shmcheck::sim
