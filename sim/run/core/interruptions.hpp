// The places at which the running thread looks for interruptions. All need `has_interruptions`.
#pragma once

#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// For `Loops::arrive`: two calls under different masks are not the same.
std::uint64_t with_signal_mask_mixed_in(std::uint64_t operands);
/// `look` says how the thread will look after the call.
void look_before_call(std::string_view operation, Look look);

/// Before a plain access is checked.
void offer_interruption(std::uint64_t address, std::uint64_t size, Use use, std::string_view operation);
/// Notes an access that may be a handler's, or that of a child that was forked beside other threads.
void learn_interrupted_words(std::uint64_t address, std::uint64_t size, Use use);

}  // namespace shmcheck::sim
