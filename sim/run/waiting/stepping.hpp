// Takes the running thread over from the processor, to see how its loops change from turn to turn.
#pragma once

#include "shmcheck/sim/arch/trends.hpp"
#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// Makes the open call of a hook or a model return into `go_on`, which must not return. False if the program
/// has made no such call, or it is diverted already.
bool divert_return(void (*go_on)(arch::ShadowedCpu&));

enum class Stepped : std::uint8_t { ToPause, ThroughCall, BackToEngine };

/// Runs some instructions, and says how many. The call is one of a hook or a model.
std::pair<Stepped, std::uint32_t> step_program(arch::ShadowedCpu& cpu, arch::Trends& trends);

/// A signal handler and a model's callbacks need to know where the engine's frames for their call begin.
/// While this exists, that is below its maker's frame.
class RoomForCalls {
 public:
  RoomForCalls() { running().gate.engine_rsp = layout::round_up(layout::address(this), 16) - page_bytes; }
  ~RoomForCalls() { running().gate.engine_rsp = outer_rsp_; }
  RoomForCalls(const RoomForCalls&) = delete;
  RoomForCalls& operator=(const RoomForCalls&) = delete;

 private:
  std::uint64_t outer_rsp_ = running().gate.engine_rsp;
};

}  // namespace shmcheck::sim
